package proc

import (
	"io"
	"slices"
	"strings"
	"sync"
)

const (
	tailKept = 64 << 10
	// tailMargin is kept as well and never shown: a secret may have been cut in two there.
	tailMargin = 8 << 10
)

// Tail keeps the end of what a program wrote. It is redacted when read, so that
// a secret split between writes is still found.
type Tail struct {
	Redact func(string) string

	mu   sync.Mutex
	data []byte
}

func (o *Tail) Write(data []byte) (int, error) {
	const limit = tailKept + tailMargin
	o.mu.Lock()
	defer o.mu.Unlock()
	o.data = append(o.data, data[max(0, len(data)-limit):]...)
	if len(o.data) > 2*limit {
		o.data = append(o.data[:0], o.data[len(o.data)-limit:]...)
	}
	return len(data), nil
}

// ReadFrom spares each program the 32 KiB that io.Copy would hold for as long as it runs.
func (o *Tail) ReadFrom(r io.Reader) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{o}, struct{ io.Reader }{r}, make([]byte, 2<<10))
}

// Line adds a line.
func (o *Tail) Line(data []byte) {
	_, _ = o.Write(append(slices.Clip(data), '\n'))
}

// Text returns what is kept.
func (o *Tail) Text() string {
	o.mu.Lock()
	raw := string(o.data)
	o.mu.Unlock()
	text := o.Redact(raw)
	if len(raw) >= tailKept+tailMargin {
		text = tail(text, min(tailKept, max(0, len(text)-tailMargin)))
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// LastWords returns the few lines that usually say why a program ended.
func (o *Tail) LastWords() string {
	return strings.ToValidUTF8(tail(strings.TrimSpace(o.Text()), 1000), "")
}

// tail returns at most size bytes from the end, in whole lines where there are any.
func tail(text string, size int) string {
	if len(text) <= size {
		return text
	}
	text = text[len(text)-size:]
	if _, rest, _ := strings.Cut(text, "\n"); rest != "" {
		return rest
	}
	return text
}
