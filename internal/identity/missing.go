package identity

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
)

// Missing returns a script that the configuration gives to an interpreter and that is not there, or "".
func (s Site) Missing(server capability.Server) string {
	mayExist := func(path string) bool {
		_, err := os.Stat(path)
		return !filepath.IsAbs(path) || strings.Contains(path, "$") || !errors.Is(err, fs.ErrNotExist)
	}
	for _, m := range s.mentions(server) {
		if m.interpreted && isScript(m.word) && !strings.ContainsAny(m.word, " =") && !slices.ContainsFunc(m.paths, mayExist) {
			return capability.MaskText(m.word)
		}
	}
	return ""
}
