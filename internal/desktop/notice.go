package desktop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"interlock/internal/clip"
	"interlock/internal/gate"
)

const (
	// noticeGap is the least time between two notifications, however many Asks an agent raises.
	noticeGap = 10 * time.Second
	// maxName is how many characters of an agent's text a notification holds.
	maxName = 60
)

// Notice is a notification. Only its title may hold outside text: some desktops read a body as markup.
type Notice struct {
	Title, Body string
	Link        string // what a click opens, where the desktop reports clicks
}

// Screen shows one notice at a time.
type Screen interface {
	Show(context.Context, Notice) error
	Withdraw(context.Context)
}

// Announce tells of each new Ask until ctx ends, and withdraws the notice when none waits.
// It calls waiting after each signal on changed. The notice has no way to answer.
func Announce(ctx context.Context, screen Screen, changed <-chan struct{}, waiting func() []gate.Ask, link string) {
	var told []gate.Ask
	var quiet <-chan time.Time // not nil while the last notice is too recent for another
	for {
		select {
		case <-ctx.Done():
			screen.Withdraw(context.WithoutCancel(ctx))
			return
		case <-changed:
		case <-quiet:
			quiet = nil
		}
		asks := waiting()
		if len(asks) == 0 {
			screen.Withdraw(ctx)
			continue
		}
		newest := asks[len(asks)-1]
		if quiet == nil && !slices.ContainsFunc(told, func(ask gate.Ask) bool { return ask.ID == newest.ID }) {
			told, quiet = asks, time.After(noticeGap)
			_ = screen.Show(ctx, notice(newest, len(asks), link)) // many stations have no desktop
		}
	}
}

// notice names the action but not its arguments: a locked screen shows it too.
func notice(ask gate.Ask, waiting int, link string) Notice {
	name := strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return '\ufffd'
		}
		return r
	}, ask.Name)
	body := "Answer in Interlock's Approvals."
	if waiting > 1 {
		body = fmt.Sprintf("%d Asks are waiting. %s", waiting, body)
	}
	return Notice{Title: cmp.Or(ask.Provider.Title(), "An agent") + " asks: " + clip.Letters(name, maxName), Body: body, Link: link}
}
