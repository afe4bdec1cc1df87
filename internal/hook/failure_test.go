package hook_test

import (
	"context"
	"database/sql"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"interlock/internal/capability"
	"interlock/internal/hook"
	"interlock/internal/hook/courier"
	"interlock/internal/station/stationtest"
	"interlock/store"
)

func TestUnreadableInputIsDenied(t *testing.T) {
	eachProvider(t, func(r *rig, p capability.Provider) {
		whole := r.shell(p, "ls")
		for _, payload := range []string{"", "{not json", whole[:len(whole)-3], strings.Replace(whole, `"ls"`, "7", 1)} {
			r.refuses(p, r.send(p, payload), "cannot read", "interlock disconnect "+string(p))
		}
	})
}

func TestAPayloadPastTheLimitIsDenied(t *testing.T) {
	r := newRig(t)
	r.refuses(gemini, r.send(gemini, strings.Repeat(" ", courier.MaxPayload+1)), "64 MiB")
}

func TestAPanicIsDenied(t *testing.T) {
	r := newRig(t)
	r.Hooks.Gate = nil
	for _, p := range []capability.Provider{claude, codex, gemini, cursor} {
		r.refuses(p, string(r.Hooks.Answer(t.Context(), courier.Request{Provider: string(p), Payload: []byte(r.shell(p, "ls"))})), "fault of its own")
	}
}

// tamper runs a statement on the database, as another program would.
func (r *rig) tamper(statement string) {
	db, err := sql.Open("sqlite", filepath.Join(r.Data, store.File))
	must(r.t, err)
	db.SetMaxOpenConns(1)
	r.t.Cleanup(func() { must(r.t, db.Close()) })
	_, err = db.ExecContext(r.t.Context(), statement)
	must(r.t, err)
}

func TestADatabaseThatTakesNoRowIsDenied(t *testing.T) {
	eachProvider(t, func(r *rig, p capability.Provider) {
		r.tamper(`CREATE TRIGGER full BEFORE INSERT ON journal BEGIN SELECT raise(FAIL, 'database or disk is full'); END`)
		r.refuses(p, r.send(p, r.shell(p, "ls")), "cannot write its journal")
	})
}

func TestALockedDatabaseIsDenied(t *testing.T) {
	r := newRig(t)
	r.stop()
	r.tamper("BEGIN IMMEDIATE")
	r.refuses(codex, r.send(codex, r.shell(codex, "ls")), "cannot write its journal")
}

func TestAHookNeitherCreatesNorMigratesData(t *testing.T) {
	r := newRig(t)
	r.stop()
	r.tamper("PRAGMA user_version = 1")
	r.refuses(claude, r.send(claude, r.shell(claude, "ls")), "older Interlock", "interlock update")
	r.refuses(claude, r.send(claude, r.shell(claude, "ls")), "older Interlock")

	r.Data = filepath.Join(t.TempDir(), "none")
	r.refuses(gemini, r.send(gemini, r.shell(gemini, "ls")), "no Interlock data")
	if _, err := os.Stat(r.Data); err == nil {
		t.Error("the hook created a data folder")
	}
}

// sendToServer fails the test if the hook turns to the database.
func (r *rig) sendToServer(p capability.Provider, payload string) string {
	return string(hook.Run(r.t.Context(), r.Data, courier.Request{Provider: string(p), Wait: r.wait}, strings.NewReader(payload),
		func(ctx context.Context) (*hook.Service, func() error, error) {
			r.t.Error("the hook opened the database")
			return r.openExisting(ctx)
		}))
}

func TestALostReplyIsDeniedAndNotDecidedAgain(t *testing.T) {
	r := newRig(t)
	r.stop()
	dying, err := courier.Reach(r.Data, func(address string) (net.Listener, error) { return net.Listen("unix", address) })
	must(t, err)
	defer dying.Close()
	go func() {
		if conn, err := dying.Accept(); err == nil {
			_, _ = courier.ReadRequest(conn)
			_, _ = io.WriteString(conn, courier.Pulse+"\x00\x00")
			_ = conn.Close()
		}
	}()
	r.refuses(cursor, r.sendToServer(claude, r.shell(cursor, "ls")), "did not answer")
}

func TestTheSocketWorksInAFolderWithALongPath(t *testing.T) {
	config := stationtest.Config(t)
	config.Data = filepath.Join(config.Data, strings.Repeat("long", 50))
	r := openRig(t, config)
	if reply := r.sendToServer(claude, r.shell(claude, "ls")); reply != "" {
		t.Errorf("answered %q", reply)
	}
	r.calls("ls: allow, unknown")
}

func TestAnAskIsWithdrawnWhenItsHookGoes(t *testing.T) {
	r := newRig(t)
	conn, err := courier.Reach(r.Data, func(address string) (net.Conn, error) { return net.Dial("unix", address) })
	must(t, err)
	var frames []byte
	for _, field := range []string{"claude", time.Hour.String(), "", "", r.shell(claude, "git push")} {
		frames = courier.AppendFrame(frames, field)
	}
	_, err = conn.Write(frames)
	must(t, err)
	stationtest.NextAsk(t, r.Station)
	must(t, conn.Close())
	stationtest.Eventually(t, "the Ask is withdrawn", func() bool { return r.Asks.Count() == 0 })
}

func TestStoppingTheServerDeniesWhatWaits(t *testing.T) {
	r := newRig(t)
	reply := make(chan string)
	go func() { reply <- r.sendToServer(gemini, r.shell(gemini, "git push")) }()
	stationtest.NextAsk(t, r.Station)
	r.stop()
	r.refuses(gemini, <-reply, "withdrawn")
}
