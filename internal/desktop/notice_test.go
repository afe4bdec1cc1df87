package desktop

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"interlock/internal/capability"
	"interlock/internal/gate"
)

type board struct {
	mu    sync.Mutex
	asks  []gate.Ask
	shown []string
	up    bool
}

func (b *board) with(use func()) { b.mu.Lock(); defer b.mu.Unlock(); use() }

func (b *board) Show(_ context.Context, n Notice) error {
	b.with(func() { b.shown, b.up = append(b.shown, n.Title+" | "+n.Body), true })
	return nil
}

func (b *board) Withdraw(context.Context) { b.with(func() { b.up = false }) }

func TestAFloodOfAsksIsFoldedAndNoneIsToldTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, changed := &board{}, make(chan struct{})
		go Announce(t.Context(), b, changed, func() (asks []gate.Ask) {
			b.with(func() { asks = slices.Clone(b.asks) })
			return asks
		}, "")
		change := func(edit func()) { b.with(edit); changed <- struct{}{}; synctest.Wait() }
		for i := range 50 {
			change(func() { b.asks = append(b.asks, gate.Ask{ID: strconv.Itoa(i), Name: "tool" + strconv.Itoa(i)}) })
		}
		time.Sleep(3 * noticeGap)
		change(func() { b.asks = b.asks[:10] })
		change(func() { b.asks = nil })
		want := []string{
			"An agent asks: tool0 | Answer in Interlock's Approvals.",
			"An agent asks: tool49 | 50 Asks are waiting. Answer in Interlock's Approvals.",
		}
		b.with(func() {
			if !slices.Equal(b.shown, want) || b.up {
				t.Errorf("shown %q, and still up: %t", b.shown, b.up)
			}
		})
	})
}

func TestANoticeHoldsOneShortLineOfAnAgentsText(t *testing.T) {
	ask := gate.Ask{Name: "<b>a\n\u202e\x00\xff" + strings.Repeat("é", 100), Preview: "the arguments"}
	ask.Provider = capability.Codex
	want := Notice{Title: "Codex asks: <b>a\ufffd\ufffd\ufffd\ufffd" + strings.Repeat("é", 51) + "…", Body: "Answer in Interlock's Approvals."}
	if got := notice(ask, 1, ""); got != want {
		t.Errorf("got %q", got)
	}
}
