package provider

import (
	"net/url"
	"path/filepath"
	"slices"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

// Connection is what connecting puts into a provider's user settings.
type Connection struct {
	HookCommand
	Endpoint    string // the endpoint's URL; empty leaves the provider's servers as they are
	PythonCache bool   // send Python's caches elsewhere, since one in a skill's folder changes its digest
	Trust       bool   // mark the hooks as reviewed in Codex
}

// Changes is what connecting or disconnecting would do.
type Changes struct {
	Plans []configfile.Plan // none of them empty
	Notes []string          // what the person should know
}

// editor gathers edits to several files, any of which may be named twice. It keeps the first error.
type editor struct {
	files []*configfile.Edit
	notes []string
	err   error
}

func (e *editor) edit(path string, change func(*configfile.Edit) error) {
	if e.err != nil {
		return
	}
	i := slices.IndexFunc(e.files, func(file *configfile.Edit) bool { return file.Document().Path == path })
	if i < 0 {
		var file *configfile.Edit
		if file, e.err = configfile.Open(path); e.err != nil {
			return
		}
		i, e.files = len(e.files), append(e.files, file)
	}
	e.err = change(e.files[i])
}

func (e *editor) changes() (Changes, error) {
	changes := Changes{Notes: e.notes}
	for _, file := range e.files {
		if plan := file.Plan(); !plan.Empty() {
			changes.Plans = append(changes.Plans, plan)
		}
	}
	return changes, e.err
}

// PlanConnect returns the changes that connect a provider. It writes nothing.
func (m Machine) PlanConnect(c Connection) (Changes, error) {
	var e editor
	p := c.Provider
	e.edit(m.HooksFile(p), func(file *configfile.Edit) error { return m.installHooks(file, p, m.HookLine(c.HookCommand)) })
	if c.Endpoint != "" {
		e.edit(m.ServersFile(p), func(file *configfile.Edit) error { return e.addEndpoint(file, p, endpointPath(p), c.Endpoint) })
	}
	if c.PythonCache {
		m.movePythonCache(&e, p)
	}
	if c.Trust && p == capability.Codex {
		e.edit(m.ServersFile(p), func(config *configfile.Edit) error { return trustHooks(config, e.files[0].Document()) })
	}
	return e.changes()
}

// PlanDisconnect returns the changes that take out what PlanConnect put in. Where
// nothing else has changed a file since, they give back its original bytes.
func (m Machine) PlanDisconnect(p capability.Provider) (Changes, error) {
	e := m.unhook(p)
	e.edit(m.ServersFile(p), func(file *configfile.Edit) error {
		if entry := file.Get(endpointPath(p)...); localEndpoint(entry.Get("url").Text()) {
			return file.Retract(entry.Path()...)
		}
		return nil
	})
	return e.changes()
}

// PlanUnhook is PlanDisconnect, but leaves the endpoint's entry.
func (m Machine) PlanUnhook(p capability.Provider) (Changes, error) { return m.unhook(p).changes() }

func (m Machine) unhook(p capability.Provider) *editor {
	var e editor
	var trusted []string
	e.edit(m.HooksFile(p), func(file *configfile.Edit) error {
		if p == capability.Codex {
			for _, hook := range codexHooks(file.Document()) {
				trusted = append(trusted, hook.key)
			}
		}
		return removeHooks(file, p)
	})
	if path, setting := m.environmentSetting(p); path != "" {
		e.edit(path, func(file *configfile.Edit) error { return restorePythonCache(file, p, setting) })
	}
	e.edit(m.ServersFile(p), func(file *configfile.Edit) error {
		for _, key := range trusted {
			if err := file.Retract("hooks", "state", key); err != nil {
				return err
			}
		}
		return nil
	})
	return &e
}

func endpointPath(p capability.Provider) []string {
	if p == capability.Codex {
		return []string{"mcp_servers", hookName}
	}
	return []string{"mcpServers", hookName}
}

// localEndpoint reports whether a URL has the shape of the endpoint's, on whatever port.
func localEndpoint(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Path == "/mcp" && slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, u.Hostname())
}

func (e *editor) addEndpoint(file *configfile.Edit, p capability.Provider, key []string, address string) error {
	switch present := file.Get(key...); {
	case present.Get("url").Text() == address:
		return nil
	case present.Exists() && !localEndpoint(present.Get("url").Text()):
		e.notes = append(e.notes, present.File()+` has a server called "interlock" that is not this endpoint's address, so it is left as it is.`)
		return nil
	case present.Exists() && p != capability.Codex:
		return file.Set(address, append(present.Path(), "url")...)
	}
	entry := struct {
		Type string `json:"type,omitzero" toml:"-"`
		URL  string `json:"url" toml:"url"`
	}{URL: address}
	if p != capability.Codex && p != capability.Cursor {
		entry.Type = "http"
	}
	return file.Set(entry, key...)
}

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
