package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"interlock/internal/configfile"
	"interlock/internal/fault"
)

// maxHiddenInput is far more than the longest password takes in any encoding.
const maxHiddenInput = 16 << 10

// hiddenFlag gives the command --NOUN-stdin, and returns what reads that password or
// passphrase. At a terminal a new one is typed twice.
func hiddenFlag(cmd *cobra.Command, noun string) func(isNew bool) (string, error) {
	fromStdin := cmd.Flags().Bool(noun+"-stdin", false, "read the "+noun+" from standard input")
	return func(isNew bool) (string, error) {
		switch {
		case *fromStdin:
			input, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxHiddenInput))
			return strings.TrimRight(string(configfile.Text(input)), "\r\n"), err
		case !atTerminal():
			return "", usageError(cmd, "without a terminal it needs --"+noun+"-stdin")
		case !isNew:
			return promptHidden(cmd, "The "+noun+": ")
		}
		typed, err := promptHidden(cmd, "New "+noun+": ")
		if err != nil {
			return "", err
		}
		again, err := promptHidden(cmd, "The same again: ")
		if err == nil && again != typed {
			err = fault.Field(noun, "The two %ss differ. Nothing was changed.", noun)
		}
		return typed, err
	}
}

// yesFlag gives the command --yes, and returns what fails unless that or the person at the terminal agrees.
func yesFlag(cmd *cobra.Command, verb string) func() error {
	consent := &connecting{cmd: cmd}
	cmd.Flags().BoolVarP(&consent.yes, "yes", "y", false, verb+" without asking")
	return func() error {
		agreed := consent.yes
		if err := consent.offer(&agreed, true, "Go ahead?"); err != nil || agreed {
			return err
		}
		return fault.New(fault.Invalid, "Nothing was changed. Add --yes to %s.", verb)
	}
}
