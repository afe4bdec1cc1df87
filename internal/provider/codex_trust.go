package provider

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

// Codex runs a hook only once a person has reviewed it, and skips it in silence
// until then. It records a review in config.toml, as the hash of the hook's
// definition under a key made of its file, event and position.

// codexHook is one of Interlock's handlers, as Codex knows it.
type codexHook struct{ key, hash string }

func codexHooks(hooks *configfile.Document) []codexHook {
	var found []codexHook
	for _, event := range hooks.Get("hooks").Items() {
		label := snakeCase(event.Name())
		for _, own := range ownHandlers(capability.Codex, event) {
			// The fields are in the order of their names, as Codex hashes them.
			type definition struct {
				Async     bool   `json:"async"`
				Command   string `json:"command"`
				OnFailure string `json:"onFailure,omitzero"`
				Status    string `json:"statusMessage,omitzero"`
				Timeout   int64  `json:"timeout"`
				Type      string `json:"type"`
			}
			const defaultTimeout = 600
			path, hook := own.Path(), definition{Timeout: defaultTimeout}
			_ = own.Decode(&hook) // what Codex cannot read either gets a hash that matches no review
			text, _ := json.Marshal(struct {
				Event   string        `json:"event_name"`
				Hooks   [1]definition `json:"hooks"`
				Matcher string        `json:"matcher,omitzero"`
			}{label, [1]definition{hook}, event.Get(path[2], "matcher").Text()})
			found = append(found, codexHook{
				key:  strings.Join([]string{hooks.Path, label, path[2], path[4]}, ":"),
				hash: fmt.Sprintf("sha256:%x", sha256.Sum256(text)),
			})
		}
	}
	return found
}

func snakeCase(name string) string {
	var snake strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

func (h codexHook) state(config *configfile.Document) configfile.Node {
	return config.Get("hooks", "state", h.key)
}

func (h codexHook) trusted(config *configfile.Document) bool {
	return h.state(config).Get("trusted_hash").Text() == h.hash
}

// trustHooks records the review of Interlock's handlers, and of no others.
func trustHooks(config *configfile.Edit, hooks *configfile.Document) error {
	for _, hook := range codexHooks(hooks) {
		if hook.trusted(config.Document()) {
			continue
		}
		config.Show(hook.key)
		err := config.Set(struct {
			Hash string `json:"trusted_hash" toml:"trusted_hash"`
		}{hook.hash}, "hooks", "state", hook.key)
		if err != nil {
			return err
		}
	}
	return nil
}
