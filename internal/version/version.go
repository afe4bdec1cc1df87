// Package version says which build of Interlock this is.
package version

import (
	"runtime/debug"
	"sync"
)

// release is set by the linker in a release build.
var release string

// String returns the release's version, or else the module's, or else "dev".
func String() string { return read() }

var read = sync.OnceValue(func() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
})
