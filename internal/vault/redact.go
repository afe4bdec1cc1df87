package vault

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"interlock/internal/capability"
	"interlock/internal/clip"
)

// shapeWindow is how far past a cut Preview reads, to recognise by its shape a
// secret that begins before it.
const shapeWindow = 1 << 10

// known is the set of values to redact.
type known struct {
	mu      sync.Mutex
	forms   map[string]struct{}
	longest atomic.Int64
	whole   atomic.Pointer[strings.Replacer] // nil when forms has changed
	byWord  atomic.Pointer[strings.Replacer] // likewise
	marked  atomic.Pointer[marked]
}

// Remember makes Redact remove the values from now on, in their usual encodings.
func (v *Vault) Remember(secrets ...string) {
	k := &v.known
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.forms == nil {
		k.forms = map[string]struct{}{}
	}
	for _, secret := range secrets {
		if _, seen := k.forms[secret]; seen || len(secret) < MinSecret {
			continue
		}
		for _, form := range Encodings(secret) {
			k.forms[form] = struct{}{}
			k.reach(len(form))
		}
		k.changed()
	}
}

// Forget undoes Remember, for values that open nothing any more.
func (v *Vault) Forget(secrets ...string) {
	k := &v.known
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, secret := range secrets {
		for _, form := range Encodings(secret) {
			delete(k.forms, form)
		}
	}
	k.changed()
}

// reach notes that a form can be that long.
func (k *known) reach(length int) {
	for was := k.longest.Load(); was < int64(length) && !k.longest.CompareAndSwap(was, int64(length)); {
		was = k.longest.Load()
	}
}

func (k *known) changed() {
	k.whole.Store(nil)
	k.byWord.Store(nil)
}

// replace puts each form's mask in its place, with the replacer that is kept for that mask.
func (k *known) replace(text string, kept *atomic.Pointer[strings.Replacer], mask func(form string) string) string {
	if k.longest.Load() == 0 {
		return text
	}
	if m := k.marked.Load(); m != nil {
		text = m.replace(text, mask)
	}
	replacer := kept.Load()
	if replacer == nil {
		replacer = k.compile(kept, mask)
	}
	return replacer.Replace(text)
}

func (k *known) compile(kept *atomic.Pointer[strings.Replacer], mask func(string) string) *strings.Replacer {
	k.mu.Lock()
	defer k.mu.Unlock()
	replacer := newReplacer(slices.Collect(maps.Keys(k.forms)), mask)
	kept.Store(replacer)
	return replacer
}

func newReplacer(forms []string, mask func(string) string) *strings.Replacer {
	// Longest first, so that a secret that begins with another goes whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := make([]string, 0, 2*len(forms))
	for _, form := range forms {
		pairs = append(pairs, form, mask(form))
	}
	return strings.NewReplacer(pairs...)
}

func (k *known) maskWhole(text string) string { return k.replace(text, &k.whole, wholeMask) }

func (k *known) maskByWord(text string) string { return k.replace(text, &k.byWord, maskEachWord) }

// maskEachWord keeps what parts a shell's words and commands. An agent can have any
// text remembered, by writing it into a project's server settings as a secret.
func maskEachWord(form string) string {
	var out strings.Builder
	inWord := false
	for _, r := range strings.ReplaceAll(form, `\n`, "\n") {
		parts := strings.ContainsRune(" \t\r\n;|&<>()`", r)
		switch {
		case r == '\n' && !strings.ContainsRune(form, r): // it is JSON's
			out.WriteString(`\n`)
		case parts:
			out.WriteRune(r)
		case !inWord:
			out.WriteString(capability.Mask)
		}
		inWord = !parts
	}
	return out.String()
}

// Redact masks every remembered value in text, and whatever has a secret's shape.
func (v *Vault) Redact(text string) string {
	return capability.MaskArguments(v.known.maskWhole(text))
}

// RedactKnown masks the remembered values alone, for text that must otherwise stay exact.
func (v *Vault) RedactKnown(text string) string { return v.known.maskWhole(text) }

// RedactForReview is Redact for an action that a person is about to decide on.
// No mask covers more than a word, so that an agent cannot pass a command off
// as one secret.
func (v *Vault) RedactForReview(text string) string {
	return capability.MaskWords(v.known.maskByWord(text))
}

// RedactSource is RedactForReview for a script or for prose, whose code it leaves readable.
func (v *Vault) RedactSource(text string) string {
	return capability.MaskSource(v.known.maskByWord(text))
}

// Preview returns at most limit bytes of the redacted start of text, as valid
// UTF-8. Its cost does not grow with the length of text.
func (v *Vault) Preview(text []byte, limit int) string {
	margin := max(shapeWindow, int(v.known.longest.Load()))
	// Masks can be shorter than what they hide. Read on until the cut lies a whole
	// margin before the end of what was read, where a secret may be incomplete.
	for window := limit + 2*margin; ; window *= 2 {
		redacted := v.Redact(string(text[:min(window, len(text))]))
		if window >= len(text) || len(redacted) >= limit+margin {
			return clip.Bytes(redacted, limit)
		}
	}
}
