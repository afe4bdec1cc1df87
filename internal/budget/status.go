package budget

import (
	"context"
	"slices"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/settings"
	"interlock/store/db"
)

// Status is a budget as it stands in its present period. Dollars are in millionths.
type Status struct {
	settings.Budget
	Description string `json:"description"`
	Tally
	Left      int64     `json:"left"`
	Unknown   int64     `json:"unknown"`          // the part of Reserved that waits for a late result or a person
	Unknowns  int64     `json:"unknown_outcomes"` // how many actions that is
	Resets    time.Time `json:"resets,omitzero"`
	Routes    []Route   `json:"routes"`
	TaskTitle string    `json:"task_title,omitzero"`
	Remark    string    `json:"remark,omitzero"` // why it may be limiting nothing
}

// InFlight is the part of Reserved whose outcome is still awaited.
func (s Status) InFlight() int64 { return s.Reserved - s.Unknown }

// Detail is a budget with the newest of its unknown outcomes.
type Detail struct {
	Status
	Outcomes []Unknown `json:"outcomes"`
}

// List returns the budgets by name. An agent gets those that hold in its project, or
// on the bare URL those of the station.
func (s *Service) List(ctx context.Context, actor account.Actor) ([]Status, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return nil, err
	}
	view, list := s.config.Settings.View(), []Status{}
	if len(view.Budgets) == 0 {
		return list, nil
	}
	if view.Adopted {
		return s.config.Station.List(ctx, actor.Project)
	}
	s.flush(ctx)
	for i := range view.Budgets {
		if b := &view.Budgets[i]; sees(view, actor, b) {
			status, err := s.status(ctx, view, b)
			if err != nil {
				return nil, err
			}
			list = append(list, status)
		}
	}
	slices.SortFunc(list, func(a, b Status) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return list, nil
}

func sees(view *settings.View, actor account.Actor, b *settings.Budget) bool {
	return !actor.IsAgent() || b.Project == "" || view.Within(actor.Project, b.Project)
}

// Get returns the budget with that id or name.
func (s *Service) Get(ctx context.Context, actor account.Actor, budget string) (detail Detail, err error) {
	b, err := s.current(ctx, actor, account.Read, budget)
	if err != nil {
		return Detail{}, err
	}
	if detail.Status, err = s.status(ctx, s.config.Settings.View(), b); err != nil {
		return Detail{}, err
	}
	detail.Outcomes, err = s.unknowns(ctx, b)
	return detail, err
}

// current finds a budget, and brings the tallies up to date.
func (s *Service) current(ctx context.Context, actor account.Actor, need account.Permission, budget string) (*settings.Budget, error) {
	if err := actor.Need(need); err != nil {
		return nil, err
	}
	s.flush(ctx)
	return find(&s.config.Settings.View().Config, budget)
}

func find(c *settings.Config, idOrName string) (*settings.Budget, error) {
	for i := range c.Budgets {
		if c.Budgets[i].ID == idOrName {
			return &c.Budgets[i], nil
		}
	}
	if b := named(c, tidy(idOrName)); b != nil {
		return b, nil
	}
	return nil, fault.New(fault.NotFound, "There is no budget %.64q. `interlock budget list` shows those that there are.", idOrName)
}

func named(c *settings.Config, name string) *settings.Budget {
	if i := slices.IndexFunc(c.Budgets, func(b settings.Budget) bool { return strings.EqualFold(b.Name, name) }); i >= 0 {
		return &c.Budgets[i]
	}
	return nil
}

func (s *Service) status(ctx context.Context, view *settings.View, b *settings.Budget) (Status, error) {
	now := s.now()
	status := Status{Budget: *b, Description: b.Describe(&view.Config), Resets: b.Period.End(now), Routes: routesOf(&view.Config, b)}
	var err error
	if status.Tally, err = tallyOf(ctx, s.config.Store.Read, period{b.ID, ends(b, now)}); err != nil {
		return Status{}, err
	}
	unknown, err := s.config.Store.Read.SumOfUnknownHolds(ctx, db.SumOfUnknownHoldsParams{Budget: b.ID, Ends: ends(b, now), Started: s.started.UnixMicro()})
	if err != nil {
		return Status{}, err
	}
	status.Left, status.Unknown, status.Unknowns = status.left(b.Limit), min(unknown.Amount, status.Reserved), unknown.Holds
	if len(status.RoutesWith(Strict)) == 0 {
		status.Remark = "No model route is set up, so this budget only observes. Add one on the Broker page."
	}
	return status, s.identify(ctx, &status)
}

// identify gives the status its Task's title, and says if what it names is not there.
func (s *Service) identify(ctx context.Context, status *Status) (err error) {
	if status.Task != "" {
		if status.TaskTitle, err = s.config.Names.Task(ctx, status.Task); fault.Is(err, fault.NotFound) {
			status.Remark = "Its Task is gone."
		} else if err != nil {
			return err
		}
	}
	if status.Kind == "" || status.Kind == capability.Shell || status.Used() > 0 {
		return nil
	}
	_, known, err := s.config.Names.Capability(ctx, status.Kind, status.Capability)
	if !known {
		status.Remark = "This station has no " + settings.CapabilityNoun(status.Kind) + " named " + status.Capability + " now. The budget holds for one that is added."
	}
	return err
}
