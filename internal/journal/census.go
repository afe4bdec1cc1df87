package journal

import (
	"context"
	"slices"
	"sync"
	"time"

	"interlock/internal/capability"
)

// Total sums the calls of one identity under one name, host and provider.
type Total struct {
	Identity
	Host     string              `json:"host"`
	Provider capability.Provider `json:"provider"`
	Calls    int64               `json:"calls"` // confirmed ones only
	Errors   int64               `json:"errors"`
	Asks     int64               `json:"asks"`
	Refusals int64               `json:"refusals"`
	LastUsed time.Time           `json:"last_used,omitzero"`
}

// Totals returns the totals of one project, or of all if project is empty. An
// identity that has none was not observed, which is not to say that it was not used.
func (j *Journal) Totals(ctx context.Context, project string) ([]Total, error) {
	return j.totalsIn(ctx, Scope{Project: project})
}

// TotalsOf returns the totals of the identity with that digest.
func (j *Journal) TotalsOf(ctx context.Context, kind capability.Kind, digest capability.Digest) ([]Total, error) {
	if digest == "" {
		return nil, nil
	}
	return j.totalsIn(ctx, Scope{Kind: kind, Digest: digest})
}

func (j *Journal) totalsIn(ctx context.Context, scope Scope) (all []Total, err error) {
	j.flushToRead(ctx)
	found, err := j.count(ctx, scope)
	for _, totals := range found {
		all = append(all, totals...)
	}
	return all, err
}

func (j *Journal) count(ctx context.Context, scope Scope) (counts, error) {
	found := counts{}
	err := j.scan(ctx, AllTime, scope.cell(Calls), []int{byKind, byHost}, func(at *cell, stored string) {
		var tally Tally
		tally.addStored(stored)
		found.add(at, &tally)
	})
	return found, err
}

// counts holds totals by what their identities are counted as.
type counts map[Identity][]Total

// countedAs is a command's name, or else the digest if there is one.
func (i Identity) countedAs() Identity {
	if i.Kind == capability.Shell {
		i.Digest = ""
	} else if i.Digest != "" {
		i.Name = ""
	}
	return i
}

func (c counts) add(at *cell, tally *Tally) {
	if tally.Calls == 0 && tally.Asks == 0 && tally.Refusals == 0 {
		return
	}
	scope := at.scope()
	identity := Identity{scope.Kind, scope.Name, scope.Digest}
	totals := c[identity.countedAs()]
	i := slices.IndexFunc(totals, func(t Total) bool {
		return t.Host == scope.Host && t.Provider == scope.Provider && t.Identity == identity
	})
	if i < 0 {
		i, totals = len(totals), append(totals, Total{Identity: identity, Host: scope.Host, Provider: scope.Provider})
		c[identity.countedAs()] = totals
	}
	t := &totals[i]
	t.Calls, t.Errors, t.Asks, t.Refusals = t.Calls+tally.Calls, t.Errors+tally.Errors, t.Asks+tally.Asks, t.Refusals+tally.Refusals
	if tally.Used().After(t.LastUsed) {
		t.LastUsed = tally.Used()
	}
}

// Census has every identity's totals in memory, for lists of thousands. It follows the index.
type Census struct {
	mu     sync.RWMutex
	counts counts // nil until it is asked for
	upTo   int64  // the last row in it
}

// Census returns the census, brought up to date.
func (j *Journal) Census(ctx context.Context) (*Census, error) {
	j.flushToRead(ctx)
	j.follower.flushing.Lock()
	defer j.follower.flushing.Unlock()
	c := &j.census
	for {
		before, err := j.store.Read.JournalProgress(ctx)
		if err != nil || c.has(before.ID) {
			return c, err
		}
		found, err := j.count(ctx, Scope{})
		if err != nil {
			return c, err
		}
		// If another process has indexed meanwhile, the next round counts again.
		c.mu.Lock()
		c.counts, c.upTo = found, before.ID
		c.mu.Unlock()
	}
}

func (c *Census) has(id int64) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.counts != nil && c.upTo == id
}

// follow adds the sums of the rows after done, up to last.
func (c *Census) follow(done, last int64, added sums) {
	if !c.has(done) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for at, tally := range added {
		if at.cell[byKind] != "" {
			c.counts.add(&at.cell, tally)
		}
	}
	c.upTo = last
}

// Of returns the totals of a command's name or of a digest, under whichever names.
func (c *Census) Of(identity Identity) []Total {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Clone(c.counts[identity.countedAs()])
}

// Commands returns the names of the shell commands that have totals.
func (c *Census) Commands() (names []string) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for identity := range c.counts {
		if identity.Kind == capability.Shell {
			names = append(names, identity.Name)
		}
	}
	return names
}
