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

var interpreters = []string{"node", "nodejs", "bun", "tsx", "python", "py", "sh", "bash", "dash", "zsh", "ruby", "perl", "php"}

// Server identifies a configuration together with its Programs, which it also returns.
func (h *Hasher) Server(server capability.Server, site Site) (capability.Digest, []capability.File) {
	programs, _ := h.Programs(server, site)
	return server.Digest(programs), programs
}

// Programs returns the local scripts and programs that a configuration names by
// path, and where each lies. Data files are left out, since a server changes its
// own. A program that cannot be read counts by its path alone.
func (h *Hasher) Programs(server capability.Server, site Site) (programs []capability.File, locations []string) {
	for _, m := range site.mentions(server) {
		for _, path := range m.paths {
			if file, ok := h.program(path, m.run); ok {
				locations, file.Path = append(locations, file.Path), capability.MaskText(m.word)
				programs = append(programs, file)
				break
			}
		}
	}
	return programs, locations
}

// Adrift returns a script that the configuration names relative to a folder that is
// not known, so that no digest covers it, or "".
func (s Site) Adrift(server capability.Server) string {
	for _, m := range s.mentions(server) {
		local := strings.HasPrefix(m.word, ".") || m.interpreted && isScript(m.word)
		if m.run && local && !filepath.IsAbs(m.paths[0]) && !strings.Contains(m.word, "$") {
			return capability.MaskText(m.word)
		}
	}
	return ""
}

// mention is a word of a configuration that may name a program.
type mention struct {
	word        string
	paths       []string // where it may lie, the likeliest first
	run         bool     // it is run, if it is a file
	interpreted bool     // it follows an interpreter
}

func (s Site) mentions(server capability.Server) (all []mention) {
	start := s.Dir
	if server.Dir != "" {
		start = s.Resolve(s.Dir, server.Dir)
	}
	for _, words := range server.Lines() {
		dirs, interpreted := []string{start}, false
		for i, word := range words {
			if i > 0 && slices.Contains([]string{"--directory", "--project", "--cwd", "cd"}, words[i-1]) {
				dirs = append(dirs, s.Resolve(start, word))
				continue
			}
			script := interpreted || isScript(word)
			if m := (mention{word: word, run: script || i == 0, interpreted: interpreted}); script || strings.ContainsAny(word, `/\$`) {
				for _, dir := range slices.Backward(dirs) {
					m.paths = append(m.paths, s.Resolve(dir, word))
				}
				all = append(all, m)
			}
			if !strings.HasPrefix(word, "-") {
				interpreted = slices.Contains(interpreters, strings.TrimRight(capability.Program(word), "0123456789."))
			}
		}
	}
	return all
}

func isScript(word string) bool {
	return slices.Contains(scriptExtensions, strings.ToLower(filepath.Ext(word)))
}

// program hashes a file that is known to be run, or looks it: executable, with
// no extension. Some file systems mark every file executable.
func (h *Hasher) program(path string, run bool) (capability.File, bool) {
	if !filepath.IsAbs(path) {
		return capability.File{}, false
	}
	now := time.Now()
	at, err := anchor{}.stat(path)
	if err != nil || !run && (at.mode&0o100 == 0 || filepath.Ext(path) != "") {
		return capability.File{}, false
	}
	file, err := h.file(anchor{}, path, at, now)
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
