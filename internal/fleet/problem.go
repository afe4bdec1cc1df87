package fleet

import (
	"log/slog"
	"slices"
	"time"

	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
)

// ProblemKind says what a problem concerns.
type ProblemKind string

// The kinds of problem.
const (
	ProblemClock    ProblemKind = "clock"
	ProblemVersion  ProblemKind = "version"
	ProblemMessage  ProblemKind = "message" // one that could not be read
	ProblemSettings ProblemKind = "settings"
	ProblemEvidence ProblemKind = "evidence"
	ProblemQueue    ProblemKind = "queue" // a message cannot be put into JetStream
	ProblemState    ProblemKind = "state" // of a Report, a Feed, an Outbox or an Errand
)

// concern is what one problem is about.
type concern struct {
	kind  ProblemKind
	about string
}

// remindAfter is how often one kind of a host's problems becomes an event at most,
// and how long an unreadable message is shown.
const remindAfter = time.Hour

// Problem is something wrong with one host. It harms no other.
type Problem struct {
	Kind    ProblemKind `json:"kind"`
	About   string      `json:"about,omitzero"` // the name of that message
	Message string      `json:"message"`
	Since   time.Time   `json:"since"`
	Last    time.Time   `json:"last"`
	Count   int         `json:"count"`
}

func (p Problem) over() bool {
	return p.Kind == ProblemMessage && time.Since(p.Last) > remindAfter
}

// trouble notes a member's problem, or with a nil cause that it is over. It does not wait.
func (h *hub) trouble(m *member, kind ProblemKind, cause error) {
	h.troubleWith(m, concern{kind: kind}, cause)
}

func (h *hub) troubleWith(m *member, c concern, cause error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := slices.IndexFunc(m.Problems, func(p Problem) bool { return c == concern{p.Kind, p.About} })
	if cause == nil || !m.Revoked.IsZero() {
		if i >= 0 {
			m.Problems = slices.Delete(m.Problems, i, i+1)
			h.Store.Signal(store.TopicHosts)
		}
		return
	}
	now, message := time.Now(), h.Vault.Redact(fault.Public(cause).Message)
	if i < 0 {
		i, m.Problems = len(m.Problems), append(m.Problems, Problem{Kind: c.kind, About: c.about, Since: now})
		h.Store.Signal(store.TopicHosts)
	}
	p := &m.Problems[i]
	p.Message, p.Last, p.Count = message, now, p.Count+1
	if now.Sub(m.reported[c.kind]) < remindAfter {
		return
	}
	if m.reported == nil {
		m.reported = map[ProblemKind]time.Time{}
	}
	m.reported[c.kind] = now
	h.crew.Go(func() {
		_ = told(cause) // which logs a private one
		_, err := h.Journal.Append(h.crew.Context(), journal.Event{Area: journal.AreaHosts, Kind: journal.KindObservation, Name: m.Name, Preview: message})
		if err != nil && h.crew.Context().Err() == nil {
			slog.Error("cannot record a host's problem", "error", err)
		}
	})
}
