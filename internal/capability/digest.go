package capability

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// Sum returns the digest of exactly these bytes.
func Sum(data []byte) Digest {
	sum := sha256.Sum256(data)
	return FromSum(sum[:])
}

// FromSum spells a SHA-256 sum as a digest.
func FromSum(sum []byte) Digest {
	var text [len("sha256:") + 2*sha256.Size]byte
	return Digest(hex.AppendEncode(append(text[:0], "sha256:"...), sum))
}

// encoder writes lists of strings so that no two sequences share an encoding:
// a line for each list, and each string as "<length>:<bytes>,".
type encoder struct{ text []byte }

func newEncoder(kind string) *encoder {
	e := &encoder{text: make([]byte, 0, 1024)}
	e.strings("interlock", kind, "1")
	return e
}

func (e *encoder) strings(values ...string) {
	for _, value := range values {
		e.text = append(strconv.AppendInt(e.text, int64(len(value)), 10), ':')
		e.text = append(append(e.text, value...), ',')
	}
	e.text = append(e.text, '\n')
}

func (e *encoder) digest() Digest { return Sum(e.text) }
