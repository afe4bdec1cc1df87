package provider

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/identity"
)

// All lists the providers that a scan covers.
var All = []capability.Provider{
	capability.Claude, capability.Codex, capability.Gemini, capability.Cursor, capability.Copilot, capability.ClaudeDesktop,
}

// app reads one provider's settings.
type app interface {
	user() layer              // what applies in every folder
	project(dir string) layer // what one folder adds; called after user
	folders() []string        // the project folders that it knows
}

func newApp(r *reader) app {
	switch r.provider {
	case capability.Claude:
		return &claudeApp{reader: r}
	case capability.Codex:
		return &codexApp{reader: r}
	case capability.Gemini:
		return &geminiApp{reader: r}
	case capability.Cursor:
		return cursorApp{r}
	case capability.Copilot:
		return copilotApp{r}
	default:
		return desktopApp{r}
	}
}

// Scanner finds the providers' servers and skills. It starts nothing and writes
// nothing. It remembers digests and front matter, and is safe for concurrent use.
type Scanner struct {
	Machine Machine
	Hasher  *identity.Hasher

	matter matterCache
}

// NewScanner returns a scanner of m that remembers nothing yet.
func NewScanner(m Machine) *Scanner {
	s := &Scanner{Machine: m}
	s.Hasher = &identity.Hasher{Saw: func(path string, digest capability.Digest, content []byte) {
		if filepath.Base(path) == skillFile {
			s.matter.parse(content, digest)
		}
	}}
	return s
}

// Scan reads the user's and the machine's settings, and those in the given
// project folders.
func (s *Scanner) Scan(dirs ...string) Findings { return s.scan(dirs, false, nil) }

// ScanKnown is Scan that also reads every project folder that a provider knows.
func (s *Scanner) ScanKnown(dirs ...string) Findings { return s.scan(dirs, true, nil) }

// ScanFor is ScanKnown for some names, and hashes nothing else. The other servers come without a digest, the
// other skills are left out, and so may their problems be.
func (s *Scanner) ScanFor(focus Focus, dirs ...string) Findings { return s.scan(dirs, true, focus) }

func (s *Scanner) scan(dirs []string, follow bool, focus Focus) Findings {
	var f Findings
	disk := s.newDisk(scope{want: wantServers, focus: focus})
	if disk.hash = true; focus.hasKind(capability.Skill) {
		disk.want |= wantSkills
	}
	apps, users, known := make([]app, len(All)), make([]layer, len(All)), map[string][]capability.Provider{}
	for i, p := range All {
		install := disk.install(p)
		r := &reader{disk: disk, provider: p, present: install.Installed == capability.Yes || install.Settings != ""}
		apps[i] = newApp(r)
		users[i] = r.userLayer(apps[i])
		f.Installs = append(f.Installs, install)
		for _, dir := range sortedFolders(apps[i].folders()) {
			known[dir] = append(known[dir], p)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(known)) {
		if isDir(dir) {
			f.Folders = append(f.Folders, Folder{dir, known[dir]})
			if follow {
				dirs = append(slices.Clip(dirs), dir)
			}
		}
	}
	dirs = sortedFolders(dirs)
	for i, app := range apps {
		projects := map[string]layer{}
		if claude, ok := app.(*claudeApp); ok {
			for _, dir := range sortedFolders(claude.folders()) {
				projects[dir] = claude.local(dir)
			}
		}
		for _, dir := range dirs {
			projects[dir] = app.project(dir)
		}
		f.add(All[i], users[i], projects)
	}
	for i := range f.Servers {
		if focus.Has(capability.MCP, f.Servers[i].Name) {
			s.identify(&f.Servers[i])
		}
	}
	f.Skills = slices.DeleteFunc(f.Skills, func(s Skill) bool { return !focus.Has(capability.Skill, s.Name) })
	f.Problems, f.looked = disk.problems, slices.Sorted(maps.Keys(disk.looked))
	return f
}

func (s *Scanner) identify(server *Server) {
	site := server.Site(s.Machine)
	server.Digest, server.Programs = s.Hasher.Server(server.Config, site)
	if script := site.Adrift(server.Config); script != "" {
		server.Warnings = append(slices.Clip(server.Warnings),
			"The provider looks for "+script+" wherever the agent works, so each such file needs an approval of its own. Give its full path.")
	}
}

// add records one provider's entries: each in the state that it has where it
// applies, and for those that apply everywhere, the projects that differ.
func (f *Findings) add(p capability.Provider, user layer, projects map[string]layer) {
	everywhere := resolve(user)
	f.addDenies(p, "", user)
	for _, dir := range slices.Sorted(maps.Keys(projects)) {
		project := projects[dir]
		if project.empty() {
			continue
		}
		here := resolve(user, project)
		f.addDenies(p, dir, project)
		f.Servers = append(f.Servers, here.servers[len(user.servers):]...)
		f.Skills = append(f.Skills, here.skills[len(user.skills):]...)
		for i := range user.servers {
			if own, ok := differ(&everywhere.servers[i].Entry, &here.servers[i].Entry, dir); ok {
				here.servers[i].Entry = own
				f.Servers = append(f.Servers, here.servers[i])
			}
		}
		for i := range user.skills {
			if own, ok := differ(&everywhere.skills[i].Entry, &here.skills[i].Entry, dir); ok {
				here.skills[i].Entry = own
				f.Skills = append(f.Skills, here.skills[i])
			}
		}
	}
	f.Servers = append(f.Servers, everywhere.servers...)
	f.Skills = append(f.Skills, everywhere.skills...)
}

// differ notes on general that dir does not use it. If only dir does use it, as
// with a plugin switched on for one project, it returns the entry for dir.
func differ(general, here *Entry, dir string) (Entry, bool) {
	switch off, offHere := general.Unused(), here.Unused(); {
	case off == "" && offHere != "":
		general.Except = append(general.Except, Exception{dir, offHere, here.Off == ""})
	case off != "" && offHere == "":
		here.Project = dir
		return *here, true
	}
	return Entry{}, false
}

func (f *Findings) addDenies(p capability.Provider, dir string, l layer) {
	for _, deny := range l.denies {
		f.Denies = append(f.Denies, Deny{deny, p, dir})
	}
}

// sortedFolders returns the absolute paths among dirs, cleaned, once each.
func sortedFolders(dirs []string) []string {
	var clean []string
	for _, dir := range dirs {
		if filepath.IsAbs(dir) {
			clean = append(clean, filepath.Clean(dir))
		}
	}
	slices.SortFunc(clean, cmp.Compare)
	return slices.Compact(clean)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
