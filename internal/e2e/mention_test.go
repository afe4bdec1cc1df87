//go:build e2e

package e2e

import (
	"testing"

	"interlock/internal/agenttest"
)

// Gemini CLI's mentions are in TestNothingRunsUnaskedInATaskOfGemini, and Codex has none.
func TestAMentionInAMessageReadsNoFile(t *testing.T) {
	r := newTasked(t, agenttest.Claude)
	r.agent.Put("project/private-notes.txt", "FILE-CONTENT\n")
	outside := r.agent.Put("outside.txt", "FILE-CONTENT\n")
	text, model := "Why does @private-notes.txt fail, with @private and @"+outside+" in it?", r.agent.Model
	for range 2 { // a new session, and a resumed one
		r.send(text, nil)
		if r.done(1); model.Told("FILE-CONTENT") || !model.Told(text) || !model.Told("greet") {
			t.Fatalf("the model was given a file: %t, the message: %t, the skills: %t", model.Told("FILE-CONTENT"), model.Told(text), model.Told("greet"))
		}
	}
	if r.agent.Run(text); !model.Told("FILE-CONTENT") {
		t.Error("by itself the program reads no file for this message, so the test shows nothing")
	}
}
