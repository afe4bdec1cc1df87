package fleet

import (
	"context"
	"fmt"
	"time"

	"interlock/internal/fault"
	"interlock/internal/settings"
	"interlock/store"
)

const (
	opSettings      = "link.settings"
	opFirstSettings = "link.first-settings"
)

// Receipt says how far the settings have come to one host, as revisions. Times are the station's.
type Receipt struct {
	Saved     int64     `json:"saved"` // the station's present one
	Sent      int64     `json:"sent"`
	SentAt    time.Time `json:"sent_at,omitzero"`
	Applied   int64     `json:"applied"` // the host has said that this one is on its disk, and in force
	AppliedAt time.Time `json:"applied_at,omitzero"`
}

// Stage is how far the present revision has come.
type Stage string

// The stages.
const (
	Saved   Stage = "saved"
	Sent    Stage = "sent"
	Applied Stage = "applied"
)

// Stage says how far the present revision has come.
func (r Receipt) Stage() Stage {
	switch {
	case r.Applied == r.Saved && !r.AppliedAt.IsZero():
		return Applied
	case r.Sent == r.Saved && !r.SentAt.IsZero():
		return Sent
	}
	return Saved
}

// carrySettings sends the whole document, and a host adopts whatever it is sent: a
// station that was restored from a backup goes back to a lower revision.
func (f *Fleet) carrySettings() {
	f.atStation.handlers[opFirstSettings] = typed(func(context.Context, string, none) (settings.Shared, error) {
		return f.Settings.View().Shared(), nil
	})
	f.atHost.handlers[opSettings] = f.oneAtATime(opSettings, typed(func(ctx context.Context, _ string, shared settings.Shared) (none, error) {
		return none{}, f.Settings.Adopt(ctx, shared, f.Settings.View().Access.Port, nil)
	}))
	f.atStation.duties = append(f.atStation.duties, duty{
		name: opSettings, topics: []store.Topic{store.TopicSettings}, problem: concern{kind: ProblemSettings},
		prepare: func(s *session) func(context.Context) error {
			var applied *settings.View
			return func(ctx context.Context) (err error) {
				if view := f.Settings.View(); view != applied {
					if err = f.sendSettings(ctx, s, view); err == nil {
						applied = view
					}
				}
				return err
			}
		},
	})
}

func (f *Fleet) sendSettings(ctx context.Context, s *session, view *settings.View) error {
	_, m, err := f.hubAndMember(s.peer)
	if err != nil {
		return err
	}
	f.noteReceipt(m, func(r *Receipt) { r.Sent, r.SentAt = view.Revision, time.Now() })
	if _, err := invoke[none](ctx, s.call, opSettings, view.Shared()); err != nil {
		return fmt.Errorf("%w: %w", fault.New(fault.Unavailable, "It has not applied revision %d of the settings. %s", view.Revision, fault.Public(err).Message), err)
	}
	f.noteReceipt(m, func(r *Receipt) { r.Applied, r.AppliedAt = view.Revision, time.Now() })
	f.saveFacts(m)
	return nil
}

func (f *Fleet) noteReceipt(m *member, note func(*Receipt)) {
	f.mu.Lock()
	note(&m.Settings)
	f.mu.Unlock()
	f.Store.Signal(store.TopicHosts)
}
