// Package account says who is acting and what they may do: users, roles,
// sessions and API tokens.
package account

import (
	"slices"

	"interlock/internal/fault"
)

// Role is a fixed set of permissions.
type Role string

// The roles that a user can have.
const (
	Admin    Role = "admin"
	Manager  Role = "manager"
	Reviewer Role = "reviewer"
)

// Roles lists the roles that a user can have.
var Roles = []Role{Admin, Manager, Reviewer}

// Agent is the role of whoever calls the endpoint. It has no permission: an
// operation that agents may use says so itself, and the area's switch decides.
const Agent Role = "agent"

// Title returns the role's name for people.
func (r Role) Title() string {
	switch r {
	case Admin:
		return "Admin"
	case Manager:
		return "Agent manager"
	case Reviewer:
		return "Reviewer"
	}
	return "Agent"
}

// Permission is something that a role may do, worded to follow "may".
type Permission string

// The permissions.
const (
	Read        Permission = "read the catalog, governance and events"
	ManageAgent Permission = "manage agents"
	Review      Permission = "inspect and approve capabilities"
	Administer  Permission = "administer this station"
)

// Actor is who performs an operation. The zero Actor may do nothing.
type Actor struct {
	ID      int64  // the user's; 0 for an agent and for Interlock itself
	Name    string // an agent's is the name that its client claims
	Role    Role
	Project string // the id of an agent's project, if it has one
}

// System is Interlock acting by itself, or for whoever holds the data folder.
var System = Actor{Name: "Interlock", Role: Admin}

// IsAgent reports whether the actor came through the endpoint.
func (a Actor) IsAgent() bool { return a.Role == Agent }

// Label is how the journal names the actor. An agent cannot pass for a user.
func (a Actor) Label() string {
	if a.IsAgent() {
		return "agent: " + a.Name
	}
	return a.Name
}

// Can reports whether the actor's role has the permission.
func (a Actor) Can(p Permission) bool {
	switch p {
	case Read:
		return slices.Contains(Roles, a.Role)
	case ManageAgent:
		return a.Role == Admin || a.Role == Manager
	case Review:
		return a.Role == Admin || a.Role == Reviewer
	case Administer:
		return a.Role == Admin
	}
	return false
}

// Need returns an error unless the actor's role has the permission.
func (a Actor) Need(p Permission) error {
	switch {
	case a.Can(p):
		return nil
	case a.Role == "":
		return fault.New(fault.Unauthenticated, "Sign in first.")
	}
	return fault.New(fault.Forbidden, "The %s role may not %s. Ask an admin.", a.Role.Title(), p)
}

// NeedOrAgent is Need for an operation that an area's tool offers too.
func (a Actor) NeedOrAgent(p Permission) error {
	if a.IsAgent() {
		return nil
	}
	return a.Need(p)
}
