package main

import (
	"os"
	"regexp"
	"testing"
)

func TestTheManualListsEveryCommand(t *testing.T) {
	page, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range rootCommand().Commands() {
		if !regexp.MustCompile("(?m)^\\| [^|]*`" + command.Name() + "[ `]").Match(page) {
			t.Errorf("docs/cli.md lacks %s", command.Name())
		}
	}
}
