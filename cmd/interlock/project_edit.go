package main

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/settings"
)

func projectRenameCommand() *cobra.Command {
	return &cobra.Command{Use: "rename NAME NEW", Short: "Rename a project; the old name goes on selecting it", Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := call(cmd, api.RenameProject, api.ProjectRename{Project: args[0], To: args[1]}); err != nil {
				return err
			}
			return say(cmd, "Renamed %s to %s", args[0], args[1])
		}}
}

func projectFolderCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "folder NAME (DIR | --none)", Short: "Say where a project is on a host; no file is moved", Args: arguments(1, 2)}
	none := cmd.Flags().Bool("none", false, "the project has no folder on that host")
	host := cmd.Flags().String("host", "", "a joined host, on which DIR is a full path (default: this computer)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		to, where := api.ProjectFolder{Project: args[0], Host: *host, Path: strings.Join(args[1:], "")}, cmp.Or(*host, "this computer")
		if *none == (strings.TrimSpace(to.Path) != "") {
			return usageError(cmd, "give either a folder or --none")
		}
		if !*none && *host == "" {
			if to.Path, err = filepath.Abs(to.Path); err != nil {
				return err
			}
		}
		if _, err := call(cmd, api.MoveProject, to); err != nil {
			return err
		}
		if *none {
			return say(cmd, "%s has no folder on %s", to.Project, where)
		}
		return say(cmd, "%s is at %s on %s", to.Project, to.Path, where)
	}
	return cmd
}

func projectRemoveCommand() *cobra.Command {
	return &cobra.Command{Use: "remove NAME", Short: "Forget a project and its policy; its files stay", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := call(cmd, api.RemoveProject, args[0]); err != nil {
				return err
			}
			return say(cmd, "Removed %s and its policy. Agents in its folder get the station's.", args[0])
		}}
}

func projectWantCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "want PROJECT mcp|skill NAME", Short: "Put a server or a skill on a project's list; nothing is installed or permitted", Args: arguments(3, 3)}
	remove := cmd.Flags().Bool("remove", false, "take it off the list")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		want := settings.Want{Kind: capability.Kind(args[1]), Name: args[2]}
		if _, err := call(cmd, api.SetProjectWant, api.ProjectWant{Project: args[0], Want: want, Wanted: !*remove}); err != nil {
			return err
		}
		if *remove {
			return say(cmd, "%s no longer wants the %s %s", args[0], want.Kind, want.Name)
		}
		return say(cmd, "%s wants the %s %s. This installs and permits nothing.", args[0], want.Kind, want.Name)
	}
	return cmd
}

func projectWantsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "wants NAME", Short: "List what a project wants, beside what is published", Args: arguments(1, 1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		wants, err := call(cmd, api.ProjectWants, args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, wants)
		}
		rows := make([][]string, len(wants))
		for i, wanted := range wants {
			rows[i] = []string{string(wanted.Kind), wanted.Name, published(wanted)}
		}
		return printTable(cmd, "It wants nothing. Add something with `interlock project want`.", []string{"KIND", "NAME", "PUBLISHED"}, rows)
	}
	return cmd
}

func published(wanted catalog.Wanted) string {
	if len(wanted.Rows) == 0 {
		return "by no host"
	}
	versions := make([]string, len(wanted.Rows))
	for i, row := range wanted.Rows {
		versions[i] = row.Digest.Short() + " (" + string(row.State) + ")"
	}
	return strings.Join(versions, ", ")
}
