// Package desktop reaches the user's graphical session: its browser, its clipboard and its notifications.
package desktop

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"interlock/internal/proc"
)

func run(input string, command ...string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stdin = proc.DesktopEnv(), strings.NewReader(input)
	return cmd.Run()
}

// Open opens a link in the browser. It may return only when the browser ends.
func Open(link string) error {
	switch runtime.GOOS {
	case "darwin":
		return run("", "open", link)
	case "windows":
		return run("", "rundll32", "url.dll,FileProtocolHandler", link)
	}
	return run("", "xdg-open", link)
}

// Copy puts text on the clipboard.
func Copy(text string) error {
	switch {
	case runtime.GOOS == "darwin":
		return run(text, "pbcopy")
	case runtime.GOOS == "windows":
		return run(text, "clip")
	case os.Getenv("WAYLAND_DISPLAY") != "" && run(text, "wl-copy") == nil,
		run(text, "xclip", "-selection", "clipboard") == nil,
		run(text, "xsel", "--clipboard", "--input") == nil:
		return nil
	}
	return errors.New("copying needs wl-copy, xclip or xsel")
}
