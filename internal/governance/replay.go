package governance

import (
	"context"
	"slices"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// replayed is how many of the newest calls a review looks at.
const replayed = 500

// Fidelity says how much of a call the journal kept.
type Fidelity int

// The degrees.
const (
	Whole  Fidelity = iota
	Masked          // a secret in it was replaced
	Cut             // its end is missing, so it cannot be judged again
)

// Replay is what a draft would have changed among recent calls. Both sides are
// judged now, with today's files, so that only the draft makes the difference.
type Replay struct {
	Judged  int // calls, the masked ones included
	Masked  int
	Cut     int       // calls that were left out
	Since   time.Time // of the oldest call
	Effects []Effect  // those that loosen first
}

// Loosened counts the calls that the draft decides more loosely.
func (r Replay) Loosened() (calls int) {
	for _, effect := range r.Effects {
		if effect.loosens() {
			calls += effect.Calls
		}
	}
	return calls
}

// Effect is one or more equal calls that a draft decides differently.
type Effect struct {
	Event         journal.Entry // the newest of them
	Text          string
	Calls         int
	Masked        bool
	Before, After policy.Decision
	Reason        string // the draft's
}

func (e Effect) loosens() bool { return e.Before.Stricter(e.After) }

// call is an action as the journal kept it.
type call struct {
	action   policy.Action
	text     string
	fidelity Fidelity
}

// callersDenies returns a function that gives the denies of an event's provider
// in the event's folder, and reads each folder's once.
func (s *Service) callersDenies() func(journal.Entry) []policy.NativeDeny {
	read := map[[2]string][]policy.NativeDeny{}
	return func(e journal.Entry) []policy.NativeDeny {
		key := [2]string{string(e.Provider), e.Dir}
		if _, ok := read[key]; !ok && e.Provider != "" {
			read[key] = s.config.Catalog.In(e.Provider, e.Dir).Denies()
		}
		return read[key]
	}
}

// recall rebuilds the action of an event. It reports false for an event that no rule governs.
func (s *Service) recall(view *settings.View, e journal.Entry) (call, bool) {
	c := call{action: policy.Action{Category: e.Category}, text: e.Name}
	if e.Category == "" || e.Kind != journal.KindCall && e.Kind != journal.KindAsk {
		return c, false
	}
	targets := e.Targets
	if targets == nil {
		targets = []string{e.Name}
	}
	switch e.Category {
	case policy.MCP, policy.Skills:
		if len(e.Uses) == 0 {
			return c, false
		}
		c.action.Name, c.action.Digest, c.action.Tool = e.Uses[0].Name, e.Uses[0].Digest, e.Tool
		return c, true
	case policy.Agents:
		c.action.Name = e.Name
		return c, true
	case policy.FileWrites:
		c.action.Paths, c.text = targets, strings.Join(targets, ", ")
	case policy.Network:
		c.action.URLs, c.text = targets, strings.Join(targets, ", ")
	case policy.Shell, policy.Scripts, policy.Deploy:
		c.action.Line, c.text = e.Preview, e.Preview
	}
	if strings.Contains(c.text, capability.Mask) {
		c.fidelity = Masked
	}
	// A mask changes the length too, so a masked line was cut only if it fills its room.
	const longestRune = 4
	if line := len(c.action.Line); line >= journal.MaxPreview-longestRune && (c.fidelity == Masked || line < e.Size) {
		c.fidelity = Cut
	}
	if len(targets) >= journal.MaxUses {
		c.fidelity = Cut
	}
	level, _, _ := levelOf(view, e.Project) // a project that is gone has no folder
	c.action.Env = s.Env(e.Dir, level.Folder)
	return c, true
}

func (s *Service) replay(ctx context.Context, w *workspace) (Replay, error) {
	page, err := s.config.Journal.Query(ctx, journal.Filter{Kind: journal.KindCall, Project: w.Level.ID, Limit: replayed})
	if err != nil {
		return Replay{}, err
	}
	var replay Replay
	drafted, denies := w.stack(), s.callersDenies()
	for _, e := range page.Entries {
		c, governed := s.recall(w.view, e)
		if !governed {
			continue
		}
		if replay.Since = e.Time; c.fidelity == Cut {
			replay.Cut++
			continue
		}
		c.action.Native = denies(e)
		saved, draft := w.view.Stack(e.Project), drafted
		if w.Level.IsStation() {
			draft.Project = saved.Project
		}
		replay.add(e, c, saved.Decide(c.action), draft.Decide(c.action))
	}
	slices.SortStableFunc(replay.Effects, func(a, b Effect) int { return first(a.loosens(), b.loosens()) })
	return replay, nil
}

func (r *Replay) add(event journal.Entry, c call, before, after policy.Verdict) {
	if r.Judged++; c.fidelity == Masked {
		r.Masked++
	}
	if before.Decision == after.Decision {
		return
	}
	i := slices.IndexFunc(r.Effects, func(e Effect) bool {
		return e.Text == c.text && e.Before == before.Decision && e.After == after.Decision
	})
	if i < 0 {
		i = len(r.Effects)
		r.Effects = append(r.Effects, Effect{Event: event, Text: c.text, Masked: c.fidelity == Masked, Before: before.Decision, After: after.Decision, Reason: after.Reason})
	}
	r.Effects[i].Calls++
}

// first orders what is true before what is not.
func first(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
