package areas

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/fleet"
)

// farCall is a call of a tool on a joined host, which has passed that host's gate.
type farCall struct {
	Tool      string         `json:"tool"`
	Client    string         `json:"client,omitzero"`
	Project   string         `json:"project,omitzero"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
}

var toolAtStation = fleet.StationRequest[farCall, string]{Name: "areas.tool"}

// keptAtStation reports whether the tool works on what only the station has, and only people there see.
func (t tool) keptAtStation() bool {
	return t.Area == capability.AreaTasks || t.Area == capability.AreaEnvironment || t.Area == capability.AreaBroker ||
		t.Name == proposeTool // a host may propose a rule, but puts none in force for the others
}

// Link has the station run those tools for its hosts.
func (s *Service) Link() { toolAtStation.Handle(s.Fleet, s.runFor) }

func (s *Service) runFor(ctx context.Context, host string, call farCall) (string, error) {
	const maxClient = 64
	view := s.Settings.View()
	t, ok := s.find(call.Tool)
	if !ok || !t.keptAtStation() || !view.Access.Opens(t.Area) {
		return "", fault.New(fault.Forbidden, "The station does not offer the tool %.64q.", call.Tool)
	}
	if err := view.CheckSpeaksFor(host, call.Project); err != nil {
		return "", err
	}
	name := strings.TrimSuffix(s.Fleet.Name(host)+": "+clip.Bytes(call.Client, maxClient), ": ")
	text, err := t.run(ctx, caller{Actor: account.Actor{Name: name, Role: account.Agent, Project: call.Project}, host: host}, call.Arguments)
	return s.Vault.RedactWithheld(text), err
}

// run runs an admitted tool where its data is.
func (s *Service) run(ctx context.Context, t tool, c caller, arguments jsontext.Value) (string, error) {
	if t.keptAtStation() && s.Fleet != nil && s.Fleet.Joined() {
		return toolAtStation.Call(ctx, s.Fleet, farCall{t.Name, c.Name, c.Project, arguments})
	}
	return t.run(ctx, c, arguments)
}
