package station

import (
	"context"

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
