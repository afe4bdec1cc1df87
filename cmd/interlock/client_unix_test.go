//go:build unix

package main

import (
	"os/exec"
	"strings"
	"testing"
)

// The keyring's library runs a program on macOS, and gives it this one's environment.
func TestAProgramThatALibraryStartsDoesNotGetTheToken(t *testing.T) {
	t.Setenv("INTERLOCK_TOKEN", " planted\r\n")
	takeToken()
	inherited, err := exec.CommandContext(t.Context(), "env").Output()
	if err != nil || apiToken != "planted" || strings.Contains(string(inherited), "planted") {
		t.Errorf("the token is %q, and is lost or inherited (%v)", apiToken, err)
	}
}
