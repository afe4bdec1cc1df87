package provider

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
	"interlock/internal/identity"
)

// want says what a reading is for, so that a hook pays only for what it needs.
// Denies and switches are always read.
type want uint8

const (
	wantServers want = 1 << iota
	wantSkills
)

// scope is what a reading must find. It may find more, whose state is then not to be trusted.
type scope struct {
	want    want
	focus   Focus  // of the skills
	linked  bool   // also the skills whose folders are called as the focus says, or are links
	hasty   bool   // with linked: only those that lie in such folders all the way down
	spelled string // unless empty, only the servers whose names occur in it, both in ToolSpelling
}

// disk is one reading of the file system, in which each file is read once.
type disk struct {
	*Scanner
	scope
	hash     bool // identify every skill that is found
	docs     map[string]*configfile.Document
	levels   map[levelKey][]reading
	looked   map[string]bool
	problems []Problem
	reported map[Problem]bool
}

func (s *Scanner) newDisk(of scope) *disk {
	return &disk{Scanner: s, scope: of, docs: map[string]*configfile.Document{},
		levels: map[levelKey][]reading{}, looked: map[string]bool{}, reported: map[Problem]bool{}}
}

// report records a failure at path, unless it is only that nothing is there.
func (d *disk) report(path string, err error) {
	if err == nil || configfile.Absent(err) {
		return
	}
	placed := placedError(path, err)
	if problem := (Problem{placed.Path, placed.Detail()}); !d.reported[problem] {
		d.reported[problem] = true
		d.problems = append(d.problems, problem)
	}
}

// placedError returns a failure to read path as one that names its file.
func placedError(path string, err error) *configfile.Error {
	if placed, ok := errors.AsType[*configfile.Error](err); ok {
		return placed
	}
	return configfile.Unreadable(path, err)
}

// document returns nil for a file that is missing or broken.
func (d *disk) document(path string) *configfile.Document {
	doc, read := d.docs[path]
	if !read {
		var err error
		doc, err = configfile.Read(path)
		d.report(path, err)
		d.docs[path], d.looked[path] = doc, true
	}
	return doc
}

// list returns the paths in a folder whose names end in suffix, except hidden ones.
func (d *disk) list(dir, suffix string) (paths []string) {
	for _, entry := range d.entries(dir) {
		if strings.HasSuffix(entry.Name, suffix) && !hidden(entry) {
			paths = append(paths, within(dir, entry.Name))
		}
	}
	return paths
}

// entries returns what is in a folder. The result is shared.
func (d *disk) entries(dir string) []identity.Child {
	d.looked[dir] = true
	entries, err := d.Hasher.List(dir, d.hash && d.focus == nil) // a whole scan trusts no folder's stamp
	d.report(dir, err)
	return entries
}

func hidden(entry identity.Child) bool { return entry.Name[0] == '.' }

// within is filepath.Join for a clean path and a plain name.
func within(dir, name string) string { return dir + string(filepath.Separator) + name }

// reader reads the disk for one provider.
type reader struct {
	*disk
	provider capability.Provider
	present  bool            // there is a sign of the provider, so the folders that it shares with others count
	userWide map[string]bool // the paths of the user layer
	inLayer  map[string]bool // the same, while that layer is being read

	malformed []Server
	refused   []string // the files that the provider may ignore
}

func (r *reader) userLayer(a app) layer {
	r.inLayer = map[string]bool{}
	l := a.user()
	r.userWide, r.inLayer = r.inLayer, nil
	return l
}

// fresh reports whether a path has something to add. It has not when the home
// folder is read as a project, whose files are then the user's own.
func (r *reader) fresh(path string) bool {
	if r.inLayer != nil {
		r.inLayer[path] = true
	}
	return !r.userWide[path]
}

// syntax is what a provider's JSON parser accepts beyond the standard.
type syntax uint8

const (
	plainJSON syntax = iota
	withComments
	withAnything
)

// read returns a settings file, or nil. What the provider's own parser would
// refuse is read all the same, and reported.
func (r *reader) read(accepts syntax, path ...string) *configfile.Document {
	file := filepath.Join(path...)
	if !r.fresh(file) {
		return nil
	}
	doc := r.document(file)
	if problem := r.refusal(doc, accepts); problem != nil {
		r.report(file, problem)
		r.refused = append(r.refused, file)
	}
	return doc
}

func (r *reader) refusal(doc *configfile.Document, accepts syntax) *configfile.Error {
	if doc == nil {
		return nil
	}
	ignores := ", so " + r.provider.Title() + " may ignore the whole file"
	switch {
	case doc.Wide:
		return &configfile.Error{Path: doc.Path, Message: "is saved as UTF-16, not UTF-8" + ignores}
	case doc.Marked && r.provider == capability.Gemini:
		return &configfile.Error{Path: doc.Path, Line: 1, Message: "it starts with a byte order mark" + ignores}
	case doc.Comments > 0 && accepts < withComments:
		return &configfile.Error{Path: doc.Path, Line: doc.Comments, Message: "a comment is not standard JSON" + ignores}
	case doc.Commas > 0 && accepts < withAnything:
		return &configfile.Error{Path: doc.Path, Line: doc.Commas, Message: "a trailing comma is not standard JSON" + ignores}
	}
	return nil
}

// at returns the start of an entry. A project's entries outrank those of the folders above it.
func (r *reader) at(scope Scope, project string, rank int) Entry {
	depth := strings.Count(project, string(filepath.Separator))
	return Entry{Provider: r.provider, Scope: scope, Project: project, rank: rank + min(2*depth, rankDefault-2)}
}

func (r *reader) userDir(below ...string) string {
	return filepath.Join(r.Machine.UserDir(r.provider), filepath.Join(below...))
}

func (r *reader) systemDir(below ...string) string {
	return filepath.Join(r.Machine.SystemDir(r.provider), filepath.Join(below...))
}

func names(nodes []configfile.Node) []string {
	all := make([]string, len(nodes))
	for i, node := range nodes {
		all[i] = node.Name()
	}
	return all
}

func sandboxAt(mode configfile.Node, earlier Sandbox) Sandbox {
	if !mode.Exists() {
		return earlier
	}
	text := cmp.Or(mode.Text(), "on")
	switch {
	case mode.Is(true):
		text = "on"
	case mode.Is(false):
		text = "off"
	}
	return Sandbox{text, mode.File()}
}
