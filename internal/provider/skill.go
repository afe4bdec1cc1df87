package provider

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"interlock/internal/capability"
	"interlock/internal/configfile"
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
		if r.provider == capability.Claude { // it calls a skill by its folder, whatever the front matter says
			s.Name = strings.TrimSuffix(filepath.Base(s.Source), ".md")
		}
	}
	return skills
}

// reading is what one path in a folder of skills turned out to be.
type reading struct {
	path  string
	skill Skill
	err   error
}

// level reads what is directly in a folder, once for all the providers that share it.
func (d *disk) level(dir string) []reading {
	level, read := d.levels[dir]
	if !read {
		children := d.list(dir, "")
		level = make([]reading, len(children))
		inParallel(len(children), func(i int) {
			level[i].path = children[i]
			level[i].skill, level[i].err = d.readSkill(children[i], children[i]+string(filepath.Separator)+skillFile)
		})
		d.levels[dir] = level
	}
	return level
}

func (d *disk) findSkills(dir string, depth int, visited map[string]bool) []Skill {
	level := d.level(dir)
	if len(level) == 0 {
		return nil
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		if visited[target] {
			d.report(dir, &configfile.Error{Path: dir, Message: "is a link to a folder that was already searched, which makes a loop"})
			return nil
		}
		visited[target] = true
	}
	skills := make([]Skill, 0, len(level))
	var below []Skill
	for i := range level {
		child := &level[i]
		if d.report(child.path, child.err); child.skill.Source != "" {
			skills = append(skills, child.skill)
		}
		if !configfile.Absent(child.err) {
			continue
		}
		d.looked[child.path] = true
		if depth > 1 && filepath.Base(child.path) != "node_modules" {
			below = append(below, d.findSkills(child.path, depth-1, visited)...)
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
		if strings.HasSuffix(child, ".md") {
			skills = append(skills, r.oneSkill(at, child, child)...)
		} else {
			skills = append(skills, r.commands(at, depth-1, child)...)
		}
	}
	return skills
}

// oneSkill returns the skill at source, if there is one.
func (r *reader) oneSkill(at Entry, source, file string) []Skill {
	skill, err := r.readSkill(source, file)
	if r.report(source, err); skill.Source == "" {
		return nil
	}
	return r.place(at, []Skill{skill})
}

// readSkill reads the skill at source, whose instructions are in file. It may run
// beside other calls. A skill that has no digest comes with the error that says why.
func (d *disk) readSkill(source, file string) (Skill, error) {
	if _, err := os.Stat(file); err != nil {
		return Skill{}, err
	}
	s := Skill{Entry: Entry{Kind: capability.Skill, Source: source}}
	var problem error
	if d.hash {
		problem = d.identifySkill(&s)
	}
	var digest capability.Digest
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
