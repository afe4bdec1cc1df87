package vault

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

// Mark recognises one spelling of a secret in a text, without holding it. Marks let
// a process that cannot decrypt the secrets, as a hook cannot, keep them out of the journal.
type Mark struct {
	Length int    `json:"length"`
	Hint   uint16 `json:"hint"` // of a rolling hash, which spares most places the fingerprint
	Sum    string `json:"sum"`
}

// Marks returns the marks of the secrets' usual encodings.
func (v *Vault) Marks(secrets ...string) (marks []Mark) {
	base := v.rollingBase()
	for _, form := range formsOf(secrets) {
		marks = append(marks, Mark{len(form), hint(roll(form, base)), v.markSum(form)})
	}
	return marks
}

// Recognise makes Redact remove what the marks stand for, in place of earlier marks.
func (v *Vault) Recognise(marks []Mark) {
	if len(marks) == 0 {
		v.known.marked.Store(nil)
		return
	}
	m := &marked{base: v.rollingBase(), sum: v.markSum}
	for _, mark := range slices.SortedFunc(slices.Values(marks), func(a, b Mark) int { return cmp.Compare(b.Length, a.Length) }) {
		if last := len(m.byLength) - 1; last >= 0 && m.byLength[last][0].Length == mark.Length {
			m.byLength[last] = append(m.byLength[last], mark)
		} else if mark.Length > 0 {
			m.byLength = append(m.byLength, []Mark{mark})
			v.known.reach(mark.Length)
		}
	}
	v.known.marked.Store(m)
}

func (v *Vault) rollingBase() uint64 { return binary.BigEndian.Uint64(v.Key("marks")) | 1 }

func (v *Vault) markSum(form string) string { return v.Fingerprint([]byte("mark"), []byte(form)) }

func roll(text string, base uint64) (hash uint64) {
	for i := range len(text) {
		hash = (hash + uint64(text[i])) * base
	}
	return hash
}

func hint(hash uint64) uint16 { return uint16(hash >> 48) }

type marked struct {
	base     uint64
	sum      func(form string) string
	byLength [][]Mark // longest first, so that a secret that holds another goes whole
}

func (m *marked) replace(text string, mask func(form string) string) string {
	for _, marks := range m.byLength {
		for _, form := range m.find(text, marks) {
			text = strings.ReplaceAll(text, form, mask(form))
		}
	}
	return text
}

// find returns the parts of text that have one of the marks, which are of one length.
func (m *marked) find(text string, marks []Mark) (forms []string) {
	length := marks[0].Length
	if len(text) < length {
		return nil
	}
	hash, leaving := roll(text[:length], m.base), uint64(1)
	for range length {
		leaving *= m.base
	}
	for start := 0; ; start++ {
		for i := range marks {
			if marks[i].Hint != hint(hash) {
				continue
			}
			if form := text[start : start+length]; !slices.Contains(forms, form) && m.sum(form) == marks[i].Sum {
				forms = append(forms, form)
			}
		}
		if start+length == len(text) {
			return forms
		}
		hash = (hash - uint64(text[start])*leaving + uint64(text[start+length])) * m.base
	}
}
