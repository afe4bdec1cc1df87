package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/gate"
)

func asksCommand() *cobra.Command {
	return listCommand("asks", "List the actions that wait for an answer", api.ListAsks, table[gate.Ask]{
		empty:   "Nothing is waiting.",
		heading: []string{"ID", "NAME", "HOST", "PROJECT", "ARGUMENTS"},
		row: func(ask gate.Ask) []string {
			// Uncut: this is what the person decides on.
			return []string{ask.ID, ask.Name, cmp.Or(ask.HostName, "here"), ask.ProjectName, ask.Preview}
		},
	})
}

func answerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "answer ID allow|deny", Short: "Answer a waiting Ask, once", Args: arguments(2, 2)}
	note := cmd.Flags().String("note", "", "a note for the agent")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		answer, said := api.Answer{ID: args[0], Choice: gate.Once, Note: *note}, "Allowed once."
		switch args[1] {
		case "allow":
		case "deny":
			answer.Choice, said = gate.Deny, "Denied."
		default:
			return usageError(cmd, "the answer must be allow or deny")
		}
		if _, err := call(cmd, api.AnswerAsk, answer); err != nil {
			return err
		}
		return say(cmd, "%s", said)
	}
	return cmd
}
