package upstream

import (
	"io"
	"slices"
	"strings"
	"sync"
)

const (
	outputKept = 64 << 10
	// outputMargin is kept as well and never shown: a secret may have been cut in two there.
	outputMargin = 8 << 10
)

// output keeps the end of what a server wrote besides its messages. It is
// redacted when read, so that a secret split between writes is still found.
type output struct {
	redact func(string) string

	mu   sync.Mutex
	data []byte
}

func (o *output) Write(data []byte) (int, error) {
	const limit = outputKept + outputMargin
	o.mu.Lock()
	defer o.mu.Unlock()
	o.data = append(o.data, data[max(0, len(data)-limit):]...)
	if len(o.data) > 2*limit {
		o.data = append(o.data[:0], o.data[len(o.data)-limit:]...)
	}
	return len(data), nil
}

// ReadFrom spares each server the 32 KiB that io.Copy would hold for as long as it runs.
func (o *output) ReadFrom(r io.Reader) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{o}, struct{ io.Reader }{r}, make([]byte, 2<<10))
}

func (o *output) line(data []byte) {
	_, _ = o.Write(append(slices.Clip(data), '\n'))
}

func (o *output) text() string {
	o.mu.Lock()
	raw := string(o.data)
	o.mu.Unlock()
	text := o.redact(raw)
	if len(raw) >= outputKept+outputMargin {
		text = tail(text, min(outputKept, max(0, len(text)-outputMargin)))
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// lastWords returns the few lines that usually say why a program ended.
func (o *output) lastWords() string {
	return strings.ToValidUTF8(tail(strings.TrimSpace(o.text()), 1000), "")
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
