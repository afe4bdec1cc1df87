package tray

import (
	"errors"
	"os"
	"runtime"

	"fyne.io/systray"

	"interlock/internal/desktop"
)

// The library's initialisation ties the main goroutine to its thread. D-Bus has no
// need of that, and it would slow every command's switches between goroutines.
func init() { runtime.UnlockOSThread() }

// findDesktop names the bus for the library, which would otherwise start one of its own.
func findDesktop() error {
	bus, address, err := desktop.SessionBus()
	if err != nil {
		return err
	}
	systray.SetTitle("Interlock")
	return errors.Join(os.Setenv("DBUS_SESSION_BUS_ADDRESS", address), bus.Close())
}
