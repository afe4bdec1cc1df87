package broker

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/amount"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/settings"
)

// DefaultMaxOutput is the longest reply under a budget, unless the route says otherwise.
const DefaultMaxOutput = 32_000

// minOutput keeps a route from cutting every reply short.
const minOutput = 1000

// RouteDraft is a model route as a person writes it. Only the API and the secret are needed.
type RouteDraft struct {
	API       settings.ModelAPI `json:"api"`
	Secret    string            `json:"secret"`
	URL       string            `json:"url"`
	MaxOutput string            `json:"max_output"`
}

// RouteStatus is how one API's route stands.
type RouteStatus struct {
	settings.ModelRoute
	Provider capability.Provider `json:"provider"` // whose Tasks take it
	On       bool                `json:"on"`
	Problem  string              `json:"problem,omitzero"`
}

// routes returns the route of each API. One that is off has the values with which it would start.
func (s *Service) routes() []RouteStatus {
	var all []RouteStatus
	for _, api := range settings.ModelAPIs {
		d := dialectOf(api)
		status := RouteStatus{Provider: d.provider}
		if status.ModelRoute, status.On = s.Settings.View().Broker.Route(api); !status.On {
			status.ModelRoute = settings.ModelRoute{API: api, URL: d.url, MaxOutput: DefaultMaxOutput}
		} else if _, err := s.secret("", status.Secret); err != nil {
			status.Problem = fault.Public(err).Message
		}
		all = append(all, status)
	}
	return all
}

// SetRoute sends the model requests of an API's Tasks through Interlock, from their next run on.
func (s *Service) SetRoute(ctx context.Context, actor account.Actor, draft RouteDraft) (settings.ModelRoute, error) {
	route := settings.ModelRoute{API: draft.API, Secret: strings.TrimSpace(draft.Secret), MaxOutput: DefaultMaxOutput}
	if err := cmp.Or(actor.Need(account.Administer), checkAPI(draft.API)); err != nil {
		return route, err
	}
	route.URL = cmp.Or(strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(draft.URL), "/"), "/v1"), dialectOf(draft.API).url)
	if err := checkAddress(route.URL); err != nil {
		return route, err
	}
	switch {
	case strings.Contains(route.URL, "?"):
		return route, fault.Field("url", "Give the address before /v1, with no query.")
	case route.Secret == "":
		return route, fault.Field("secret", "Name the use-only secret that holds the API key.")
	}
	if strings.TrimSpace(draft.MaxOutput) != "" {
		var err error
		if route.MaxOutput, err = parseTokens("max_output", draft.MaxOutput); err != nil {
			return route, err
		}
	}
	if err := cmp.Or(s.checkSecret("", route.Secret), checkNoSecret(s.Vault.Redact, Field{"url", route.URL})); err != nil {
		return route, err
	}
	return route, s.commit(ctx, actor, draft.API.Title()+" model route", func(b *settings.Broker) (string, error) {
		b.Routes = put(b.Routes, route, func(r settings.ModelRoute) bool { return r.API == route.API })
		return "Set to " + route.String(), nil
	})
}

// RemoveRoute lets an API's Tasks use their provider's own sign-in again. A run that is on the route ends at its next request.
func (s *Service) RemoveRoute(ctx context.Context, actor account.Actor, api settings.ModelAPI) error {
	if err := cmp.Or(actor.Need(account.Administer), checkAPI(api)); err != nil {
		return err
	}
	return s.commit(ctx, actor, api.Title()+" model route", func(b *settings.Broker) (string, error) {
		b.Routes, _ = drop(b.Routes, func(r settings.ModelRoute) bool { return r.API == api })
		return "Turned off", nil
	})
}

func (s *Service) commit(ctx context.Context, actor account.Actor, name string, edit func(*settings.Broker) (string, error)) error {
	_, err := s.Settings.Commit(ctx, actor, settings.Change{
		Area: journal.AreaBroker, Name: name, Edit: func(c *settings.Config) (string, error) { return edit(&c.Broker) },
	})
	return err
}

func checkAPI(api settings.ModelAPI) error {
	if !slices.Contains(settings.ModelAPIs, api) {
		return fault.Field("api", "The API is anthropic, for Claude Code, or openai, for Codex.")
	}
	return nil
}

func parseTokens(field, text string) (int64, error) {
	n, err := amount.Tokens.Parse(field, text)
	if err == nil && (n < minOutput || n > maxTokens) {
		err = fault.Field(field, "Give a number of tokens from %s to %s.", amount.Tokens.Number(minOutput), amount.Tokens.Number(maxTokens))
	}
	return n, err
}
