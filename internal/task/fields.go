package task

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/provider"
)

func checkID(id string) error {
	if !validID(id) {
		return fault.Field("id", "An id has up to 64 lower-case letters, digits and hyphens.")
	}
	return nil
}

func checkProvider(p capability.Provider) error {
	if !slices.Contains(provider.Runnable(), p) {
		return fault.Field("provider", "Tasks run with claude, codex or gemini. Choose one of them.")
	}
	return nil
}

func checkModel(model string) error {
	if model != "" && !provider.IsWord(model) {
		return fault.Field("model", "A model's name starts with a letter or digit, and has no spaces or quotes.")
	}
	return nil
}

// title returns one clean line.
func (s *Service) title(text string) (string, error) {
	if text = oneLine(text); utf8.RuneCountInString(text) > MaxTitle {
		return "", fault.Field("title", "A title has %d characters at most.", MaxTitle)
	}
	return s.Vault.Redact(text), nil
}

func oneLine(text string) string {
	blank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), blank), " ")
}

// headline makes a title of a message's first line.
func headline(text string) string {
	const length = 60
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	letters := []rune(oneLine(first))
	if len(letters) <= length {
		return string(letters)
	}
	title := string(letters[:length])
	if space := strings.LastIndexByte(title, ' '); space > len(title)/2 {
		title = title[:space]
	}
	return title + "…"
}

func checkSelections(given []catalog.Ref) (selections []catalog.Ref, err error) {
	const maxName = 256
	for _, ref := range given {
		switch {
		case ref.Kind != capability.MCP && ref.Kind != capability.Skill:
			return nil, fault.Field("selections", "Only a server or a skill can be selected.")
		case ref.Name == "" || ref.Digest == "" || len(ref.Name) > maxName || len(ref.Digest) > maxName:
			return nil, fault.Field("selections", "A selection needs its name and its digest.")
		case slices.Contains(selections, ref):
		case len(selections) == MaxSelections:
			return nil, fault.Field("selections", "A message has %d selections at most.", MaxSelections)
		default:
			selections = append(selections, ref)
		}
	}
	return selections, nil
}
