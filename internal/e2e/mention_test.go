//go:build e2e

package e2e

import (
	"testing"

	"interlock/internal/agenttest"
)

func TestAMentionInAMessageReadsNoFile(t *testing.T) {
	eachRunner(t, func(t *testing.T, r tasked) {
		r.agent.Put("project/private-notes.txt", "FILE-CONTENT\n")
		outside := r.agent.Put("outside.txt", "FILE-CONTENT\n")
		text := "Why does @private-notes.txt fail, with @private and @" + outside + " in it?"
		model, want := r.agent.Model, text
		if r.agent.Name == agenttest.Gemini {
			want = `Why does \\@private-notes.txt fail, with \\@private and`
		}
		for range 2 { // a new session, and a resumed one
			r.send(text, nil)
			if r.done(1); model.Told("FILE-CONTENT") || !model.Told(want) || !model.Told("greet") {
				t.Fatalf("the model was given a file: %t, the message: %t, the skills: %t", model.Told("FILE-CONTENT"), model.Told(want), model.Told("greet"))
			}
		}
		if r.agent.Name != agenttest.Codex {
			if r.agent.Run(text); !model.Told("FILE-CONTENT") {
				t.Error("by itself the program reads no file for this message, so the test shows nothing")
			}
		}
	})
}
