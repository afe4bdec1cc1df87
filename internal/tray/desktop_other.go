//go:build !linux && (!darwin || cgo)

package tray

// findDesktop has nothing to find where every user's session has a desktop.
func findDesktop() error { return nil }
