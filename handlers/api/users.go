package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/station"
)

// ListUsers returns the users.
var ListUsers = Operation[None, []account.User]{"/api/users",
	func(ctx context.Context, s *station.Station, actor account.Actor, _ None) ([]account.User, error) {
		return s.Accounts.Users(ctx, actor)
	}}

// AddUser creates a user.
var AddUser = Operation[account.NewUser, None]{"/api/users/add",
	func(ctx context.Context, s *station.Station, actor account.Actor, user account.NewUser) (None, error) {
		return None{}, s.Accounts.AddUser(ctx, actor, user)
	}}

// SetRole gives the user of that name that role.
var SetRole = Operation[account.User, None]{"/api/users/role",
	func(ctx context.Context, s *station.Station, actor account.Actor, user account.User) (None, error) {
		return None{}, s.Accounts.SetRole(ctx, actor, user.Name, user.Role)
	}}

// RemoveUser deletes the user of that name.
var RemoveUser = Operation[string, None]{"/api/users/remove",
	func(ctx context.Context, s *station.Station, actor account.Actor, name string) (None, error) {
		return None{}, s.Accounts.RemoveUser(ctx, actor, name)
	}}

// NewToken returns a new API token of the caller's, with that label.
var NewToken = Operation[string, string]{"/api/tokens/add",
	func(ctx context.Context, s *station.Station, actor account.Actor, label string) (string, error) {
		return s.Accounts.NewToken(ctx, actor, label)
	}}
