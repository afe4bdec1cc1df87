package identity

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"interlock/internal/capability"
)

// Site is where a server's configuration would be used, which gives its paths their meaning.
type Site struct {
	Dir    string                           // the folder that it starts in, unless it names one; may be empty
	Home   string                           // what "~" stands for
	Lookup func(name string) (string, bool) // fills in placeholders; may be nil
}

var scriptExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx", ".py", ".pyz", ".sh", ".bash", ".zsh",
	".rb", ".pl", ".php", ".lua", ".go", ".jar", ".dll", ".exe", ".bat", ".cmd", ".ps1", ".wasm"}

var interpreters = []string{"node", "python", "python3", "sh", "bash", "zsh", "ruby", "perl", "php"}

// Server identifies a configuration together with its Programs, which it also returns.
func (h *Hasher) Server(server capability.Server, site Site) (capability.Digest, []capability.File) {
	programs, _ := h.Programs(server, site)
	return server.Digest(programs), programs
}

// Programs returns the local scripts and programs that a configuration names by
// path, and where each lies. Data files are left out, since a server changes its
// own. A program that cannot be read counts by its path alone.
func (h *Hasher) Programs(server capability.Server, site Site) (programs []capability.File, locations []string) {
	dirs := []string{site.Dir}
	if server.Dir != "" {
		dirs[0] = site.Resolve(site.Dir, server.Dir)
	}
	words, interpreted := server.Words(), false
	for i, word := range words {
		if i > 0 && slices.Contains([]string{"--directory", "--project", "--cwd", "cd"}, words[i-1]) {
			dirs = append(dirs, site.Resolve(dirs[0], word))
			continue
		}
		script := interpreted || slices.Contains(scriptExtensions, strings.ToLower(filepath.Ext(word)))
		if !strings.HasPrefix(word, "-") {
			interpreted = slices.Contains(interpreters, filepath.Base(word))
		}
		if !script && !strings.ContainsAny(word, `/\$`) {
			continue
		}
		for _, dir := range slices.Backward(dirs) {
			if file, ok := h.program(site.Resolve(dir, word), script || i == 0); ok {
				locations, file.Path = append(locations, file.Path), capability.MaskText(word)
				programs = append(programs, file)
				break
			}
		}
	}
	return programs, locations
}

// program hashes a file that is known to be run, or looks it: executable, with
// no extension. Some file systems mark every file executable.
func (h *Hasher) program(path string, run bool) (capability.File, bool) {
	if !filepath.IsAbs(path) {
		return capability.File{}, false
	}
	now := time.Now()
	at, err := stat(path)
	if err != nil || !run && (at.mode&0o100 == 0 || filepath.Ext(path) != "") {
		return capability.File{}, false
	}
	file, err := h.file(path, at, now)
	return file, err == nil
}

// Resolve returns the path that a word of a configuration means in dir.
func (s Site) Resolve(dir, word string) string {
	if s.Lookup != nil {
		word, _ = capability.ExpandText(word, s.Lookup)
	}
	for _, home := range []string{"~/", "$HOME/"} {
		if rest, ok := strings.CutPrefix(word, home); ok {
			return filepath.Join(s.Home, rest)
		}
	}
	if filepath.IsAbs(word) {
		return word
	}
	return filepath.Join(dir, word)
}
