package provider

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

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
			switch name := strings.Join(part.Path(), "."); name {
			case "$schema", "alwaysThinkingEnabled", "attribution", "companyAnnouncements", "disableAllHooks", "disabledMcpjsonServers", "effortLevel",
				"includeCoAuthoredBy", "includeGitInstructions", "language", "model", "outputStyle", "permissions.allow", "permissions.ask", "permissions.deny",
				"prefersReducedMotion", "respectGitignore", "showTurnDuration", "skillOverrides", "spinnerTipsEnabled", "spinnerVerbs":
			default:
				return HookSwitch{File: file, Line: part.Line(), Setting: "`" + name + "`"}.String()
			}
		}
	}
	return ""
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
