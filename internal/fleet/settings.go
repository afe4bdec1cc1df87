package fleet

import (
	"context"
	"fmt"
	"time"

	"interlock/internal/fault"
	"interlock/internal/settings"
	"interlock/store"
)

const opFirstSettings = "link.first-settings"

var settingsFeed = Feed[settings.Shared]{Name: "link.settings", Topics: []store.Topic{store.TopicSettings}}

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
	settingsFeed.Handle(f, func(ctx context.Context, shared settings.Shared) error {
		return f.Settings.Adopt(ctx, shared, f.Settings.View().Access.Port, nil)
	})
	// Unlike another Feed's, their changes do not gather, and their errand leaves a receipt.
	f.atStation.duties = append(f.atStation.duties, mirror(settingsFeed.Name, settingsFeed.Topics, 0, func(context.Context, string) (int64, error) {
		return f.Settings.View().Revision, nil
	}))
	f.errands[settingsFeed.Name] = errand{concern{kind: ProblemSettings}, f.sendSettings}
}

func (f *Fleet) sendSettings(s *session, _ string) error {
	view := f.Settings.View()
	_, m, err := f.hubAndMember(s.peer)
	if err != nil {
		return err
	}
	f.noteReceipt(m, func(r *Receipt) { r.Sent, r.SentAt = view.Revision, time.Now() })
	if _, err := invoke[none](s.ctx, s.call, settingsFeed.Name, view.Shared()); err != nil {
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
