package provider

import (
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
