package gate

import (
	"slices"
	"strconv"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/policy"
)

// Ask is a waiting Ask as people see it, with its secrets masked.
type Ask struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Preview string    `json:"preview"` // the complete arguments, or the line
	Time    time.Time `json:"time"`
	Expires time.Time `json:"expires"`
	// Host is the id of the joined host on which it waits, if it does not wait here.
	Host     string `json:"host,omitzero"`
	HostName string `json:"host_name,omitzero"`
	journal.Caller
	ProjectName string             `json:"project_name,omitzero"`
	Dir         string             `json:"dir,omitzero"`
	Category    policy.Category    `json:"category,omitzero"`
	Uses        []journal.Identity `json:"uses,omitempty"`
	Verdict     policy.Verdict     `json:"verdict"`
	// Always is what that answer would save: at the station if there is no project
	// or a grant says so, and otherwise in the project. Empty, it cannot be given.
	Always []policy.Grant `json:"always,omitempty"`
	// ForSession says that "for this session" can be given.
	ForSession bool `json:"for_session,omitzero"`
	// Held counts the identical calls that are waiting now. At 0 the caller was told
	// that approval is pending, and a yes admits its next try.
	Held int `json:"held"`
}

// List returns the waiting Asks, oldest first.
func (a *Asks) List(actor account.Actor) ([]Ask, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	asks := make([]Ask, len(a.open))
	for i, ask := range a.open {
		asks[i] = ask.shown
		for _, c := range ask.calls {
			if c.wake != nil {
				asks[i].Held++
			}
			if c.until.After(asks[i].Expires) {
				asks[i].Expires = c.until
			}
		}
	}
	asks = append(asks, a.link.Waiting()...)
	slices.SortStableFunc(asks, func(x, y Ask) int { return x.Time.Compare(y.Time) })
	return asks, nil
}

// Count returns how many Asks are waiting.
func (a *Asks) Count() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.open) + len(a.link.Waiting())
}

func (a *Asks) show(entry *journal.Entry, q Question) Ask {
	redact := a.vault.RedactForReview
	ask := Ask{
		ID: strconv.FormatInt(entry.ID, 10), Name: entry.Name, Preview: redact(string(q.Arguments) + q.Details), Time: entry.Time,
		Caller: entry.Caller, Dir: entry.Dir, Category: entry.Category, Uses: entry.Uses,
		Verdict: Redacted(q.Verdict, redact), Always: q.Verdict.Narrowest(),
		ForSession: q.Session != "" && q.Area != capability.AreaSnapshots,
	}
	if slices.ContainsFunc(ask.Always, func(g policy.Grant) bool { return redact(g.Rule.Name) != g.Rule.Name }) {
		ask.Always = nil // the rule would store a secret
	}
	ask.ProjectName = a.settings.View().ProjectName(q.Project)
	return ask
}

// Redacted returns a copy of the verdict with redact applied to what it quotes.
func Redacted(verdict policy.Verdict, redact func(string) string) policy.Verdict {
	verdict.Reason, verdict.Steps = redact(verdict.Reason), slices.Clone(verdict.Steps)
	for i := range verdict.Steps {
		step := &verdict.Steps[i]
		step.Name, step.Text, step.Reason = redact(step.Name), redact(step.Text), redact(step.Reason)
		step.Trace = slices.Clone(step.Trace)
		for k := range step.Trace {
			step.Trace[k].Reason = redact(step.Trace[k].Reason)
		}
	}
	return verdict
}
