package task

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// reply gathers what a run says, within the limits.
type reply struct {
	parts   []Part // those that are complete
	masked  int    // how many of them have had their secrets masked
	open    strings.Builder
	began   time.Time // when the open part did
	size    int
	dropped bool
}

func (r *reply) add(text string) {
	if text == "" || r.dropped {
		return
	}
	if r.open.Len() == 0 {
		r.began = time.Now()
	}
	room := MaxReply - r.size
	if len(text) <= room && len(r.parts) < maxParts {
		r.size += len(text)
		r.open.WriteString(text)
		return
	}
	kept := wholeWords(r.open.String() + text[:min(room, len(text))])
	r.open.Reset()
	r.open.WriteString(kept)
	r.pause()
	r.parts = append(r.parts, Part{time.Now(), "The reply is too long to keep. The run goes on, and the rest is in the provider's own session.", true})
	r.size, r.dropped = MaxReply, true
}

// pause completes the open part.
func (r *reply) pause() {
	if text := r.open.String(); strings.TrimSpace(text) != "" {
		r.parts = append(r.parts, Part{Time: r.began, Text: text})
	}
	r.open.Reset()
}

func (r *reply) note(text string) {
	if text == "" || r.dropped || len(text) > maxCause || r.size+len(text) > MaxReply || len(r.parts) >= maxParts {
		return
	}
	r.pause()
	r.parts, r.size = append(r.parts, Part{time.Now(), text, true}), r.size+len(text)
}

// complete ends the reply, and masks all of it.
func (r *reply) complete(mask func(string) string) {
	r.pause()
	r.maskParts(mask)
}

func (r *reply) maskParts(mask func(string) string) {
	for ; r.masked < len(r.parts); r.masked++ {
		r.parts[r.masked].Text = mask(r.parts[r.masked].Text)
	}
}

// shown returns the reply with its secrets masked. The open part's last word is
// held back, since half a secret is not recognised.
func (r *reply) shown(mask func(string) string) []Part {
	r.maskParts(mask)
	parts := slices.Clip(r.parts)
	if text := wholeWords(r.open.String()); strings.TrimSpace(text) != "" {
		parts = append(parts, Part{Time: r.began, Text: mask(text)})
	}
	return parts
}

// wholeWords cuts off the ASCII word at the end, which may be incomplete. A script that has no spaces still streams.
func wholeWords(text string) string {
	return strings.TrimRightFunc(strings.ToValidUTF8(text, ""), func(r rune) bool { return r <= unicode.MaxASCII && !unicode.IsSpace(r) })
}
