package settings

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
)

// DefaultPort is where a new station's endpoint listens.
const DefaultPort = 7481

// AccessDisabled is why the port and the areas cannot be changed while access is off.
const AccessDisabled = "Agent access is disabled: enable it in Access first."

// Access is the Agent page's switches.
type Access struct {
	On    bool                `json:"on"`
	Port  int                 `json:"port"`
	Areas []capability.AreaID `json:"areas"` // those switched on, which stay so while access is off
}

func newAccess() Access {
	access := Access{Port: DefaultPort}
	for _, area := range capability.Areas {
		if area.OpenAtNew {
			access.Areas = append(access.Areas, area.ID)
		}
	}
	return access
}

// Has reports whether the area's own switch is on.
func (a Access) Has(area capability.AreaID) bool { return slices.Contains(a.Areas, area) }

// Opens reports whether agents can use the area now. The empty area is the guide's.
func (a Access) Opens(area capability.AreaID) bool { return a.On && (area == "" || a.Has(area)) }

// URL returns the endpoint's address.
func (a Access) URL() string { return fmt.Sprintf("http://127.0.0.1:%d/mcp", a.Port) }

// SetAccess turns the master switch. It returns once the endpoint is open or closed.
func (s *Settings) SetAccess(ctx context.Context, actor account.Actor, on bool) (Access, error) {
	return s.changeAccess(ctx, actor, "Agent access", func(a *Access) (string, error) {
		if a.On = on; on {
			return "Opened at " + a.URL(), nil
		}
		return "Closed", nil
	})
}

// OpenAt turns access on at the given port, for when the saved one is taken.
func (s *Settings) OpenAt(ctx context.Context, actor account.Actor, port int) (Access, error) {
	return s.changeAccess(ctx, actor, "Agent access", func(a *Access) (string, error) {
		a.On, a.Port = true, port
		return "Opened at " + a.URL(), CheckPort(port)
	})
}

// SetPort moves the open endpoint. If that fails, it stays where it was.
func (s *Settings) SetPort(ctx context.Context, actor account.Actor, port int) (Access, error) {
	return s.changeAccess(ctx, actor, "Local port", func(a *Access) (string, error) {
		if !a.On {
			return "", fault.New(fault.Conflict, AccessDisabled)
		}
		summary := fmt.Sprintf("Moved from %d to %d", a.Port, port)
		a.Port = port
		return summary, CheckPort(port)
	})
}

// CheckPort returns an error unless an endpoint can have that port.
func CheckPort(port int) error {
	if port < 1024 || port > 65535 {
		return fault.Field("port", "The port must be a whole number from 1024 to 65535.")
	}
	return nil
}

// SetAreas turns the switches of the given areas, all or none.
func (s *Settings) SetAreas(ctx context.Context, actor account.Actor, on bool, ids ...capability.AreaID) (Access, error) {
	return s.changeAccess(ctx, actor, "Allowed areas", func(a *Access) (string, error) {
		if err := checkAreas(ids); err != nil {
			return "", err
		}
		if !a.On {
			return "", fault.New(fault.Conflict, AccessDisabled)
		}
		var open []capability.AreaID
		var turned []string
		for _, area := range capability.Areas {
			isOn := a.Has(area.ID)
			if isOn != on && slices.Contains(ids, area.ID) {
				isOn, turned = on, append(turned, area.Title)
			}
			if isOn {
				open = append(open, area.ID)
			}
		}
		a.Areas = open
		if on {
			return "Opened " + strings.Join(turned, ", "), nil
		}
		return "Closed " + strings.Join(turned, ", "), nil
	})
}

func checkAreas(ids []capability.AreaID) error {
	for _, id := range ids {
		if _, ok := capability.FindArea(id); ok {
			continue
		}
		known := make([]string, len(capability.Areas))
		for i, area := range capability.Areas {
			known[i] = string(area.ID)
		}
		return fault.Field("area", "There is no area %q. The areas are: %s.", id, strings.Join(known, ", "))
	}
	return nil
}

func (s *Settings) changeAccess(ctx context.Context, actor account.Actor, name string, edit func(*Access) (string, error)) (Access, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return Access{}, err
	}
	view, err := s.Commit(ctx, actor, Change{
		Area: journal.AreaAgent, Name: name,
		Edit: func(c *Config) (string, error) { return edit(&c.Access) },
	})
	if err != nil {
		return Access{}, err
	}
	return view.Access, nil
}
