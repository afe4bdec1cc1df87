package vault

import (
	"slices"
	"strings"
	"sync"

	"interlock/internal/capability"
)

// withheld are the secrets that are masked even in a text that must otherwise stay exact.
type withheld struct {
	replacer *strings.Replacer
	// starts has a bit for the first bytes of each form. Most texts hold no secret, and
	// testing it is several times quicker than the replacer, which also copies.
	starts [1 << 10]uint64
	forms  map[uint32][]string // by their first bytes
}

// withholding lists the withheld secrets by where they come from.
type withholding struct {
	mu                     sync.Mutex
	stored, inline, tokens []string
}

// Withhold names the secrets of Environment that RedactWithheld removes, in place of earlier ones, and remembers them.
func (v *Vault) Withhold(secrets ...string) { v.withhold(&v.withholding.stored, secrets) }

// WithholdInline is Withhold for the credentials in servers' configurations.
func (v *Vault) WithholdInline(secrets ...string) { v.withhold(&v.withholding.inline, secrets) }

// WithholdTokens is Withhold for the tokens of sign-ins to servers.
func (v *Vault) WithholdTokens(secrets ...string) { v.withhold(&v.withholding.tokens, secrets) }

func (v *Vault) withhold(list *[]string, secrets []string) {
	v.Remember(secrets...)
	v.withholding.mu.Lock()
	defer v.withholding.mu.Unlock()
	if slices.Equal(*list, secrets) {
		return
	}
	*list = slices.Clone(secrets)
	forms := formsOf(slices.Concat(v.withholding.stored, v.withholding.inline, v.withholding.tokens))
	if len(forms) == 0 {
		v.withheld.Store(nil)
		return
	}
	w := &withheld{replacer: newReplacer(forms, func(string) string { return capability.Withheld }), forms: map[uint32][]string{}}
	for _, form := range forms {
		start := firstBytes(form)
		w.starts[startBit(start)/64] |= 1 << (startBit(start) % 64)
		w.forms[start] = append(w.forms[start], form)
	}
	v.withheld.Store(w)
}

// Withholds reports whether RedactWithheld has anything to look for.
func (v *Vault) Withholds() bool { return v.withheld.Load() != nil }

// RedactWithheld puts capability.Withheld for the withheld secrets, and changes nothing else.
func (v *Vault) RedactWithheld(text string) string {
	w := v.withheld.Load()
	for i := 0; w != nil && i+MinSecret <= len(text); i++ {
		start := firstBytes(text[i:])
		if bit := startBit(start); w.starts[bit/64]>>(bit%64)&1 == 0 {
			continue
		}
		if slices.ContainsFunc(w.forms[start], func(form string) bool { return strings.HasPrefix(text[i:], form) }) {
			return text[:i] + w.replacer.Replace(text[i:])
		}
	}
	return text
}

func firstBytes(text string) uint32 {
	_ = text[3]
	return uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
}

func startBit(start uint32) uint32 { return start * 0x9e3779b1 >> 16 }

func wholeMask(string) string { return capability.Mask }
