package desktop

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	notifications     = "org.freedesktop.Notifications"
	notificationsPath = "/org/freedesktop/Notifications"
	busWait           = 3 * time.Second
)

// SessionBus connects to the bus that the environment names. Unlike the library, it neither guesses one nor starts one.
func SessionBus() (bus *dbus.Conn, address string, err error) {
	address = os.Getenv("DBUS_SESSION_BUS_ADDRESS")
	if dir := os.Getenv("XDG_RUNTIME_DIR"); address == "" && dir != "" {
		address = "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(dir, "bus"))
	}
	if address == "" {
		return nil, "", errors.New("DBUS_SESSION_BUS_ADDRESS is not set")
	}
	if bus, err = dbus.Dial(address); err != nil {
		return nil, "", err
	}
	defer time.AfterFunc(busWait, func() { _ = bus.Close() }).Stop()
	if err = bus.Auth(nil); err == nil {
		err = bus.Hello()
	}
	if err != nil {
		return nil, "", errors.Join(err, bus.Close())
	}
	return bus, address, nil
}

// NewScreen returns the user's desktop. It holds a connection only while a notice is shown.
func NewScreen() Screen { return &screen{} }

type screen struct {
	bus *dbus.Conn
	id  atomic.Uint32 // of the notice that is shown
}

func (s *screen) Show(ctx context.Context, notice Notice) (err error) {
	if s.bus == nil || !s.bus.Connected() {
		if s.bus, _, err = SessionBus(); err != nil {
			return err
		}
		s.id.Store(0)
		s.followClicks(ctx, notice.Link)
	}
	var id uint32
	err = s.call(ctx, "Notify", "Interlock", s.id.Load(), "dialog-question", notice.Title, notice.Body,
		[]string{"default", "Open Approvals"}, map[string]dbus.Variant{}, int32(-1)).Store(&id)
	s.id.Store(id)
	return err
}

func (s *screen) followClicks(ctx context.Context, link string) {
	ctx, cancel := context.WithTimeout(ctx, busWait)
	defer cancel()
	// Without the match the notice still shows, and a click does nothing.
	_ = s.bus.AddMatchSignalContext(ctx, dbus.WithMatchSender(notifications), dbus.WithMatchInterface(notifications), dbus.WithMatchMember("ActionInvoked"))
	signals := make(chan *dbus.Signal, 8)
	bus := s.bus
	bus.Signal(signals) // closed with the connection
	go func() {
		for signal := range signals {
			if len(signal.Body) == 2 && signal.Body[0] == s.id.Load() {
				go openInSession(bus, link)
			}
		}
	}()
}

// openInSession asks the desktop's portal first: a service may have started before there was a display to name.
func openInSession(bus *dbus.Conn, link string) {
	portal := bus.Object("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop")
	if portal.Call("org.freedesktop.portal.OpenURI.OpenURI", 0, "", link, map[string]dbus.Variant{}).Err != nil {
		_ = Open(link) // there is nobody to tell
	}
}

func (s *screen) Withdraw(ctx context.Context) {
	if s.bus == nil {
		return
	}
	s.call(ctx, "CloseNotification", s.id.Load()) // which fails if it has expired
	_ = s.bus.Close()
	s.bus = nil
}

func (s *screen) call(ctx context.Context, method string, args ...any) *dbus.Call {
	ctx, cancel := context.WithTimeout(ctx, busWait)
	defer cancel()
	return s.bus.Object(notifications, notificationsPath).CallWithContext(ctx, notifications+"."+method, 0, args...)
}
