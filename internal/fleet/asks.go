package fleet

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/store"
)

// An Ask waits on its own host, where the call is held, the row is written and the
// first answer wins. The station shows a copy, and sends the person's answer back.

// waiting is a host's Asks.
type waiting struct {
	Asks []gate.Ask `json:"asks"`
}

// verdict is a person's answer to the Ask that has that id on its host.
type verdict struct {
	ID     string        `json:"id"`
	Actor  account.Actor `json:"actor"`
	Choice gate.Choice   `json:"choice"`
	Note   string        `json:"note"`
}

var (
	waitingAsks = Report[waiting]{Name: "link.asks", Topics: []store.Topic{store.TopicAsks}}
	answerAsk   = HostRequest[verdict, none]{Name: "link.answer"}
)

// remoteAsk is the station's copy of an Ask. It has an id of its own, and a new one
// if its content changes, so that an answer covers only what the person read.
type remoteAsk struct {
	gate.Ask
	idOnHost string
	content  [sha256.Size]byte
}

func (f *Fleet) carryAsks() {
	waitingAsks.Provide(f, func(context.Context) (waiting, error) {
		asks, err := f.Asks.List(account.System)
		return waiting{asks}, err
	})
	waitingAsks.Handle(f, f.takeAsks)
	answerAsk.Handle(f, func(ctx context.Context, in verdict) (none, error) {
		return none{}, f.Asks.Answer(ctx, in.Actor, in.ID, in.Choice, in.Note)
	})
	f.Asks.Connect(asksOf{f})
}

func (f *Fleet) takeAsks(ctx context.Context, from string, in waiting) error {
	if len(in.Asks) > gate.MaxAsks {
		return errMalformed
	}
	_, m, err := f.hubAndMember(from)
	if err != nil {
		return err
	}
	copies := make([]remoteAsk, len(in.Asks))
	for i, ask := range in.Asks {
		copies[i] = remoteAsk{Ask: f.Asks.Checked(ask), idOnHost: ask.ID}
		ask.Held, ask.Expires = 0, time.Time{}
		content, err := encode(ask)
		if err != nil {
			return errMalformed
		}
		copies[i].content = sha256.Sum256(content)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	for i := range copies {
		c := &copies[i]
		c.Host, c.HostName, c.Expires = m.ID, m.Name, c.Expires.Add(-m.skew)
		if known := slices.IndexFunc(m.asks, func(old remoteAsk) bool { return old.content == c.content }); known >= 0 {
			c.ID, c.Time = m.asks[known].ID, m.asks[known].Time
		} else {
			c.ID, c.Time = strings.ToLower(rand.Text()[:8]), now
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	m.asks = copies
	f.Store.Signal(store.TopicAsks)
	return nil
}

// asksOf implements [gate.Link].
type asksOf struct{ *Fleet }

func (f asksOf) Reachable() error {
	if !f.Joined() {
		return nil
	}
	if _, err := f.toStation(); err != nil {
		return fault.New(fault.Unavailable, "The station cannot be reached from this computer, so nobody can be asked. Tell the person, and try again once it is back.")
	}
	return nil
}

func (f asksOf) Waiting() (asks []gate.Ask) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.members {
		if len(m.asks) > 0 && m.online() {
			for _, ask := range m.asks {
				asks = append(asks, ask.Ask)
			}
		}
	}
	return asks
}

func (f asksOf) Answer(ctx context.Context, actor account.Actor, ask gate.Ask, choice gate.Choice, note string) error {
	_, m, err := f.hubAndMember(ask.Host)
	if err != nil {
		return err
	}
	isIt := func(each remoteAsk) bool { return each.ID == ask.ID }
	answer := verdict{Actor: actor, Choice: choice, Note: note}
	f.mu.Lock()
	if i := slices.IndexFunc(m.asks, isIt); i >= 0 {
		answer.ID = m.asks[i].idOnHost
	}
	f.mu.Unlock()
	if _, err := answerAsk.Call(ctx, f.Fleet, ask.Host, answer); err != nil {
		return err
	}
	f.mu.Lock()
	m.asks = slices.DeleteFunc(m.asks, isIt)
	f.mu.Unlock()
	f.Store.Signal(store.TopicAsks)
	return nil
}
