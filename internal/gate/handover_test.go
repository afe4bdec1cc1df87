package gate_test

import (
	"testing"

	"interlock/internal/gate"
	. "interlock/internal/station/stationtest"
)

func TestAnAskLeftToTheTerminalAdmitsNoOtherClient(t *testing.T) {
	b := newBench(t)
	hook := hooked(search("", "{}"))
	hook.HandOver, hook.LeaveAsk = true, true
	_, err := b.Gate.Begin(t.Context(), hook)
	Must(t, err)
	call := unheld(search("a", "{}"))
	b.expect(b.start(call), "pending")
	call.Client = "claude-code"
	b.expect(b.start(call), "allowed")
}

func TestClosingAnAreaWithdrawsAYesGivenAtTheHook(t *testing.T) {
	b := newBench(t)
	hook := hooked(search("", "{}"))
	hook.HandOver = true
	said := b.start(hook)
	b.answer(gate.Once, "")
	b.expect(said, "allowed")
	for _, on := range []bool{false, true} {
		_, err := b.Settings.SetAreas(t.Context(), Admin, on, hook.Area)
		Must(t, err)
	}
	b.expect(b.start(unheld(search("a", "{}"))), "pending")
}
