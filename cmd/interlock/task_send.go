package main

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/configfile"
	"interlock/internal/fault"
	"interlock/internal/task"
)

func taskSendCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "send TASK [TEXT]", Short: "Send a message, or standard input, and print the reply as it comes", Args: arguments(1, 2)}
	var out task.Outgoing
	cmd.Flags().StringVar(&out.ID, "id", "", "an id for the message: sent again under it, it does not run again")
	skills := cmd.Flags().StringArray("skill", nil, "select this skill for the message")
	servers := cmd.Flags().StringArray("mcp", nil, "select this server for the message")
	detach := cmd.Flags().Bool("detach", false, "return at once, with the message's id")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		out.Task = args[0]
		if out.Text, err = messageText(cmd, args[1:]); err != nil {
			return err
		}
		for _, name := range *skills {
			out.Selections = append(out.Selections, catalog.Ref{Kind: capability.Skill, Name: name})
		}
		for _, name := range *servers {
			out.Selections = append(out.Selections, catalog.Ref{Kind: capability.MCP, Name: name})
		}
		c, err := dial(cmd)
		if err != nil {
			return err
		}
		m, err := perform(c, api.SendMessage, out)
		switch {
		case err != nil:
			return err
		case *detach && !*asJSON:
			return say(cmd, "%s", m.ID)
		case *detach:
			return printJSON(cmd, m)
		case *asJSON:
			if m, err = follow(c, m, io.Discard); err == nil {
				err = printJSON(cmd, m)
			}
		default:
			m, err = follow(c, m, cmd.OutOrStdout())
		}
		switch {
		case err != nil || m.Status == task.Done:
			return err
		case m.Cause != nil:
			return fault.New(fault.Conflict, "%s", m.Cause.Text)
		}
		return fault.New(fault.Conflict, "The run was stopped.")
	}
	return cmd
}

func messageText(cmd *cobra.Command, args []string) (string, error) {
	if len(args) > 0 && args[0] != "-" {
		return args[0], nil
	}
	if len(args) == 0 && atTerminal() {
		return "", usageError(cmd, "it needs the text, as an argument or on standard input")
	}
	raw, err := readStdin(cmd, 2*task.MaxText+3) // room for UTF-16
	text := configfile.Text(raw)
	switch {
	case len(raw) > 2*task.MaxText+2 || len(text) > task.MaxText:
		err = fault.New(fault.Limit, "A message has 256 KiB at most. Put the rest in a file, and name it.")
	case !utf8.Valid(text):
		err = fault.New(fault.Invalid, "The message is not UTF-8 text. Save it as UTF-8.")
	}
	return string(text), err
}

// follow prints the reply until the message has ended. Asks and remarks go to standard error.
func follow(c *client, m task.Message, reply io.Writer) (task.Message, error) {
	printed, told := "", map[string]bool{}
	tell := func(text string) {
		if !told[text] {
			told[text] = true
			c.cmd.PrintErrln(printableLines(text))
		}
	}
	for {
		var stretches []string
		for _, part := range m.Reply {
			if part.Note {
				tell(part.Text)
			} else {
				stretches = append(stretches, strings.TrimRight(part.Text, "\n"))
			}
		}
		text := printableLines(spaced(strings.Join(stretches, "\n\n")))
		if m.Status.Ended() && text != "" {
			text += "\n"
		}
		// A word that was printed may since have turned out to be a secret's, and be masked.
		same := 0
		for same < min(len(text), len(printed)) && text[same] == printed[same] {
			same++
		}
		if _, err := fmt.Fprint(reply, strings.ToValidUTF8(text[same:], "")); err != nil || m.Status.Ended() {
			return m, err
		}
		news, err := perform(c, api.AwaitMessage, api.Seen{Message: m.ID, Version: m.Version})
		if err != nil {
			return m, fmt.Errorf("%w\nThe message was sent: `interlock task show %s` has what became of it", err, m.Task)
		}
		for _, ask := range news.Asks {
			tell(askLine(ask))
		}
		if printed, m = text, news.Message; m.Cause != nil && m.Status.Open() {
			tell(m.Cause.Text)
		}
	}
}
