// Package static holds the pages' style sheets, scripts and icon. The files in
// htmx/ are htmx 4.0.2 and its SSE extension, unchanged from the npm package
// htmx.org, with their licence.
package static

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"sync"
)

// Files are the assets, by their path below this folder.
//
//go:embed css js htmx icon.svg
var Files embed.FS

// Version is a hash of every asset. It is part of their URLs, so a browser may
// keep them for ever and still gets the new ones after an update.
var Version = sync.OnceValue(func() string {
	sum := sha256.New()
	// Reading an embedded file system cannot fail.
	_ = fs.WalkDir(Files, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := Files.ReadFile(name)
		_, _ = fmt.Fprintf(sum, "%s %d %s", name, len(content), content)
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

// URL returns the address of an asset.
func URL(name string) string { return "/static/" + Version() + "/" + name }

// ContentType returns an asset's media type. It does not ask the system, whose
// registry on Windows can call a script plain text.
func ContentType(name string) string {
	switch path.Ext(name) {
	case ".css":
		return "text/css; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/plain; charset=utf-8"
}
