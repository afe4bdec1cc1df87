package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/capability"
	"interlock/internal/clip"
	"interlock/internal/configfile"
	"interlock/internal/environment"
)

func secretCommand() *cobra.Command {
	return parent("secret", "Keep variables and secrets, and say who receives them",
		secretListCommand(), secretSetCommand(), secretRemoveCommand(),
		grantsCommand("grant", "Give a value to a server or to Tasks", "Gave", api.GrantValue),
		grantsCommand("revoke", "Take a value from a server or from Tasks", "Took back", api.RevokeValue),
		secretImportCommand(), secretMoveCommand(), secretKeyCommand())
}

func scopeFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("project", "", "the project that it belongs to (default: the station)")
}

// recipientFlags gives the command the flags that name recipients, and returns what reads them.
func recipientFlags(cmd *cobra.Command) func() ([]environment.Grant, error) {
	flags := cmd.Flags()
	servers := flags.StringArray("server", nil, "a server behind the endpoint, as it is now; repeatable")
	tasks := flags.Bool("tasks", false, "Tasks: those of the project that it belongs to, or of every project")
	projects := flags.StringArray("tasks-of", nil, "the Tasks of one project; repeatable")
	provider := flags.String("provider", "", "only Tasks that claude, codex or gemini runs")
	host := flags.String("host", "", "a joined host, or * for Tasks on every host (default: this computer)")
	return func() (grants []environment.Grant, err error) {
		if *tasks {
			*projects = append(*projects, "")
		}
		for _, project := range *projects {
			grants = append(grants, environment.Grant{Tasks: true, Provider: capability.Provider(*provider), Server: environment.Server{Project: project, Host: *host}})
		}
		if *provider != "" && len(grants) == 0 {
			return nil, usageError(cmd, "--provider needs --tasks or --tasks-of")
		}
		for _, name := range *servers {
			grants = append(grants, environment.Grant{Server: environment.Server{Name: name, Host: *host}})
		}
		if *host != "" && len(grants) == 0 {
			return nil, usageError(cmd, "--host needs --server, --tasks or --tasks-of")
		}
		return grants, nil
	}
}

func secretListCommand() *cobra.Command {
	return listCommand("list", "List the names and their recipients; a secret's value is never shown", api.ListEnvironment, table[environment.Entry]{
		empty:   "No variables or secrets. Add one with `interlock secret set NAME`.",
		heading: []string{"NAME", "KIND", "BELONGS TO", "GIVEN TO", "VALUE"},
		row: func(e environment.Entry) []string {
			if e.Unreadable {
				e.Value = "(no key: see `interlock secret key`)"
			}
			return []string{e.Name, string(e.Kind), cmp.Or(e.ProjectName, "station"), recipientList(e), clip.Letters(e.Value, 48)}
		},
	})
}

func recipientList(e environment.Entry) string {
	labels := make([]string, len(e.Recipients))
	for i, r := range e.Recipients {
		if labels[i] = r.Label; r.Gone {
			labels[i] += " (gone)"
		} else if r.Changed != "" {
			labels[i] += " (changed: grant it again)"
		}
	}
	return cmp.Or(strings.Join(append(labels, e.Broker...), ", "), "nobody")
}

func secretSetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "set NAME", Short: "Add a value or replace it, from the terminal or standard input", Args: arguments(1, 1),
		Example: "  interlock secret set GITHUB_TOKEN --server github < token.txt\n  interlock secret set REGION=eu-west-1 --kind variable --tasks"}
	kind := cmd.Flags().String("kind", "", "variable, secret or use-only (default: its present kind, or secret)")
	project, recipients := scopeFlag(cmd), recipientFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, value, written := strings.Cut(args[0], "=")
		if written && *kind != string(environment.Variable) {
			return usageError(cmd, "a secret is read from the terminal or standard input, since other programs see arguments; NAME=VALUE needs --kind variable")
		}
		grants, err := recipients()
		if err != nil {
			return err
		}
		c, err := dial(cmd)
		if err == nil && !written {
			value, err = readValue(cmd)
		}
		if err != nil {
			return err
		}
		setting := environment.Setting{Ref: environment.Ref{Project: *project, Name: name}, Kind: environment.Kind(*kind), Value: value, Grants: grants}
		if _, err := perform(c, api.SetValue, setting); err != nil {
			return err
		}
		return say(cmd, "Saved %s.", name)
	}
	return cmd
}

// readValue reads past the limit, even in UTF-16, so that a long value is refused and not cut.
func readValue(cmd *cobra.Command) (string, error) {
	if atTerminal() {
		return promptHidden(cmd, "Value (one line; pipe a longer one in): ")
	}
	input, err := readStdin(cmd, 4*environment.MaxValue)
	return environment.Typed(string(configfile.Text(input))), err
}

func secretRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Delete a variable or a secret", Args: arguments(1, 1)}
	project := scopeFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, err := call(cmd, api.RemoveValue, environment.Ref{Project: *project, Name: args[0]}); err != nil {
			return err
		}
		return say(cmd, "Removed %s.", args[0])
	}
	return cmd
}

func grantsCommand(verb, short, past string, operation api.Operation[api.Grants, api.None]) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " NAME", Short: short, Args: arguments(1, 1)}
	project, recipients := scopeFlag(cmd), recipientFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		grants, err := recipients()
		if err != nil {
			return err
		}
		if len(grants) == 0 {
			return usageError(cmd, "it needs --server, --tasks or --tasks-of")
		}
		if _, err := call(cmd, operation, api.Grants{Ref: environment.Ref{Project: *project, Name: args[0]}, Grants: grants}); err != nil {
			return err
		}
		return say(cmd, "%s %s.", past, args[0])
	}
	return cmd
}

func secretMoveCommand() *cobra.Command {
	return &cobra.Command{Use: "move SERVER", Short: "Move the secrets out of a server's configuration, keeping its approval", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			moved, err := call(cmd, api.MoveSecrets, args[0])
			if err != nil {
				return err
			}
			return say(cmd, "%s", moved.Summary())
		}}
}
