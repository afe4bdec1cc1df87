package station

import (
	"context"
	"strings"

	"interlock/internal/account"
	"interlock/internal/environment"
	"interlock/internal/task"
)

// linkWork carries Tasks, the broker, the environment and their tools between a station and its hosts.
func (s *Station) linkWork() {
	task.Link(s.Fleet, s.Tasks, s.Runner, s.Environment.Link(s.Fleet))
	s.Broker.Link(s.Fleet, s.Tasks.RunOn)
	s.Areas.Link()
}

// Leave is [fleet.Fleet.Leave], after which this computer has none of the station's variables and secrets.
func (s *Station) Leave(ctx context.Context) (told bool, err error) {
	if s.Fleet.Joined() { // first: if leaving fails, the station sends them again
		if err := s.Environment.Keep(ctx, environment.Parcel{}); err != nil {
			return false, err
		}
	}
	return s.Fleet.Leave(ctx)
}

// RevokeHost is [fleet.Fleet.Revoke]. It returns a sentence that names the secrets which the host has had.
func (s *Station) RevokeHost(ctx context.Context, actor account.Actor, idOrName string) (string, error) {
	host, _ := s.Fleet.Host(idOrName) // revoking says if there is none
	secrets := s.Environment.SecretsOn(s.Fleet, host.ID)
	if err := s.Fleet.Revoke(ctx, actor, idOrName); err != nil {
		return "", err
	}
	if len(secrets) == 0 {
		return "Revoked " + host.Name + ".", nil
	}
	return "Revoked " + host.Name + ". If you no longer trust it, replace the secrets that it was given: " + strings.Join(secrets, ", ") + ".", nil
}
