package main

import (
	"strings"

	"github.com/spf13/cobra"

	"interlock/internal/fault"
	"interlock/internal/hook"
)

// consent is what a command's --dry-run and --yes say, and else the person at the terminal.
type consent struct {
	cmd         *cobra.Command
	dryRun, yes bool
}

// consentFlags gives the command --dry-run, and --yes with that help.
func consentFlags(cmd *cobra.Command, yesHelp string) *consent {
	c := &consent{cmd: cmd}
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the changes, and make none")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, yesHelp)
	return c
}

// yesFlag gives the command --yes, and returns what fails unless that or the person at the terminal agrees.
func yesFlag(cmd *cobra.Command, verb string) func() error {
	c := &consent{cmd: cmd}
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, verb+" without asking")
	return func() error {
		agreed := c.yes
		if err := c.offer(&agreed, true, "Go ahead?"); err != nil || agreed {
			return err
		}
		return fault.New(fault.Invalid, "Nothing was changed. Add --yes to %s.", verb)
	}
}

// agree shows the changes and reports whether to make them.
func (c *consent) agree(preview hook.Preview) (bool, error) {
	var shown []string
	for _, file := range preview.Files {
		shown = append(shown, strings.ReplaceAll(file.Diff, "\t", "    "))
	}
	if len(shown) == 0 {
		shown = append(shown, "No file needs to change.")
	}
	err := say(c.cmd, "%s", strings.Join(append(shown, preview.Notes...), "\n"))
	switch {
	case err != nil || c.dryRun:
		return false, err
	case c.yes || len(preview.Files) == 0:
		return true, nil
	case !atTerminal():
		return false, fault.New(fault.Invalid, "Nothing was changed. Add --yes to make these changes.")
	}
	var agreed bool
	if err := c.offer(&agreed, true, "Make these changes?"); err != nil || agreed {
		return agreed, err
	}
	return false, say(c.cmd, "Nothing was changed.")
}

// offer puts a choice that applies, and that no flag has made, to a person at the terminal.
func (c *consent) offer(choice *bool, applies bool, question string) error {
	if *choice || !applies || c.yes || c.dryRun || !atTerminal() {
		return nil
	}
	agreed, err := agrees(c.cmd, question)
	*choice = agreed
	return err
}
