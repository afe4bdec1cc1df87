package hook

import (
	"context"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/policy"
	"interlock/internal/provider"
)

var askEnforcement = fleet.HostRequest[struct{}, []Standing]{Name: "enforcement"}

// Link has the service answer the station. The process that serves calls it once.
func (s *Service) Link() {
	askEnforcement.Handle(s.Fleet, func(ctx context.Context, _ struct{}) ([]Standing, error) {
		return s.Enforcement(ctx, account.System, "")
	})
}

// EnforcementOn asks the host with that id for its own Enforcement. Nothing is kept of the answer, so none outlasts the link.
func (s *Service) EnforcementOn(ctx context.Context, actor account.Actor, host string) ([]Standing, error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	if host == s.Journal.Host() {
		return s.Enforcement(ctx, actor, "")
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	standings, err := askEnforcement.Call(ctx, s.Fleet, host, struct{}{})
	if err != nil {
		return nil, err
	}
	if len(standings) > len(provider.All) || slices.ContainsFunc(standings, func(st Standing) bool { return len(st.Categories) != len(policy.Categories) }) {
		return nil, fault.New(fault.Unavailable, "The answer of %s cannot be read. Update Interlock there.", s.Fleet.Name(host))
	}
	for i := range standings { // its events have other numbers here
		st := &standings[i]
		st.Host, st.Event = s.Fleet.Name(host), 0
		for j := range st.Categories {
			st.Categories[j].Event = 0
		}
	}
	return standings, nil
}

// Weakest returns the finding of a category that calls get past, if there is one, and otherwise the provider's.
func (st Standing) Weakest() Finding {
	if i := slices.IndexFunc(st.Categories, func(f Finding) bool { return f.State == ObservedOnly }); i >= 0 {
		return st.Categories[i]
	}
	return st.Finding
}
