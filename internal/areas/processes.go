package areas

import (
	"context"

	"interlock/internal/capability"
	"interlock/internal/relay"
)

func (s *Service) processTools() []tool {
	type order struct {
		Server string      `json:"server"`
		Action relay.Order `json:"action" enum:"start,stop,restart"`
	}
	return []tool{
		define(capability.AreaProcesses, "process_list", "List the approved servers with the state of each one's process.",
			func(_ context.Context, c caller, _ struct{}) ([]relay.Process, error) { return s.Processes(c.Actor) }),
		define(capability.AreaProcesses, "process_control", "Start, stop or restart an approved server. A stopped one starts again at its next use.",
			func(ctx context.Context, c caller, in order) (relay.Process, error) {
				return s.Control(ctx, c.Actor, in.Server, in.Action)
			}),
	}
}
