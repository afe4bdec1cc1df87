package provider

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

// HookSwitch is something in a file that keeps hooks from running.
type HookSwitch struct {
	File    string
	Line    int
	Setting string
	Folder  string // of the project in which it does so; empty for everywhere
}

func (s HookSwitch) String() string {
	return s.Setting + " on line " + strconv.Itoa(s.Line) + " of " + s.File
}

// projectSwitchFiles lists, relative to a project's folder, the files that can switch a provider's hooks off.
func projectSwitchFiles(p capability.Provider) []string {
	switch p {
	case capability.Claude:
		return []string{".claude/settings.json", ".claude/settings.local.json"}
	case capability.Codex:
		return []string{".codex/config.toml"}
	case capability.Gemini:
		return []string{".gemini/settings.json"}
	default:
		return nil
	}
}

// switchFiles lists the user's and the machine's files that can switch a provider's hooks off.
func (m Machine) switchFiles(p capability.Provider) []string {
	system := m.SystemDir(p)
	switch p {
	case capability.Claude:
		return []string{m.HooksFile(p), filepath.Join(system, "managed-settings.json")}
	case capability.Codex:
		return []string{m.ServersFile(p), filepath.Join(system, "config.toml"), filepath.Join(system, "managed_config.toml"), filepath.Join(system, "requirements.toml")}
	case capability.Gemini:
		settings, _ := m.GeminiSystemFiles()
		return []string{m.HooksFile(p), settings}
	default:
		return nil
	}
}

// claudeDropIns is the folder whose files Claude Code lays over its managed settings.
const claudeDropIns = "managed-settings.d"

// dropIns lists the present files that add to a provider's managed settings.
func (m Machine) dropIns(p capability.Provider) []string {
	if p != capability.Claude {
		return nil
	}
	folder := filepath.Join(m.SystemDir(p), claudeDropIns)
	names, _ := fs.Glob(os.DirFS(folder), "[^.]*.json") // the pattern is sound
	for i, name := range names {
		names[i] = filepath.Join(folder, name)
	}
	return names
}

// isEnforced reports whether a file is an administrator's that no command line overrides.
func isEnforced(path string) bool {
	return slices.Contains([]string{"managed-settings.json", "managed_config.toml", "requirements.toml"}, filepath.Base(path)) ||
		filepath.Base(filepath.Dir(path)) == claudeDropIns
}

// HookSettings returns every file that holds Interlock's hooks or can switch them
// off: those with a fixed place, and those that any project may have, relative to its folder.
func (m Machine) HookSettings() (fixed, inProjects []string) {
	for _, p := range Hooked() {
		fixed = append(append(fixed, m.HooksFile(p)), m.switchFiles(p)...)
		inProjects = append(inProjects, projectSwitchFiles(p)...)
	}
	return append(slices.Compact(fixed), filepath.Join(m.SystemDir(capability.Claude), claudeDropIns)), inProjects
}

func (s *HookSetup) readSwitches(p capability.Provider, path, folder string) {
	file, _ := configfile.Read(path) // a file that cannot be read switches nothing
	switch p {
	case capability.Claude:
		s.switchedOff(file.Get("disableAllHooks"), true, folder)
		if isEnforced(path) {
			s.switchedOff(file.Get("allowManagedHooksOnly"), true, folder)
		}
	case capability.Codex:
		s.switchedOff(file.Get("features", "hooks"), false, folder)
		s.switchedOff(file.Get("features", "codex_hooks"), false, folder)
		if filepath.Base(path) == "requirements.toml" {
			s.switchedOff(file.Get("allow_managed_hooks_only"), true, folder)
		}
	default:
		s.switchedOff(file.Get("hooksConfig", "enabled"), false, folder)
		disabled := file.Get("hooksConfig", "disabled")
		if slices.ContainsFunc(disabled.Texts(), isOwnGeminiHook) {
			s.Off = append(s.Off, HookSwitch{path, disabled.Line(), "hooksConfig.disabled", folder})
		}
	}
}

func (s *HookSetup) switchedOff(setting configfile.Node, when bool, folder string) {
	if setting.Is(when) {
		s.Off = append(s.Off, HookSwitch{setting.File(), setting.Line(), strings.Join(setting.Path(), ".") + " = " + setting.Text(), folder})
	}
}

// isOwnGeminiHook reports whether an item of hooksConfig.disabled, a name or a command, is Interlock's hook.
func isOwnGeminiHook(name string) bool {
	return name == hookName || runsInterlock(name, capability.Gemini)
}
