package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/hook"
)

func serverMoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "move NAME", Short: "Serve a provider's server through Interlock, after a preview", Args: arguments(1, 1)}
	consent := consentFlags(cmd, "make the changes without asking")
	from := cmd.Flags().String("from", "", "where several have the name: the provider, or the place's id")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := dial(cmd)
		if err != nil {
			return err
		}
		place, err := movablePlace(c, args[0], *from)
		if err != nil {
			return err
		}
		preview, err := perform(c, api.PreviewServe, place)
		if err != nil {
			return err
		}
		var shown hook.Preview
		for _, edit := range preview.Edits {
			shown.Files = append(shown.Files, hook.FileChange(edit))
		}
		for _, tool := range preview.Tools {
			if tool.Lost != "" {
				shown.Notes = append(shown.Notes, printable(tool.Name)+" would disappear. "+tool.Lost+" "+tool.Restore)
			}
		}
		shown.Notes = append(shown.Notes, preview.Notes...)
		if agreed, err := consent.agree(shown); !agreed {
			return err
		}
		if _, err := perform(c, api.Serve, api.Serving{Place: place, Seen: preview.Seen}); err != nil {
			return err
		}
		return say(cmd, "Moved %s behind the endpoint. To undo it: interlock server move-back %[1]s", args[0])
	}
	return cmd
}

// movablePlace returns the id of the one place that a provider has a server at.
func movablePlace(c *client, name, from string) (string, error) {
	inventory, err := perform(c, api.ListCatalog, api.CatalogQuery{Refresh: true, Only: []catalog.Ref{{Kind: capability.MCP, Name: name}}})
	if err != nil {
		return "", err
	}
	fitting := slices.DeleteFunc(inventory.Capabilities, func(item *catalog.Item) bool {
		return item.Connected() || !slices.Contains([]string{"", item.ID, string(item.Provider)}, from)
	})
	switch len(fitting) {
	case 0:
		return "", fault.New(fault.NotFound, "No provider has such a server named %q. `interlock catalog` shows what they have.", name)
	case 1:
		return fitting[0].ID, nil
	}
	var choices strings.Builder
	for _, item := range fitting {
		choices.WriteString(strings.TrimRight("\n  "+item.ID+"  "+string(item.Provider)+"  "+item.Source+"  "+item.Folder, " "))
	}
	return "", fault.New(fault.Conflict, "%s is in several places. Choose one with --from:%s", name, choices.String())
}

func serverMoveBackCommand() *cobra.Command {
	return &cobra.Command{Use: "move-back NAME", Short: "Put a moved server back into each provider that had it", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := dial(cmd)
			if err != nil {
				return err
			}
			moves, err := perform(c, api.ListMoves, args[0])
			if err != nil || len(moves) == 0 || args[0] == "" {
				return cmp.Or(err, fault.New(fault.NotFound, "No server named %q was moved behind the endpoint.", args[0]))
			}
			for _, move := range slices.Backward(moves) {
				undone, err := perform(c, api.UndoServe, move.ID)
				if err != nil {
					return err
				}
				how := "The file had changed since, and those changes were kept."
				if undone.Exact {
					how = "It is exactly as it was."
				}
				if err := say(cmd, "%s is back in %s. %s", move.Name, printable(move.Source), how); err != nil {
					return err
				}
			}
			return nil
		}}
}
