package main

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"interlock/internal/configfile"
	"interlock/internal/fault"
)

// readStdin reads standard input up to the limit, in bytes.
func readStdin(cmd *cobra.Command, limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(cmd.InOrStdin(), limit))
}

// readFile reads one byte past the limit, so that whoever parses the file can refuse it.
func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

// maxHiddenInput is far more than the longest password takes in any encoding.
const maxHiddenInput = 16 << 10

// hiddenFlag gives the command --NOUN-stdin, and returns what reads that password or
// passphrase. At a terminal a new one is typed twice.
func hiddenFlag(cmd *cobra.Command, noun string) func(isNew bool) (string, error) {
	fromStdin := cmd.Flags().Bool(noun+"-stdin", false, "read the "+noun+" from standard input")
	return func(isNew bool) (string, error) {
		switch {
		case *fromStdin:
			input, err := readStdin(cmd, maxHiddenInput)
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

// passwordFlag gives the command --password-stdin, and returns what reads a new password.
func passwordFlag(cmd *cobra.Command) func() (string, error) {
	read := hiddenFlag(cmd, "password")
	return func() (string, error) { return read(true) }
}
