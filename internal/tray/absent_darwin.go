//go:build !cgo

package tray

import (
	"context"

	"interlock/internal/fault"
)

// Run refuses: the menu bar is reached only through cgo.
func Run(context.Context, string) error {
	return fault.New(fault.Unavailable, "This build has no menu bar icon, which needs cgo on macOS. For one, run `go install ./cmd/interlock` in a clone on this Mac. Notifications work without it.")
}
