package provider

import (
	"path/filepath"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

const (
	pythonCacheVariable = "PYTHONPYCACHEPREFIX"
	pythonCacheFolder   = "interlock-python"
)

// SetsEnvironment reports whether a provider's settings can give its commands a variable.
func SetsEnvironment(p capability.Provider) bool {
	return p == capability.Claude || p == capability.Codex
}

// environmentSetting returns the file and the place in it of the variables of a provider's commands, if it has one.
func (m Machine) environmentSetting(p capability.Provider) (file string, setting []string) {
	switch {
	case !SetsEnvironment(p):
		return "", nil
	case p == capability.Codex:
		return m.ServersFile(p), []string{"shell_environment_policy", "set"}
	}
	return m.HooksFile(p), []string{"env"}
}

func (m Machine) movePythonCache(e *editor, p capability.Provider) {
	folder := m.home(".cache", pythonCacheFolder)
	byHand := "To keep Python's caches out of skill folders, set " + pythonCacheVariable + "=" + folder
	path, setting := m.environmentSetting(p)
	if path == "" {
		e.notes = append(e.notes, byHand+" where you start "+p.Title()+".")
		return
	}
	e.edit(path, func(file *configfile.Edit) error {
		switch variables := file.Get(setting...); {
		case variables.Get(pythonCacheVariable).Exists():
			return nil
		case p != capability.Codex:
			return file.Set(folder, append(setting, pythonCacheVariable)...)
		case variables.Exists(): // TOML is edited a table at a time, and this one is the user's
			e.notes = append(e.notes, byHand+" under shell_environment_policy.set in "+path+".")
			return nil
		}
		return file.Set(map[string]string{pythonCacheVariable: folder}, setting...)
	})
}

func restorePythonCache(file *configfile.Edit, p capability.Provider, setting []string) error {
	variables := file.Get(setting...)
	switch {
	case filepath.Base(variables.Get(pythonCacheVariable).Text()) != pythonCacheFolder:
		return nil
	case p != capability.Codex:
		return file.Retract(append(setting, pythonCacheVariable)...)
	case len(variables.Items()) == 1:
		return file.Retract(setting...)
	}
	return nil
}
