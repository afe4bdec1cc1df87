package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"interlock/internal/provider"
)

// computer is a scratch machine. In its files and in what is expected, @ stands for its folder.
type computer struct {
	*provider.Scanner
	t    testing.TB
	root string
}

func newComputer(t testing.TB, archive string) computer {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	machine := provider.MachineAt(root)
	machine.OS = "linux"
	c := computer{provider.NewScanner(machine), t, root}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		c.put(file.Name, strings.ReplaceAll(string(file.Data), "@/", filepath.ToSlash(root)+"/"))
	}
	return c
}

func (c computer) path(name string) string { return filepath.Join(c.root, name) }

func (c computer) put(name, content string) {
	c.t.Helper()
	if err := os.MkdirAll(filepath.Dir(c.path(name)), 0o700); err != nil {
		c.t.Fatal(err)
	}
	if err := os.WriteFile(c.path(name), []byte(content), 0o600); err != nil {
		c.t.Fatal(err)
	}
}

func (c computer) link(name, target string) {
	c.t.Helper()
	c.put(name, "")
	if err := os.Remove(c.path(name)); err != nil {
		c.t.Fatal(err)
	}
	if err := os.Symlink(c.path(target), c.path(name)); err != nil {
		c.t.Skip(err)
	}
}

// report writes findings as sorted lines.
func (c computer) report(f provider.Findings) string {
	var lines []string
	add := func(parts ...string) {
		line := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " | ")
		lines = append(lines, filepath.ToSlash(strings.ReplaceAll(line, c.root, "@")))
	}
	entry := func(e provider.Entry, details ...string) {
		for _, except := range e.Except {
			details = append(details, "except "+except.Project+": "+except.Reason)
		}
		if e.Waiting != "" {
			details = append(details, "waiting")
		}
		if e.Digest == "" {
			details = append(details, "no digest")
		}
		add(append([]string{fmt.Sprint(e.Provider, " ", e.Kind, " ", e.NativeName(), " ", e.Scope), e.Project, e.Unused(), e.Description}, details...)...)
	}
	for _, s := range f.Servers {
		details := []string{string(s.Config.Transport) + " " + s.Config.Target()}
		if s.Tools.Only != nil || s.Tools.Denied != nil {
			details = append(details, fmt.Sprint("only ", s.Tools.Only, " denied ", s.Tools.Denied))
		}
		if s.Own {
			details = append(details, "own")
		}
		entry(s.Entry, details...)
	}
	for _, s := range f.Skills {
		entry(s.Entry)
	}
	for _, d := range f.Denies {
		add(fmt.Sprint(d.Provider, " denies ", d.Category), d.Project, d.Name, d.Tool, map[bool]string{true: "exact"}[d.Exact])
	}
	for _, folder := range f.Folders {
		add("folder "+folder.Path, fmt.Sprint(folder.Providers))
	}
	for _, p := range f.Problems {
		add("problem "+p.Source, p.Message)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n") + "\n"
}
