package task

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/provider"
	"interlock/internal/routine"
	"interlock/internal/settings"
	"interlock/internal/vault"
	"interlock/store"
	"interlock/store/db"
)

// RunsFolder holds, in the data folder, the files of the runs that are under way.
const RunsFolder = "task-runs"

// Lease is a run's way to its model through Interlock.
type Lease struct {
	provider.ModelRoute
	Refusal func() string // why the route last refused a request, or ""
	Close   func()
}

// Runner is the [Host] that is this computer. It is safe for concurrent use once its fields are set.
type Runner struct {
	Store    *store.Store
	Journal  *journal.Journal
	Vault    *vault.Vault
	Settings *settings.Settings
	Gate     *gate.Gate
	Catalog  *catalog.Catalog
	Machine  provider.Machine
	Program  catalog.Program // what the hooks run

	// Report takes progress to the station. A message's end is reported again until that has worked.
	Report func(context.Context, Progress) error
	// Accepts, if set, returns why this computer runs no Tasks, if it runs none.
	Accepts func() error
	// Environment, if set, returns the variables that are granted to a run, as NAME=value.
	Environment func(context.Context, journal.Caller) ([]string, error)
	// Models, if set, opens a model route for a run. With no lease, the provider uses its own sign-in.
	Models func(context.Context, journal.Caller) (*Lease, error)

	mu      sync.Mutex // held while a delivery is recorded, so that each is either in runs or over
	runs    map[string]*run
	closed  bool
	working sync.WaitGroup
	tokens  sync.Map // of *Live, by the hash of their tokens
	retries routine.Crew
}

// Deliver implements [Host].
func (r *Runner) Deliver(ctx context.Context, d Delivery) error {
	if !validID(d.Message) || !validID(d.Task) || !validID(d.Execution) || len(d.Text) > MaxText || len(d.History) > 2*maxHistory || len(d.Selections) > MaxSelections ||
		d.Unfinished < 0 || d.Unfinished > len(d.History) {
		return fault.New(fault.Invalid, "The host cannot read the delivery. Update both computers to one version.")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if fresh, err := r.record(ctx, d.Message, nil); !fresh {
		return err
	}
	if r.runs == nil {
		r.runs = map[string]*run{}
	}
	ctx, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	this := &run{Runner: r, Delivery: d, stop: stop, crowded: len(r.runs) >= MaxRuns}
	r.runs[d.Message] = this
	r.working.Go(func() {
		defer stop(nil)
		r.end(this.perform(ctx))
	})
	return nil
}

// record notes on disk that the message was here, and reports whether that is news. It needs mu.
//
// A station that names a message again may have lost its end, as one restored from a backup has,
// and would wait for good. So it is told once more, which changes nothing if it does know.
func (r *Runner) record(ctx context.Context, message string, ending []byte) (fresh bool, err error) {
	if r.closed {
		return false, fault.New(fault.Unavailable, "Interlock is stopping on that host.")
	}
	forgotten, err := encode(lastWord(message, Failed, cause(CauseInterrupted, capability.LayerTransport,
		"Its host was given this message before, and no longer knows how it ended. It is not run again.")))
	if err != nil {
		return false, err
	}
	var added int64
	err = r.Store.Write(ctx, func(tx *store.Tx) (err error) {
		added, err = tx.AddDelivery(ctx, db.AddDeliveryParams{Message: message, Ending: ending})
		return cmp.Or(err, tx.ReopenDelivery(ctx, db.ReopenDeliveryParams{Message: message, Ending: forgotten}))
	})
	if err == nil && (added == 0 || ending != nil) {
		r.working.Go(func() { r.settle(context.WithoutCancel(ctx)) })
	}
	return err == nil && added > 0, err
}

// Stop implements [Host].
func (r *Runner) Stop(ctx context.Context, message string) error {
	ending, err := encode(lastWord(message, Stopped, nil))
	if err != nil || !validID(message) {
		return fault.New(fault.Invalid, "There is no message %.64q.", message)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if running := r.runs[message]; running != nil {
		running.stop(errStopped)
		return nil
	}
	_, err = r.record(ctx, message, ending)
	return err
}

// end saves how a run ended, and then tells the station.
func (r *Runner) end(p Progress) {
	ctx := context.Background()
	ending, err := encode(p)
	if err == nil {
		err = r.Store.Write(ctx, func(tx *store.Tx) error {
			return tx.EndDelivery(ctx, db.EndDeliveryParams{Message: p.Message, Ending: ending})
		})
	}
	if err != nil {
		slog.Error("cannot save how a run ended, so it will read as interrupted", "error", err)
	}
	r.mu.Lock()
	delete(r.runs, p.Message)
	r.mu.Unlock()
	r.settle(ctx)
}

// Recover reports the runs that an earlier process left unfinished. None is run again.
func (r *Runner) Recover(ctx context.Context) { r.settle(ctx) }

// settle reports each end that the station has not heard of.
func (r *Runner) settle(ctx context.Context) {
	if err := r.reportEnds(ctx); err != nil && ctx.Err() == nil {
		slog.Warn("the end of a run is not reported yet", "error", err)
		r.retries.Retry(r.reportEnds)
	}
}

func (r *Runner) reportEnds(ctx context.Context) error {
	endings, err := r.unsettled(ctx)
	for i := 0; i < len(endings) && err == nil; i++ {
		p := endings[i]
		if err := os.RemoveAll(r.scratch(p.Message)); err != nil {
			slog.Error("cannot remove a run's files", "error", err)
		}
		switch err := r.report(ctx, p); {
		case errors.Is(err, errUnconfirmed):
			continue
		case fault.Is(err, fault.Invalid) || fault.Is(err, fault.Forbidden):
			slog.Error("the station refused the report of a run", "message", p.Message, "error", err)
		case err != nil:
			return err
		}
		err = r.Store.Write(ctx, func(tx *store.Tx) error { return tx.SettleDelivery(ctx, p.Message) })
	}
	return err
}

func (r *Runner) report(ctx context.Context, p Progress) error {
	ctx, cancel := context.WithTimeout(ctx, hostPatience)
	defer cancel()
	return r.Report(ctx, p)
}

func (r *Runner) unsettled(ctx context.Context) (endings []Progress, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	rows, err := r.Store.Read.UnsettledDeliveries(ctx)
	for _, row := range rows {
		if r.runs[row.Message] != nil {
			continue
		}
		p, err := decode[Progress](row.Ending)
		if err != nil { // there is none
			p = lastWord(row.Message, Failed, interrupted())
		}
		endings = append(endings, p)
	}
	return endings, err
}

func interrupted() *Cause {
	return cause(CauseInterrupted, capability.LayerExecution,
		"Interlock stopped on the host before the run had ended. The message is not run again: see what was done, then say how to go on.")
}

func (r *Runner) scratch(message string) string {
	return filepath.Join(r.Store.Dir, RunsFolder, message)
}

// Close ends the runs, which then read as interrupted.
func (r *Runner) Close() {
	r.mu.Lock()
	r.closed = true
	for _, running := range r.runs {
		running.stop(interrupted())
	}
	r.mu.Unlock()
	r.working.Wait()
	r.retries.Dismiss()
}
