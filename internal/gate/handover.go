package gate

import (
	"context"
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

const (
	// handoverLife leaves time for the provider's own prompt between its hook and its call.
	handoverLife = 10 * time.Minute
	maxHandovers = 256
	// terminalClient is how the one provider that can ask in its own terminal names itself to the endpoint.
	terminalClient = "claude-code"
)

// handovers holds the calls that a hook has admitted and the endpoint has yet to see.
type handovers struct {
	mu      sync.Mutex
	waiting []handover // oldest first
}

type handover struct {
	name      string
	area      capability.AreaID
	arguments [sha256.Size]byte
	ticket    *Ticket
	lapse     *time.Timer // gives back its reservation, if it has one
}

// argumentsHash ignores key order and white space: a provider encodes the
// arguments once for its hook and once for its call.
func argumentsHash(arguments []byte) [sha256.Size]byte {
	canonical := jsontext.Value(slices.Clone(arguments))
	if len(canonical) == 0 || string(canonical) == "null" {
		canonical = jsontext.Value("{}")
	}
	if canonical.Canonicalize(jsontext.CanonicalizeRawInts(false)) != nil {
		canonical = arguments
	}
	return sha256.Sum256(canonical)
}

func (h *handovers) put(action *Action, ticket *Ticket) {
	next := handover{action.Name, action.Area, argumentsHash(action.Arguments), ticket, nil}
	if ticket.entry.Reservation != nil {
		next.lapse = time.AfterFunc(handoverLife, ticket.lapse)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.waiting) == maxHandovers {
		h.waiting = h.waiting[1:]
	}
	h.waiting = append(h.waiting, next)
}

// lapse ends a call that never came, as when its provider's own prompt was declined. Should it
// come after all, the endpoint reserves anew. If the journal cannot be read, it stays unknown.
func (t *Ticket) lapse() {
	if now, err := t.journal.Get(context.Background(), t.entry.ID); err == nil && now.Result == journal.Unknown {
		t.journal.Finish(t.entry, journal.Outcome{Result: journal.Failed, Layer: capability.LayerProvider, Detail: "The provider never sent the call to the endpoint."})
	}
}

// take removes and returns the newest ticket for the action, if there is one.
func (h *handovers) take(action *Action) *Ticket {
	h.mu.Lock()
	defer h.mu.Unlock()
	for len(h.waiting) > 0 && time.Since(h.waiting[0].ticket.began) > handoverLife {
		h.waiting = h.waiting[1:]
	}
	if !slices.ContainsFunc(h.waiting, func(w handover) bool { return w.name == action.Name }) {
		return nil
	}
	arguments := argumentsHash(action.Arguments)
	for i, w := range slices.Backward(h.waiting) {
		sameCaller := (action.Project == "" || action.Project == w.ticket.entry.Project) && (action.Message == "" || action.Message == w.ticket.entry.Message)
		// Only the call of the provider that was left to ask shows that the person said yes.
		mayTake := w.ticket.Decision != policy.Ask || action.Client == terminalClient
		if w.name == action.Name && w.arguments == arguments && sameCaller && mayTake {
			h.waiting = slices.Delete(h.waiting, i, i+1)
			if w.lapse != nil && !w.lapse.Stop() {
				return nil
			}
			return w.ticket
		}
	}
	return nil
}

// follow forgets the calls to a part of the endpoint that is now closed.
func (h *handovers) follow(_, next *settings.View) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.waiting = slices.DeleteFunc(h.waiting, func(w handover) bool { return !next.Access.Opens(w.area) })
}

// takeOver returns the hook's ticket for an endpoint call, if it still holds. If it
// no longer does, the call is decided anew, under the project that the hook saw.
func (g *Gate) takeOver(action *Action) *Ticket {
	if action.Route != journal.RouteEndpoint || action.FromHost {
		return nil
	}
	ticket := g.handovers.take(action)
	if ticket == nil {
		return nil
	}
	hooked := ticket.entry
	action.inherit(hooked)
	now := g.decide(action)
	answered := hooked.Actor != "" || hooked.Decision == policy.Ask
	reserved := slices.EqualFunc(ticket.budgets, g.settings.View().Budgets, func(a, b settings.Budget) bool { return a.ID == b.ID })
	if reserved && slices.Equal(hooked.Uses, action.uses(now.Verdict)) && (now.Decision == policy.Allow || now.Decision == policy.Ask && answered) {
		taken := *ticket
		taken.began = time.Now()
		return &taken
	}
	g.journal.Finish(hooked, journal.Outcome{Result: journal.Failed, Layer: capability.LayerPolicy, Detail: "The settings changed before the call reached the endpoint."})
	return nil
}
