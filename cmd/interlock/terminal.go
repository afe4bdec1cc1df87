package main

import (
	"bufio"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

func atTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// prompt reads one line from the terminal.
func prompt(cmd *cobra.Command, question string) (string, error) {
	return interruptible(cmd, question, func() (string, error) {
		line, err := bufio.NewReader(os.Stdin).ReadString('\n')
		return strings.TrimSpace(line), err
	})
}

// agrees asks a question whose answer is no, unless it is yes.
func agrees(cmd *cobra.Command, question string) (bool, error) {
	answer, err := prompt(cmd, question+" [y/N] ")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

// promptHidden reads one line from the terminal without showing it.
func promptHidden(cmd *cobra.Command, question string) (string, error) {
	input := int(os.Stdin.Fd())
	state, err := term.GetState(input)
	if err != nil {
		return "", err
	}
	defer func() {
		_ = term.Restore(input, state) // after an interrupt, the terminal would stay silent
		cmd.PrintErrln()
	}()
	return interruptible(cmd, question, func() (string, error) {
		line, err := term.ReadPassword(input)
		return string(line), err
	})
}

func interruptible(cmd *cobra.Command, question string, read func() (string, error)) (string, error) {
	cmd.PrintErr(question)
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-cmd.Context().Done():
		return "", cmd.Context().Err()
	}
}
