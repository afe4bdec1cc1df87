package gate_test

import (
	"testing"

	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
)

func TestACallKeepsTheNameUnderWhichItWasAsked(t *testing.T) {
	b := newBench(t)
	const line = "ls && git push"
	said := b.start(hooked(gate.Action{Subject: policy.Action{Category: policy.Shell, Line: line}, Arguments: []byte(line)}))
	b.answer(gate.Always, "")
	if b.expect(said, "allowed"); b.events(journal.KindCall)[0].Name != "git push" {
		t.Errorf("the calls are %+v", b.events(journal.KindCall))
	}
}
