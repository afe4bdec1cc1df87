package settings

import "interlock/internal/fault"

// CheckSpeaksFor returns an error unless a joined host may act in the project with that id, which
// takes a folder there that a person has given it. No project at all is open to every host.
func (v *View) CheckSpeaksFor(host, id string) error {
	if id == "" {
		return nil
	}
	project, err := v.Project(id)
	if err != nil || project.ID != id || project.Folders[host] == "" {
		return fault.New(fault.Forbidden, "The project has no folder on this host, so the station takes no request for it from here. A person can give it one on the project's page.")
	}
	return nil
}
