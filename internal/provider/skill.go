package provider

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"interlock/internal/capability"
	"interlock/internal/configfile"
	"interlock/internal/identity"
)

const skillFile = "SKILL.md"

// How many levels of folders a provider searches for skills.
const (
	flat   = 1
	nested = 6
)

// skills returns the skills in a folder, as entries of this provider.
func (r *reader) skills(at Entry, depth int, path ...string) []Skill {
	dir := filepath.Join(path...)
	if r.want&wantSkills == 0 || !r.fresh(dir) {
		return nil
	}
	return r.place(at, r.findSkills(dir, depth, map[string]bool{}))
}

// sharedSkills is skills for a folder that is chiefly another provider's.
func (r *reader) sharedSkills(at Entry, depth int, path ...string) []Skill {
	if !r.present {
		return nil
	}
	return r.skills(at, depth, path...)
}

func (r *reader) place(at Entry, skills []Skill) []Skill {
	for i := range skills {
		s := &skills[i]
		s.Provider, s.Scope, s.Project, s.Plugin, s.rank = at.Provider, at.Scope, at.Project, at.Plugin, at.rank
		s.Version = cmp.Or(s.Version, at.Version)
		if namesByFolder(r.provider) {
			s.Name = folderName(s.Source)
		}
	}
	return skills
}

// namesByFolder reports whether a provider calls a skill by its folder, whatever the front matter says.
func namesByFolder(p capability.Provider) bool { return p == capability.Claude }

func folderName(source string) string { return strings.TrimSuffix(filepath.Base(source), ".md") }

// reading is what one path in a folder of skills turned out to be.
type reading struct {
	path  string
	keep  bool   // whatever its front matter calls it
	skill *Skill // nil if it is none, or out of focus
	err   error
}

// levelKey names a reading of what is directly in a folder.
type levelKey struct {
	dir      string
	byFolder bool // a folder's name says whether it is in focus, so the others are not touched
}

// level reads what is directly in a folder, once for all the providers that share it.
func (d *disk) level(key levelKey) []reading {
	level, read := d.levels[key]
	if read {
		return level
	}
	for _, entry := range d.entries(key.dir) {
		bare, suffixed := strings.CutSuffix(entry.Name, ".md") // see folderName
		keep := d.focus.Has(capability.Skill, entry.Name) || suffixed && d.focus.Has(capability.Skill, bare) || d.linked && !entry.Folder
		if !hidden(entry) && (keep || !key.byFolder) {
			level = append(level, reading{path: within(key.dir, entry.Name), keep: keep})
		}
	}
	if len(level) > 0 {
		d.Hasher.RecallIn(key.dir, func(recall identity.Recall) {
			inParallel(len(level), func(i int) {
				child := &level[i]
				child.skill, child.err = d.readSkill(recall, child.path, within(child.path, skillFile), child.keep)
			})
		})
	}
	d.levels[key] = level
	return level
}

func (r *reader) findSkills(dir string, depth int, visited map[string]bool) []Skill {
	level := r.level(levelKey{dir, r.hasty || r.focus != nil && depth == flat && (r.linked || namesByFolder(r.provider))})
	if len(level) == 0 {
		return nil
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		if visited[target] {
			r.report(dir, &configfile.Error{Path: dir, Message: "is a link to a folder that was already searched, which makes a loop"})
			return nil
		}
		visited[target] = true
	}
	var skills, below []Skill
	if r.focus == nil {
		skills = make([]Skill, 0, len(level))
	}
	for i := range level {
		child := &level[i]
		if r.report(child.path, child.err); child.skill != nil {
			skills = append(skills, *child.skill)
		}
		if !configfile.Absent(child.err) {
			continue
		}
		r.looked[child.path] = true
		if depth > 1 && filepath.Base(child.path) != "node_modules" {
			below = append(below, r.findSkills(child.path, depth-1, visited)...)
		}
	}
	return append(skills, below...)
}

// commands returns Claude Code's single-file skills in a folder and those below it.
func (r *reader) commands(at Entry, depth int, path ...string) []Skill {
	dir := filepath.Join(path...)
	if r.want&wantSkills == 0 || depth == 0 || !r.fresh(dir) {
		return nil
	}
	var skills []Skill
	for _, child := range r.list(dir, "") {
		if !strings.HasSuffix(child, ".md") {
			skills = append(skills, r.commands(at, depth-1, child)...)
		} else if r.focus.Has(capability.Skill, folderName(child)) {
			skills = append(skills, r.oneSkill(at, child, child)...)
		}
	}
	return skills
}

// oneSkill returns the skill at source, if there is one.
func (r *reader) oneSkill(at Entry, source, file string) []Skill {
	skill, err := r.readSkill(r.Hasher.Recall, source, file, true)
	if r.report(source, err); skill == nil {
		return nil
	}
	return r.place(at, []Skill{*skill})
}

// readSkill reads the skill at source, whose instructions are in file. Unless it is to be kept anyway, one whose front
// matter puts it out of focus is nil. It may run beside other calls. A skill that has no digest comes with the error that says why.
func (d *disk) readSkill(recall identity.Recall, source, file string, keep bool) (*Skill, error) {
	digest, err := recall(file)
	if err != nil || !keep && !d.focus.Has(capability.Skill, d.matter.read(file, digest).name) {
		return nil, err
	}
	s := &Skill{Entry: Entry{Kind: capability.Skill, Source: source}}
	var problem error
	if d.hash {
		problem = d.identifySkill(s)
	}
	if i := slices.IndexFunc(s.Bundle.Files, func(f capability.File) bool { return f.Path == skillFile || source == file }); i >= 0 {
		digest = s.Bundle.Files[i].Digest
	}
	matter := d.matter.read(file, digest)
	s.Name, s.Description, s.Version, s.Metadata = cmp.Or(matter.name, filepath.Base(source)), matter.description, matter.version, matter.rest
	if matter.warning != "" && (source != file || matter.warning != noFrontMatter) {
		s.Warnings = append(s.Warnings, matter.warning)
		if problem == nil {
			problem = &configfile.Error{Path: file, Message: matter.warning}
		}
	}
	return s, problem
}

func (s *Scanner) identifySkill(skill *Skill) error {
	var err error
	skill.Bundle, err = s.Hasher.Bundle(skill.Source)
	if skill.Digest = skill.Bundle.Digest; err == nil {
		return nil
	}
	message := "has no digest: " + err.Error()
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		message = "has no digest: " + configfile.Unreadable(path.Path, err).Error()
	}
	skill.Warnings = append(slices.Clip(skill.Warnings), "It "+message)
	return &configfile.Error{Path: skill.Source, Message: message}
}

func inParallel(n int, do func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}
