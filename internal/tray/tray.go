//go:build !darwin || cgo

// Package tray shows the station's state in the notification area. It only reads
// the server's presence: it has no credential, and can change and answer nothing.
package tray

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"fyne.io/systray"
	"github.com/gofrs/flock"

	"interlock/internal/desktop"
	"interlock/internal/fault"
	"interlock/internal/station"
)

// Run shows the icon of a data folder until ctx ends or the person removes it. Call it from the main goroutine.
func Run(ctx context.Context, data string) error {
	lock := flock.New(filepath.Join(data, "tray.lock"))
	defer lock.Close()
	if got, err := lock.TryLock(); err != nil {
		return fault.New(fault.NotFound, "Cannot use the data folder: %v. Run `interlock serve` once to create it.", err)
	} else if !got {
		return fault.New(fault.Conflict, "The icon of %s is shown already.", data)
	}
	if err := findDesktop(); err != nil {
		return fault.New(fault.Unavailable, "There is no desktop to show an icon on: %v. Interlock runs without one.", err)
	}
	systray.Run(func() {
		m := newMenu()
		m.show(present(data))
		go m.follow(ctx, data)
	}, nil)
	return nil
}

func present(data string) station.Presence {
	presence, _ := station.Present(data) // no server has no address
	return presence
}

type menu struct {
	state, asks, open, copy, quit *systray.MenuItem
	shown                         station.Presence
}

func newMenu() *menu {
	m := &menu{state: systray.AddMenuItem("", ""), asks: systray.AddMenuItem("", "")}
	systray.AddSeparator()
	m.open, m.copy = systray.AddMenuItem("Open Interlock", ""), systray.AddMenuItem("Copy URL", "")
	systray.AddSeparator()
	m.quit = systray.AddMenuItem("Remove this icon", "")
	m.state.Disable()
	return m
}

func (m *menu) follow(ctx context.Context, data string) {
	defer systray.Quit()
	browse := func(path string) {
		if address := present(data).Address; address != "" {
			_ = desktop.Open("http://" + address + path) // the opener tells the person itself
		}
	}
	onClick(m.quit, systray.Quit)
	onClick(m.open, func() { browse("/") })
	onClick(m.asks, func() { browse("/approvals") })
	onClick(m.copy, func() {
		url := present(data).Endpoint
		if err := desktop.Copy(url); err != nil {
			m.copy.SetTitle(fmt.Sprintf("%s (%v)", url, err))
		}
	})
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if now := present(data); now != m.shown {
				m.show(now)
			}
		}
	}
}

// onClick never stops listening to act: the library drops a click that nobody is waiting for.
func onClick(item *systray.MenuItem, act func()) {
	go func() {
		for range item.ClickedCh {
			go act()
		}
	}()
}

func (m *menu) show(p station.Presence) {
	m.shown = p
	open := p.Open && p.Problem == ""
	state, asks := "Agent access: Closed", "No Ask is waiting"
	switch {
	case p.Address == "":
		state = "Not running"
	case open:
		state = "Agent access: Open"
	case p.Open:
		state += " (its port is in use)"
	}
	if p.Asks == 1 {
		asks = "1 Ask is waiting"
	} else if p.Asks > 1 {
		asks = fmt.Sprint(p.Asks, " Asks are waiting")
	}
	for item, enabled := range map[*systray.MenuItem]bool{m.asks: p.Asks > 0, m.open: p.Address != "", m.copy: open} {
		if enabled {
			item.Enable()
		} else {
			item.Disable()
		}
	}
	m.state.SetTitle(state)
	m.asks.SetTitle(asks)
	m.copy.SetTitle("Copy URL")
	systray.SetIcon(icon(p.Address != "", open, p.Asks > 0))
	systray.SetTooltip("Interlock. " + state + ". " + asks + ".")
}
