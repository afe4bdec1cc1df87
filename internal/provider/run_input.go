package provider

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
)

// Input returns what a run reads on standard input, and the arguments that go with it.
//
// Claude Code and Gemini CLI replace "@name" in a prompt with that file or MCP resource,
// and run no hook for it. A prompt may quote anybody, so here it stays text.
func Input(p capability.Provider, prompt string) (input string, args []string) {
	switch {
	case !strings.Contains(prompt, "@"):
	case p == capability.Claude:
		return claudeInput(prompt), []string{"--input-format=stream-json"}
	case p == capability.Gemini: // it has only this escape, which it leaves in
		return "Below, one backslash was put before each at sign. Read the text without them.\n\n" + strings.ReplaceAll(prompt, "@", `\@`), nil
	}
	return prompt, nil
}

// ForgetsUnfinished reports whether a provider may take a turn that did not finish out of its session.
func ForgetsUnfinished(p capability.Provider) bool { return p == capability.Gemini }

// claudeInput puts a block after the prompt, since only a message's last block is read as
// typing. Claude Code's own mark for verbatim text would also withhold the list of skills.
func claudeInput(prompt string) string {
	type block struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	var line struct {
		Type    string `json:"type"`
		Message struct {
			Role    string  `json:"role"`
			Content []block `json:"content"`
		} `json:"message"`
	}
	line.Type, line.Message.Role = "user", "user"
	line.Message.Content = []block{{"text", prompt}, {"text", "(End of the message.)"}}
	encoded, _ := json.Marshal(line, jsontext.AllowInvalidUTF8(true)) // plain fields
	return string(encoded) + "\n"
}
