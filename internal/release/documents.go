package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// documents returns what ships beside the program: the licences and the manual.
func (r release) documents(t target) ([]file, error) {
	notices, err := r.notices(t)
	if err != nil {
		return nil, err
	}
	files, root := []file{{name: "THIRD-PARTY-LICENSES", content: notices}}, os.DirFS(r.root)
	for _, pattern := range []string{"LICENSE", "*.md", "docs/*.md", "docs/*.png"} {
		names, _ := fs.Glob(root, pattern) // the patterns are well formed
		for _, name := range names {
			content, err := fs.ReadFile(root, name)
			if err != nil {
				return nil, err
			}
			files = append(files, file{name: name, content: content})
		}
	}
	return files, nil
}

// notices joins the licences of everything in a target's program. A part without one stops the release.
func (r release) notices(t target) ([]byte, error) {
	modules, err := r.output(t.env(), "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}", mainPackage)
	if err != nil {
		return nil, err
	}
	folders := map[string]string{"htmx": filepath.Join(r.root, "static", "htmx")}
	if folders["Go"], err = r.output(nil, "go", "env", "GOROOT"); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(folders["Go"], "LICENSE")); err != nil { // Homebrew keeps it one folder up
		folders["Go"] = filepath.Dir(folders["Go"])
	}
	for line := range strings.Lines(modules) {
		if name, folder, found := strings.Cut(strings.TrimSpace(line), "\t"); found {
			folders[name] = folder
		}
	}
	licence := regexp.MustCompile(`(?i)(^|-)(licen[cs]e|copying|notice|patents)(-[\w-]+)?(\.md|\.txt)?$`)
	var text bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		entries, err := os.ReadDir(folders[name])
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() || !licence.MatchString(e.Name()) })
		if err != nil || len(entries) == 0 {
			return nil, fmt.Errorf("%s has no licence in %s", name, folders[name])
		}
		for _, entry := range entries {
			content, err := os.ReadFile(filepath.Join(folders[name], entry.Name()))
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&text, "==== %s: %s ====\n\n%s\n\n", name, entry.Name(), bytes.TrimSpace(content))
		}
	}
	return text.Bytes(), nil
}
