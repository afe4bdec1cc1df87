package broker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"interlock/internal/amount"
	"interlock/internal/budget"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

const (
	// maxModelRequest is the Messages API's own limit.
	maxModelRequest = 32 << 20
	// modelTime ends a request that a server never finishes.
	modelTime = time.Hour
	// minStreamSecret is the length of the shortest key that is masked in a model's own words.
	// A local server's "dummy" is a word that a model may well use.
	minStreamSecret = 16
)

var errNeverEnded = errors.New("it took more than an hour")

// The headers that pass, by their names or the starts of them. None chooses an account or carries a credential.
var (
	requestHeaders = []string{
		"Accept", "User-Agent", "Anthropic-Version", "Anthropic-Beta", "Openai-Beta", "Originator", "Session-Id", "Thread-Id", "X-App",
		"X-Client-Request-Id", "X-Claude-Code-", "X-Stainless-", "X-Codex-", "X-Openai-Internal-Codex-", "X-Openai-Subagent",
	}
	replyHeaders = []string{
		"Content-Type", "Request-Id", "X-Request-Id", "Retry-After", "Retry-After-Ms", "X-Should-Retry", "Openai-Model",
		"X-Reasoning-Included", "Anthropic-Ratelimit-", "X-Ratelimit-", "X-Codex-",
	}
)

// ModelRequest is one POST of a run to its model.
type ModelRequest struct {
	Caller journal.Caller `json:"caller"` // its Provider chooses the API
	Path   string         `json:"path"`
	Query  string         `json:"query,omitzero"`
	Header http.Header    `json:"header,omitzero"`
	Body   []byte         `json:"body"`
}

// ModelReply receives the answer as it arrives: its head, once, and then its body.
type ModelReply interface {
	Head(status int, header http.Header)
	// Send passes on a piece at once, and does not keep it.
	Send(piece []byte) error
}

// Forwarder carries a model request to the API. An error before the reply's head is a
// fault or a *gate.Refusal, for the run to read. One after it means that the reply broke off.
type Forwarder func(context.Context, ModelRequest, ModelReply) error

// RouteFor returns the route that a provider's Tasks take, if there is one.
func RouteFor(view *settings.View, provider capability.Provider) (settings.ModelRoute, bool) {
	for _, route := range view.Broker.Routes {
		if dialectOf(route.API).provider == provider {
			return route, true
		}
	}
	return settings.ModelRoute{}, false
}

// Forward is the station's Forwarder. It reserves the most that the request can
// cost, adds the key, streams the reply and settles from the usage in it.
func (s *Service) Forward(ctx context.Context, request ModelRequest, reply ModelReply) error {
	view := s.Settings.View()
	route, ok := RouteFor(view, request.Caller.Provider)
	if !ok {
		return fault.New(fault.Forbidden, "The model route was turned off.")
	}
	d := dialectOf(route.API)
	switch {
	case request.Path != d.path && (d.freePath == "" || request.Path != d.freePath):
		return fault.New(fault.NotFound, "The model route carries only POST %s.", d.path)
	case len(request.Body) > maxModelRequest:
		return errTooLarge()
	}
	request.Caller.Route = journal.RouteModel
	action := gate.Action{Caller: request.Caller, Name: route.API.Title() + " request", Decide: allowedRun}
	found, err := surveyOf(d, request.Body)
	key, keyErr := s.routeKey(route)
	if err = cmp.Or(err, keyErr); err != nil {
		return errors.Join(err, s.Gate.Reject(ctx, action, fault.Public(err).Message))
	}

	x := passage{dialect: d, reply: reply, clean: newScrubber(key), maskAll: len(key) >= minStreamSecret, free: request.Path == d.freePath}
	if !x.free {
		x.tariff = tariff{view.Broker.Prices, found.order}
		if budget.Bounds(view, request.Caller) {
			if _, priced := x.tariff.listed(); priced {
				found.pinSpeed()
			}
			found.limitOutput(route.MaxOutput)
		}
		action.Cost = found.cost(x.tariff)
	}
	// The conversation stays out of the journal.
	action.Name, action.Arguments = found.pricedAs(), describe(request, action.Cost)

	ctx, cancel := context.WithTimeoutCause(ctx, modelTime, errNeverEnded)
	defer cancel()
	out, err := http.NewRequestWithContext(ctx, http.MethodPost, route.URL+request.Path, bytes.NewReader(found.body))
	if err != nil {
		return err
	}
	if request.Query == "beta=true" {
		out.URL.RawQuery = request.Query
	}
	out.Header = only(request.Header, requestHeaders)
	out.Header.Set("Content-Type", "application/json")
	out.Header.Set(d.keyHeader, d.keyPrefix+key)
	if x.ticket, err = s.Gate.Begin(ctx, action); err != nil {
		return err
	}
	response, err := send(s.models(), out)
	if err == nil {
		defer response.Body.Close()
		err = x.carry(response)
	}
	if err == nil || x.settled {
		return nil
	}
	outcome := broken(ctx, out.URL.Host, err, x.clean)
	x.ticket.Finish(outcome)
	return fault.New(fault.Unavailable, "%s", outcome.Detail)
}

func (s *Service) routeKey(route settings.ModelRoute) (string, error) {
	key, err := s.secret("", route.Secret)
	if err != nil && !fault.Is(err, fault.Internal) {
		err = fault.New(fault.Conflict, "The %s model route has no key. %s", route.API.Title(), err)
	}
	return key, err
}

func errTooLarge() error {
	return fault.New(fault.Limit, "A model request has at most %d MiB.", maxModelRequest>>20)
}

func allowedRun(policy.Stack, policy.Action) policy.Verdict {
	return policy.Verdict{Decision: policy.Allow, Reason: "Its Task is running."}
}

func describe(request ModelRequest, cost gate.Cost) []byte {
	text := fmt.Appendf(nil, "POST %s, %d bytes", request.Path, len(request.Body))
	if cost.Tokens.Most > 0 {
		text = fmt.Appendf(text, ", at most %s", amount.Tokens.Format(cost.Tokens.Most))
	}
	if cost.Micros.Most > 0 {
		text = fmt.Appendf(text, " and %s", amount.Dollars.Format(cost.Micros.Most))
	}
	return text
}

func only(header http.Header, names []string) http.Header {
	kept := make(http.Header, len(header))
	for name, values := range header {
		if slices.ContainsFunc(names, func(n string) bool { return name == n || strings.HasSuffix(n, "-") && strings.HasPrefix(name, n) }) {
			kept[name] = slices.Clone(values)
		}
	}
	return kept
}
