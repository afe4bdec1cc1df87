package provider

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

// ClaudeTrust is what Claude Code would have settled with a person before it worked in a
// folder. A headless run skips that question, and takes the folder's settings as they are.
type ClaudeTrust struct {
	Given bool
	// Needed, without trust, names a setting of the folder's that may run a command,
	// send the sign-in elsewhere or loosen the sandbox. It is empty if there is none.
	Needed string
}

// ClaudeTrust reads the person's answer for a folder from Claude Code's own files.
func (m Machine) ClaudeTrust(folder string) ClaudeTrust {
	state, _ := configfile.Read(m.ServersFile(capability.Claude)) // a broken one trusts nothing
	// A repository is not trusted for lying in a folder that is.
	covering, _ := workspace(realPath(folder))
	for _, project := range state.Get("projects").Items() {
		if slices.Contains(covering, filepath.Clean(project.Name())) && project.Get("hasTrustDialogAccepted").Is(true) {
			return ClaudeTrust{Given: true}
		}
	}
	var trust ClaudeTrust
	for _, file := range m.claudeProjectSettings(folder) {
		trust.Needed = cmp.Or(trust.Needed, activeSetting(file))
	}
	return trust
}

// claudeProjectSettings returns the files from which Claude Code may take a folder's settings.
func (m Machine) claudeProjectSettings(folder string) (files []string) {
	dirs, inRepository := workspace(realPath(folder))
	for i, dir := range dirs {
		if own := filepath.Join(dir, ".claude"); (i == 0 || inRepository) && own != realPath(m.UserDir(capability.Claude)) {
			files = append(files, filepath.Join(own, "settings.json"), filepath.Join(own, "settings.local.json"))
		}
	}
	return files
}

// activeSetting names the first setting in a file that is not known to be harmless.
func activeSetting(file string) string {
	settings, err := configfile.Read(file)
	if err != nil && !configfile.Absent(err) {
		return file + ", which Interlock cannot read"
	}
	for _, setting := range settings.Get().Items() {
		parts := []configfile.Node{setting}
		if setting.Name() == "permissions" {
			parts = setting.Items()
		}
		for _, part := range parts {
			if name := strings.Join(part.Path(), "."); !harmlessSetting(name) || grantsUntrusted(file, name, part) {
				return HookSwitch{File: file, Line: part.Line(), Setting: "`" + name + "`"}.String()
			}
		}
	}
	return ""
}

// grantsUntrusted reports whether Claude Code would follow a folder's allow rules without trust. It takes those
// of a local file that git does not track for the person's own, though they may have come in an archive.
func grantsUntrusted(file, name string, rules configfile.Node) bool {
	return name == "permissions.allow" && filepath.Base(file) == "settings.local.json" && len(rules.Items()) > 0
}

func harmlessSetting(name string) bool {
	switch name {
	case "$schema", "alwaysThinkingEnabled", "attribution", "companyAnnouncements", "disableAllHooks", "disabledMcpjsonServers", "effortLevel",
		"includeCoAuthoredBy", "includeGitInstructions", "language", "model", "outputStyle", "permissions.allow", "permissions.ask", "permissions.deny",
		"prefersReducedMotion", "respectGitignore", "showTurnDuration", "skillOverrides", "spinnerTipsEnabled", "spinnerVerbs":
		return true
	}
	return false
}

// SkillNeedsTrust returns why Claude Code may not use a skill in a folder that nobody has trusted, or "".
// It would run the hooks in the front matter of a project's skill, whose commands reach no hook of Interlock's.
func (l Lookup) SkillNeedsTrust(name string) string {
	const remedy = " If you trust the folder, run `claude` there once and say so."
	skills := slices.DeleteFunc(l.skillsNamed(name), func(s Skill) bool { return s.Name != name && s.NativeName() != name })
	if len(skills) == 0 { // it may be in any folder below
		return "Claude Code has not been told to trust this folder, and Interlock cannot find the skill to see whether it has hooks of its own." + remedy
	}
	for _, skill := range skills {
		if skill.Scope == ScopeProject && mayHaveHooks(skill.Source) {
			return "Claude Code has not been told to trust this folder, and the skill has hooks of its own, which would run outside Governance." + remedy
		}
	}
	return ""
}

// mayHaveHooks takes a skill's folder, or its only file.
func mayHaveHooks(source string) bool {
	if inside := filepath.Join(source, skillFile); exists(inside) {
		source = inside
	}
	raw, err := configfile.ReadBytes(source)
	if err != nil {
		return true
	}
	text := configfile.Text(raw)
	var fields map[string]yaml.Node
	head, closed := cutFrontMatter(text)
	if !closed || yaml.Unmarshal(head, &fields) != nil { // Claude Code is more lenient
		if closed {
			text = head
		}
		return bytes.HasPrefix(bytes.TrimSpace(text), []byte("---")) && (bytes.Contains(text, []byte("hooks")) || bytes.Contains(text, []byte(`\`)))
	}
	_, has := fields["hooks"]
	return has
}

// workspace returns a folder and those above it, up to the root of its repository if it
// is in one. For a worktree, the main checkout or the bare repository follows.
func workspace(folder string) (dirs []string, inRepository bool) {
	dirs = lineage(folder)
	root := slices.IndexFunc(dirs, func(dir string) bool { return exists(filepath.Join(dir, ".git")) })
	if root < 0 {
		return dirs, false
	}
	dirs = dirs[:root+1]
	// Any folder can claim to be a worktree, so the main checkout must name it in turn.
	link := filepath.Join(dirs[root], ".git")
	entry := pathIn(link)
	if common, is := strings.CutSuffix(filepath.Dir(entry), filepath.FromSlash("/worktrees")); is && pathIn(filepath.Join(entry, "gitdir")) == link {
		dirs = append(dirs, strings.TrimSuffix(common, filepath.FromSlash("/.git")))
	}
	return dirs, true
}

// pathIn returns where one of git's one-line files leads, or "".
func pathIn(file string) string {
	content, err := configfile.ReadBytes(file)
	if err != nil {
		return ""
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return realPath(path)
}
