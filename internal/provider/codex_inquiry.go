package provider

import (
	"slices"

	"interlock/internal/capability"
)

// HookQuestion asks Codex which hooks it has. Its input must stay open until it has answered.
const HookQuestion = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"interlock","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{}}
`

// listedHook is a hook in the answer.
type listedHook struct {
	Event   string `json:"eventName"`
	Command string `json:"command"`
	Enabled bool   `json:"enabled"`
	Trust   string `json:"trustStatus"`
}

func (h listedHook) guards() bool {
	return h.Event == "preToolUse" && runsInterlock(h.Command, capability.Codex) && h.Enabled && (h.Trust == "trusted" || h.Trust == "managed")
}

// ReadHookAnswer reports whether a line answers [HookQuestion], and if so whether Interlock's hook will run before each tool.
func ReadHookAnswer(line []byte) (answered, guarded bool) {
	var answer struct {
		ID     int `json:"id"`
		Result struct {
			Folders []struct {
				Hooks []listedHook `json:"hooks"`
			} `json:"data"`
		} `json:"result"`
	}
	if decodePayload(line, &answer) != nil || answer.ID != 2 {
		return false, false
	}
	folders := answer.Result.Folders
	return true, len(folders) > 0 && slices.ContainsFunc(folders[0].Hooks, listedHook.guards)
}
