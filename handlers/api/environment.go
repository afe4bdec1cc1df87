package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/catalog"
	"interlock/internal/environment"
	"interlock/internal/station"
	"interlock/internal/vault"
)

// ListEnvironment returns the variables and secrets.
var ListEnvironment = Operation[None, []environment.Entry]{"/api/environment",
	func(_ context.Context, s *station.Station, actor account.Actor, _ None) ([]environment.Entry, error) {
		return s.Environment.List(actor)
	}}

// SetValue adds a variable or a secret, or replaces its value.
var SetValue = Operation[environment.Setting, None]{"/api/environment/set",
	func(ctx context.Context, s *station.Station, actor account.Actor, in environment.Setting) (None, error) {
		return None{}, s.Environment.Set(ctx, actor, in)
	}}

// RemoveValue deletes a variable or a secret.
var RemoveValue = Operation[environment.Ref, None]{"/api/environment/remove",
	func(ctx context.Context, s *station.Station, actor account.Actor, ref environment.Ref) (None, error) {
		return None{}, s.Environment.Remove(ctx, actor, ref)
	}}

// Grants names an entry and some recipients.
type Grants struct {
	environment.Ref
	Grants []environment.Grant `json:"grants"`
}

// GrantValue gives an entry to recipients.
var GrantValue = Operation[Grants, None]{"/api/environment/grant",
	func(ctx context.Context, s *station.Station, actor account.Actor, in Grants) (None, error) {
		return None{}, s.Environment.Grant(ctx, actor, in.Ref, in.Grants...)
	}}

// RevokeValue takes an entry from recipients.
var RevokeValue = Operation[Grants, None]{"/api/environment/revoke",
	func(ctx context.Context, s *station.Station, actor account.Actor, in Grants) (None, error) {
		return None{}, s.Environment.Revoke(ctx, actor, in.Ref, in.Grants...)
	}}

// ImportEnvironment takes in a .env file.
var ImportEnvironment = Operation[environment.Import, []environment.Imported]{"/api/environment/import",
	func(ctx context.Context, s *station.Station, actor account.Actor, in environment.Import) ([]environment.Imported, error) {
		return s.Environment.Import(ctx, actor, in)
	}}

// MoveSecrets moves the inline secrets of the server with that name to Environment.
var MoveSecrets = Operation[string, catalog.MovedSecrets]{"/api/environment/move",
	func(ctx context.Context, s *station.Station, actor account.Actor, server string) (catalog.MovedSecrets, error) {
		return s.Catalog.MoveSecrets(ctx, actor, server)
	}}

// SecretKey says where the secrets' key is.
var SecretKey = Operation[None, vault.KeyStatus]{"/api/environment/key",
	func(_ context.Context, s *station.Station, actor account.Actor, _ None) (vault.KeyStatus, error) {
		return s.Environment.Key(actor)
	}}

// UnlockSecrets looks for a lost or locked key again.
var UnlockSecrets = Operation[None, None]{"/api/environment/key/unlock",
	func(_ context.Context, s *station.Station, actor account.Actor, _ None) (None, error) {
		return None{}, s.Environment.Unlock(actor)
	}}

// NewSecretKey gives up on a lost key.
var NewSecretKey = Operation[None, None]{"/api/environment/key/new",
	func(ctx context.Context, s *station.Station, actor account.Actor, _ None) (None, error) {
		return None{}, s.Environment.NewKey(ctx, actor)
	}}

// MoveSecretKey puts the key in that place.
var MoveSecretKey = Operation[vault.Place, None]{"/api/environment/key/move",
	func(ctx context.Context, s *station.Station, actor account.Actor, to vault.Place) (None, error) {
		return None{}, s.Environment.MoveKey(ctx, actor, to)
	}}
