package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"
	"time"
)

// MaxMessage is the size of the largest message that is read from a stream.
const MaxMessage = 64 << 20

// ErrTooLarge reports a message of more than MaxMessage bytes.
var ErrTooLarge = errors.New("a message is larger than the limit of 64 MiB")

// ReadLine returns the next line, less its line end, in memory of its own. A
// last line needs no line end.
func ReadLine(r *bufio.Reader) ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := r.ReadSlice('\n')
		if size += len(part); size > MaxMessage+len("data: \r\n") {
			return nil, ErrTooLarge
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			parts = append(parts, bytes.Clone(part))
		case err == nil || errors.Is(err, io.EOF) && size > 0:
			return bytes.TrimRight(bytes.Join(append(parts, part), nil), "\r\n"), nil
		default:
			return nil, err
		}
	}
}

// EventReader reads server-sent events.
type EventReader struct {
	LastID string        // where a new stream can resume
	Retry  time.Duration // how long the server wants a client to wait before it does
	lines  *bufio.Reader
}

// Reset makes the reader go on with another stream.
func (e *EventReader) Reset(stream io.Reader) { e.lines = bufio.NewReader(stream) }

// Next returns the next event that has data. An unnamed event is named "message".
func (e *EventReader) Next() (name string, data []byte, err error) {
	id := e.LastID
	for {
		line, err := ReadLine(e.lines)
		if err != nil {
			return "", nil, err
		}
		if len(line) == 0 {
			if e.LastID = id; len(data) > 0 {
				return cmp.Or(name, "message"), data, nil
			}
			name = ""
			continue
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				e.Retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if len(data) == 0 {
				data = value
			} else if data = append(append(data, '\n'), value...); len(data) > MaxMessage {
				return "", nil, ErrTooLarge
			}
		}
	}
}
