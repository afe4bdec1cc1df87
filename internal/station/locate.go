package station

import (
	"context"
	"errors"

	"interlock/internal/fault"
	"interlock/internal/settings"
	"interlock/internal/vault"
	"interlock/store"
)

// TokenVariable holds the API token of a person's commands.
const TokenVariable = "INTERLOCK_TOKEN"

// EndpointURL returns the open endpoint's address for the named project or, with
// no name, for the one that holds dir, if any does. It may hold the project's key.
func EndpointURL(ctx context.Context, data, project, dir string) (address string, err error) {
	if _, err := Address(data); err != nil {
		return "", err
	}
	opened, err := store.OpenExisting(ctx, data)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	keys, err := vault.Open(data)
	if err != nil {
		return "", err
	}
	view, err := settings.Read(ctx, opened, keys)
	if err != nil {
		return "", err
	}
	if !view.Access.On {
		return "", fault.New(fault.Forbidden, "Agent access is off. A person can switch it on on Interlock's Agent page.")
	}
	selected := view.ProjectAt(dir)
	if project != "" {
		if selected, err = view.Project(project); err != nil {
			return "", err
		}
	}
	if selected == nil {
		return view.Access.URL(), nil
	}
	return view.ProjectURL(selected.ID), nil
}
