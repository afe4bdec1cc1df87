package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/fleet"
	"interlock/internal/station"
)

// LinkStatus returns the state of the link.
var LinkStatus = Operation[None, fleet.Link]{"/api/link",
	func(_ context.Context, s *station.Station, actor account.Actor, _ None) (fleet.Link, error) {
		return s.Fleet.Link(), actor.Need(account.Read)
	}}

// OpenLink opens or moves the link.
var OpenLink = Operation[fleet.Options, fleet.Link]{"/api/link/on",
	func(ctx context.Context, s *station.Station, actor account.Actor, in fleet.Options) (fleet.Link, error) {
		return s.Fleet.TurnOn(ctx, actor, in)
	}}

// CloseLink closes the link.
var CloseLink = Operation[None, None]{"/api/link/off",
	func(ctx context.Context, s *station.Station, actor account.Actor, _ None) (None, error) {
		return None{}, s.Fleet.TurnOff(ctx, actor)
	}}

// ClusterConfig returns what an outside NATS cluster needs in its configuration.
var ClusterConfig = Operation[None, string]{"/api/link/config",
	func(ctx context.Context, s *station.Station, actor account.Actor, _ None) (string, error) {
		return s.Fleet.ClusterConfig(ctx, actor)
	}}

// RunNothing keeps agents off the station's own OS user, or lets them back.
var RunNothing = Operation[bool, None]{"/api/link/run-nothing",
	func(ctx context.Context, s *station.Station, actor account.Actor, nothing bool) (None, error) {
		return None{}, s.Fleet.SetRunsNothing(ctx, actor, nothing)
	}}

// ListHosts lists the station and its hosts.
var ListHosts = Operation[None, []fleet.Host]{"/api/hosts",
	func(_ context.Context, s *station.Station, actor account.Actor, _ None) ([]fleet.Host, error) {
		return s.Fleet.Hosts(), actor.Need(account.Read)
	}}

// InviteHost makes an invitation.
var InviteHost = Operation[None, fleet.Invitation]{"/api/hosts/invite",
	func(ctx context.Context, s *station.Station, actor account.Actor, _ None) (fleet.Invitation, error) {
		return s.Fleet.Invite(ctx, actor)
	}}

// RevokeHost revokes the host with that id or name, and says what is left to do.
var RevokeHost = Operation[string, string]{"/api/hosts/revoke",
	func(ctx context.Context, s *station.Station, actor account.Actor, host string) (string, error) {
		return s.RevokeHost(ctx, actor, host)
	}}

// resolveHost puts a host's id in the place of its name. No host stays so.
func resolveHost(s *station.Station, idOrName *string) error {
	if *idOrName == "" {
		return nil
	}
	host, err := s.Fleet.Host(*idOrName)
	*idOrName = host.ID
	return err
}
