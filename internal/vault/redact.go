package vault

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
)

// minSecret is the length of the shortest value that is searched for. A shorter
// one would match ordinary words, and the masks would give it away.
const minSecret = 6

// shapeWindow is how far past a cut Preview reads, to recognise by its shape a
// secret that begins before it.
const shapeWindow = 1 << 10

// known is the set of values to redact.
type known struct {
	mu       sync.Mutex
	forms    map[string]struct{}
	longest  atomic.Int64
	replacer atomic.Pointer[strings.Replacer] // nil when forms has changed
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
		if _, seen := k.forms[secret]; seen || len(secret) < minSecret {
			continue
		}
		for _, form := range encodings(secret) {
			k.forms[form] = struct{}{}
			k.longest.Store(max(k.longest.Load(), int64(len(form))))
		}
		k.replacer.Store(nil)
	}
}

func encodings(secret string) []string {
	quoted, _ := jsontext.AppendQuote(nil, secret) // invalid UTF-8 is replaced, as any encoder would
	return []string{
		secret,
		string(quoted[1 : len(quoted)-1]),
		url.QueryEscape(secret),
		url.PathEscape(secret),
		base64.RawStdEncoding.EncodeToString([]byte(secret)),
		base64.RawURLEncoding.EncodeToString([]byte(secret)),
	}
}

func (k *known) replace(text string) string {
	if k.longest.Load() == 0 {
		return text
	}
	replacer := k.replacer.Load()
	if replacer == nil {
		replacer = k.compile()
	}
	return replacer.Replace(text)
}

func (k *known) compile() *strings.Replacer {
	k.mu.Lock()
	defer k.mu.Unlock()
	// Longest first, so that a secret that begins with another goes whole.
	forms := slices.SortedFunc(maps.Keys(k.forms), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := make([]string, 0, 2*len(forms))
	for _, form := range forms {
		pairs = append(pairs, form, capability.Mask)
	}
	replacer := strings.NewReplacer(pairs...)
	k.replacer.Store(replacer)
	return replacer
}

// Redact masks every remembered value in text, and whatever has a secret's shape.
func (v *Vault) Redact(text string) string {
	return capability.MaskArguments(v.known.replace(text))
}

// RedactKnown masks the remembered values alone, for text that must otherwise stay exact.
func (v *Vault) RedactKnown(text string) string { return v.known.replace(text) }

// RedactForReview is Redact for an action that a person is about to decide on.
// No mask of a mere shape covers more than a word, so that an agent cannot hide
// a command by writing it where a secret would stand.
func (v *Vault) RedactForReview(text string) string {
	return capability.MaskWords(v.known.replace(text))
}

// RedactSource is RedactForReview for a script or for prose, whose code it leaves readable.
func (v *Vault) RedactSource(text string) string {
	return capability.MaskSource(v.known.replace(text))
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
			return strings.ToValidUTF8(redacted[:min(limit, len(redacted))], "")
		}
	}
}
