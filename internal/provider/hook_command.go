package provider

import (
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"interlock/internal/capability"
)

// A connected hook holds an Ask for HookWait, well inside the time-out that it is
// installed with: at its time-out a provider may let the call through.
const (
	HookWait    = 4 * time.Minute
	hookTimeout = 5 * time.Minute
)

const terminalFlag = " --ask-in-terminal"

// HookCommand is what a provider is told to run.
type HookCommand struct {
	Provider capability.Provider
	Program  string
	Data     string
	Terminal bool // an Ask goes to Claude Code's own prompt
}

// HookLine returns the command as a line for the shell that its provider runs hooks with.
func (m Machine) HookLine(c HookCommand) string {
	program, data := m.quoted(c.Provider, c.Program), m.quoted(c.Provider, c.Data)
	if m.hooksInPowerShell(c.Provider) && strings.HasPrefix(program, "'") {
		program = "& " + program
	}
	line := program + " hook " + string(c.Provider) + " --data " + data + " --wait " + strings.TrimSuffix(HookWait.String(), "0s")
	if c.Terminal {
		line += terminalFlag
	}
	return line
}

// HookIsForAnother reports whether a hook's line names a data folder, and not the given one.
func (m Machine) HookIsForAnother(p capability.Provider, line, data string) bool {
	_, named, found := strings.Cut(line+" ", " --data ")
	return found && !strings.HasPrefix(named, m.quoted(p, data)+" ")
}

// HookShell returns the program and arguments that run a hook's line as its provider would.
func (m Machine) HookShell(p capability.Provider, line string) []string {
	switch {
	case m.hooksInPowerShell(p):
		return []string{"powershell", "-NoProfile", "-Command", line}
	case m.OS == "windows":
		return []string{"bash", "-c", line}
	}
	return []string{"/bin/sh", "-c", line}
}

// hooksInPowerShell is false for Claude Code, which uses Git's bash on Windows.
func (m Machine) hooksInPowerShell(p capability.Provider) bool {
	return m.OS == "windows" && p != capability.Claude
}

func (m Machine) quoted(p capability.Provider, path string) string {
	path = filepath.ToSlash(path)
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/.:_-", r)
	}
	switch {
	case !strings.ContainsFunc(path, special):
		return path
	case m.hooksInPowerShell(p):
		return "'" + strings.ReplaceAll(path, "'", "''") + "'"
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// runsInterlock reports whether a hook's line is Interlock's, written by connect or by hand.
func runsInterlock(line string, p capability.Provider) bool {
	program, _, found := strings.Cut(line+" ", " hook "+string(p)+" ")
	program = strings.TrimSuffix(strings.TrimRight(program, `'"`), ".exe")
	return found && program[strings.LastIndexAny(program, `/\'" `)+1:] == "interlock"
}
