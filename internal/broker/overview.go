package broker

import (
	"cmp"
	"context"
	"slices"

	"interlock/internal/account"
	"interlock/internal/environment"
	"interlock/internal/journal"
	"interlock/internal/settings"
)

// Overview is all that the broker has, as people see it.
type Overview struct {
	Separation Separation       `json:"separation"`
	Operations []Status         `json:"operations"`
	Routes     []RouteStatus    `json:"routes"`
	Prices     []settings.Price `json:"prices"`   // in millionths of a dollar for a million tokens
	Unpriced   []string         `json:"unpriced"` // the models of the latest requests that have no price
}

// Overview returns the overview.
func (s *Service) Overview(ctx context.Context, actor account.Actor) (o Overview, err error) {
	if o.Separation, err = s.Separation(ctx, actor); err != nil {
		return o, err
	}
	if o.Operations, err = s.Operations(actor); err != nil {
		return o, err
	}
	o.Routes, o.Prices = s.routes(), s.Settings.View().Broker.Prices
	latest, err := s.Journal.Query(ctx, journal.Filter{Kind: journal.KindCall, Route: journal.RouteModel})
	for _, request := range latest.Entries {
		if _, priced := priceOf(o.Prices, request.Name); !priced && isModelName(request.Name) && !slices.Contains(o.Unpriced, request.Name) {
			o.Unpriced = append(o.Unpriced, request.Name)
		}
	}
	return o, err
}

// Secrets lists the use-only secrets, by name.
func (s *Service) Secrets(actor account.Actor) ([]environment.Entry, error) {
	entries, err := s.Environment.List(actor)
	entries = slices.DeleteFunc(entries, func(e environment.Entry) bool { return e.Kind != environment.UseOnly })
	slices.SortStableFunc(entries, func(a, b environment.Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries, err
}
