package main

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/capability"
	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/task"
)

func taskCommand() *cobra.Command {
	act := func(use, short, said string, do func(cmd *cobra.Command, args []string) (api.None, error)) *cobra.Command {
		n := len(strings.Fields(use)) - 1
		return &cobra.Command{Use: use, Short: short, Args: arguments(n, n), RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := do(cmd, args); err != nil {
				return err
			}
			return say(cmd, "%s", said)
		}}
	}
	return parent("task", "Run a coding agent in a project, and read its conversation",
		taskListCommand(), taskNewCommand(), taskSendCommand(), taskShowCommand(), taskHandoffCommand(),
		act("stop TASK", "End a Task's run, and withdraw the messages behind it", "Whatever it runs is being stopped.",
			func(cmd *cobra.Command, args []string) (api.None, error) { return call(cmd, api.StopTask, args[0]) }),
		act("rename TASK TITLE", "Give a Task another title", "Renamed.",
			func(cmd *cobra.Command, args []string) (api.None, error) {
				return call(cmd, api.RenameTask, api.TaskTitle{Task: args[0], Title: args[1]})
			}),
		act("delete TASK", "Delete a Task and its conversation", "Deleted. Its events and totals stay.",
			func(cmd *cobra.Command, args []string) (api.None, error) { return call(cmd, api.DeleteTask, args[0]) }),
	)
}

func taskListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List Tasks and terminal sessions, the last active first", Args: arguments(0, 0)}
	var f task.Filter
	cmd.Flags().StringVar(&f.Project, "project", "", "only this project's")
	cmd.Flags().StringVar(&f.Text, "search", "", "only those with this in their title")
	cmd.Flags().IntVar(&f.Limit, "limit", 50, "how many at most")
	cmd.Flags().IntVar(&f.Offset, "offset", 0, "how many to skip")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		list, err := call(cmd, api.ListTasks, f)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, list.Tasks)
		}
		rows := make([][]string, len(list.Tasks))
		for i, t := range list.Tasks {
			status := cmp.Or(string(t.Status), "new")
			if t.Origin == task.FromTerminal {
				status = "in a terminal"
			}
			rows[i] = []string{t.ID, localTime(t.Updated), string(t.Provider), status, t.Title}
		}
		return printTable(cmd, "No Tasks. Create one with `interlock task new PROJECT PROVIDER`.", []string{"ID", "ACTIVE", "PROVIDER", "STATUS", "TITLE"}, rows)
	}
	return cmd
}

func taskNewCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "new PROJECT claude|codex|gemini", Short: "Create a Task, and print its id", Args: arguments(2, 2)}
	var in task.New
	cmd.Flags().StringVar(&in.Title, "title", "", "its title (default: the start of its first message)")
	cmd.Flags().StringVar(&in.Model, "model", "", "the model (default: the provider's)")
	cmd.Flags().StringVar(&in.Host, "host", "", "the name of the host that runs it (default: the station)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in.Project, in.Provider = args[0], capability.Provider(args[1])
		made, err := call(cmd, api.CreateTask, in)
		if err != nil {
			return err
		}
		return say(cmd, "%s", made.ID)
	}
	return cmd
}

func taskShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show TASK", Short: "Print the end of a Task's conversation", Args: arguments(1, 1)}
	before := cmd.Flags().Int64("before", 0, "print the page above, by the number that a page gives")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := call(cmd, api.ShowTask, api.TaskPage{Task: args[0], Before: *before})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, c)
		}
		return say(cmd, "%s", strings.Join(transcript(c), "\n"))
	}
	return cmd
}

// transcript indents all that a person or a model wrote, so that none of it passes for a line of Interlock's.
func transcript(c task.Conversation) []string {
	lines := []string{cmp.Or(c.Task.Title, "Untitled") + " (" + c.Task.Provider.Title() + ")"}
	if c.Earlier != 0 {
		lines = append(lines, "Earlier: --before "+strconv.FormatInt(c.Earlier, 10))
	}
	if !c.Expired.IsZero() {
		lines = append(lines, "Calls up to "+localTime(c.Expired)+" have expired. The totals still count them.")
	}
	for i := range c.Calls {
		lines = append(lines, callLine(&c.Calls[i]))
	}
	for _, turn := range c.Turns {
		lines = append(lines, "", turn.Author+", "+localTime(turn.Time)+": "+string(turn.Status), indented("  > ", turn.Text))
		for _, ref := range turn.Selections {
			use := "no call observed"
			if turn.WasUsed(ref) {
				use = "used"
			}
			lines = append(lines, "* Selected "+printable(ref.Name)+": "+use)
		}
		for _, item := range turn.Items {
			if item.Call != nil {
				lines = append(lines, callLine(item.Call))
			} else {
				lines = append(lines, indented("  ", item.Part.Text))
			}
		}
		if turn.Cause != nil {
			lines = append(lines, indented("! ", turn.Cause.Text))
		}
	}
	for _, draft := range c.Drafts {
		lines = append(lines, "", "A draft by "+printable(draft.Author)+", with the id "+draft.ID+":", indented("  > ", draft.Text))
	}
	for _, ask := range c.Asks {
		lines = append(lines, "", askLine(ask))
	}
	return lines
}

func indented(margin, text string) string {
	return margin + strings.ReplaceAll(spaced(strings.TrimRight(text, "\n")), "\n", "\n"+margin)
}

// spaced keeps tabs and fixed spaces from being spelled out.
func spaced(text string) string {
	return strings.NewReplacer("\t", "    ", "\u00a0", " ").Replace(text)
}

func callLine(call *journal.Entry) string {
	return "* " + printable(call.Name+": "+string(call.Result)+", "+clip.Letters(call.Preview, 80))
}

func askLine(ask gate.Ask) string {
	return "? " + printable(ask.Name+" waits: "+ask.Preview) + "\n  interlock answer " + ask.ID + " allow|deny"
}

func taskHandoffCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "handoff TASK", Short: "Move a Task to another host or provider, if that is ready", Args: arguments(1, 1)}
	var in api.Handoff
	cmd.Flags().StringVar(&in.Host, "host", "", "the host")
	cmd.Flags().StringVar((*string)(&in.Provider), "provider", "", "claude, codex or gemini")
	cmd.Flags().BoolVar(&in.DryRun, "dry-run", false, "only check the destination")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if in.Task = args[0]; in.Destination == (task.Destination{}) && !in.DryRun {
			return usageError(cmd, "it needs --host or --provider")
		}
		ready, err := call(cmd, api.HandOffTask, in)
		switch {
		case err != nil:
			return err
		case !ready.Ready():
			lines := []string{"The Task stays where it is."}
			for _, missing := range ready.Missing {
				lines = append(lines, missing.Text)
			}
			return fault.New(fault.Conflict, "%s", strings.Join(lines, "\n"))
		case in.DryRun:
			return say(cmd, "Nothing is known to be missing there.")
		}
		return say(cmd, "Its next message runs with %s there. The conversation and its selections move; the working files do not.", ready.Provider.Title())
	}
	return cmd
}
