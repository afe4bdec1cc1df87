package task

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/store"
)

// reportsAtOnce bounds a batch, in which each report may hold a whole reply.
const reportsAtOnce = 4

var reportsToStation = fleet.Outbox[[]Progress, []taken]{Name: "task.reports"}

// taken is the station's word that it has a report, or never will take it.
type taken struct {
	Message string `json:"message"`
	Version int64  `json:"version"`
	Ended   bool   `json:"ended,omitzero"`
}

// errUnconfirmed says that a report is on its way, and that whoever hears the confirmation will settle it.
var errUnconfirmed = errors.New("the station has yet to confirm the report")

// outbox has, on a joined host, each message's latest report that the station has not confirmed.
// The ends among them are in the database too.
type outbox struct {
	store *store.Store

	mu     sync.Mutex
	latest map[string]Progress
}

func (o *outbox) put(p Progress) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.latest == nil {
		o.latest = map[string]Progress{}
	}
	if p.Version >= o.latest[p.Message].Version {
		o.latest[p.Message] = p
	}
}

func (o *outbox) next(context.Context) (batch []Progress, holds bool, _ error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range o.latest {
		if batch = append(batch, p); len(batch) == reportsAtOnce {
			break
		}
	}
	return batch, len(batch) > 0, nil
}

func (o *outbox) confirmed(ctx context.Context, reports []taken) error {
	for _, report := range reports {
		if report.Ended {
			if err := o.store.Write(ctx, func(tx *store.Tx) error { return tx.SettleDelivery(ctx, report.Message) }); err != nil {
				return err
			}
		}
		o.mu.Lock()
		if o.latest[report.Message].Version <= report.Version {
			delete(o.latest, report.Message)
		}
		o.mu.Unlock()
	}
	return nil
}

func (s *Service) takeReports(ctx context.Context, host string, batch []Progress) (reports []taken, _ error) {
	if len(batch) > reportsAtOnce {
		return nil, fault.New(fault.Invalid, "It sent more than %d reports of runs at once.", reportsAtOnce)
	}
	for _, p := range batch {
		if err := s.Report(ctx, host, p); fault.Is(err, fault.Invalid) || fault.Is(err, fault.Forbidden) {
			slog.Debug("refused the report of a run", "host", host, "error", err)
		} else if err != nil {
			return nil, err
		}
		reports = append(reports, taken{p.Message, p.Version, p.Status.Ended()})
	}
	return reports, nil
}
