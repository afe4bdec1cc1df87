package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/snapshot"
)

func snapshotCommand() *cobra.Command {
	take := &cobra.Command{Use: "take NAME", Short: "Take a snapshot of the present settings", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			taken, err := call(cmd, api.TakeSnapshot, args[0])
			if err != nil {
				return err
			}
			return say(cmd, "Took snapshot %d", taken.ID)
		}}
	remove := onSnapshot("delete ID", "Delete a snapshot", func(cmd *cobra.Command, c *client, id int64) error {
		if _, err := perform(c, api.DeleteSnapshot, id); err != nil {
			return err
		}
		return say(cmd, "Deleted snapshot %d", id)
	})
	return parent("snapshot", "Keep the settings of a moment, and go back to them", snapshotListCommand(), take, snapshotDiffCommand(), snapshotRestoreCommand(), remove)
}

func onSnapshot(use, short string, run func(*cobra.Command, *client, int64) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: arguments(1, 1), RunE: func(cmd *cobra.Command, args []string) error {
		id, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil {
			return usageError(cmd, "ID is a number from `interlock snapshot list`")
		}
		c, err := dial(cmd)
		if err != nil {
			return err
		}
		return run(cmd, c, id)
	}}
}

func snapshotListCommand() *cobra.Command {
	return listCommand("list", "List the snapshots, newest first", api.ListSnapshots, table[snapshot.Snapshot]{
		empty:   "No snapshots. Take one with `interlock snapshot take NAME`.",
		heading: []string{"ID", "TIME", "BY", "NAME"},
		row: func(s snapshot.Snapshot) []string {
			return []string{strconv.FormatInt(s.ID, 10), localTime(s.Time), s.Author, s.Name}
		},
	})
}

func snapshotDiffCommand() *cobra.Command {
	var asJSON *bool
	cmd := onSnapshot("diff ID", "Show what restoring a snapshot would change", func(cmd *cobra.Command, c *client, id int64) error {
		preview, err := perform(c, api.PreviewSnapshot, id)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, preview)
		}
		return printSnapshotDiff(cmd, preview.Diff)
	})
	asJSON = jsonFlag(cmd)
	return cmd
}

func snapshotRestoreCommand() *cobra.Command {
	var confirm func() error
	cmd := onSnapshot("restore ID", "Put the settings back as a snapshot has them", func(cmd *cobra.Command, c *client, id int64) error {
		preview, err := perform(c, api.PreviewSnapshot, id)
		if err != nil {
			return err
		}
		if err := printSnapshotDiff(cmd, preview.Diff); err != nil || preview.Diff.Len() == 0 {
			return err
		}
		if err := confirm(); err != nil {
			return err
		}
		if _, err := perform(c, api.RestoreSnapshot, api.SeenSnapshot{ID: id, Seen: preview.Seen}); err != nil {
			return err
		}
		return say(cmd, "Restored. The newest snapshot undoes this.")
	})
	confirm = yesFlag(cmd, "restore")
	return cmd
}

func printSnapshotDiff(cmd *cobra.Command, diff snapshot.Diff) error {
	if diff.Len() == 0 {
		return say(cmd, "The settings are as this snapshot has them.")
	}
	for _, line := range diff.Lines() {
		if err := say(cmd, "%s", printable(line)); err != nil {
			return err
		}
	}
	return nil
}
