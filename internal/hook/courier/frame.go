package courier

import (
	"io"
	"time"
)

// A frame is its length in four bytes, high byte first, and then its bytes. A
// request is five frames and a reply is one. Providers run a copy of the
// program, which may be older than the server, so this layout is fixed.

// Pulse is sent in place of a frame, to say that the server is still at work.
const Pulse = "\xff\xff\xff\xff"

// A hook gives up on a server that has been silent for several pulses.
const (
	PulseEvery = 2 * time.Second
	patience   = 5 * PulseEvery
)

// AppendFrame appends content as one frame.
func AppendFrame[T string | []byte](frames []byte, content T) []byte {
	n := len(content)
	return append(append(frames, byte(n>>24), byte(n>>16), byte(n>>8), byte(n)), content...)
}

func readFrame(r io.Reader) ([]byte, error) {
	head := []byte(Pulse)
	for string(head) == Pulse {
		if _, err := io.ReadFull(r, head); err != nil {
			return nil, err
		}
	}
	size := int64(head[0])<<24 | int64(head[1])<<16 | int64(head[2])<<8 | int64(head[3])
	if size > MaxPayload {
		return nil, ErrTooLarge
	}
	content := make([]byte, size)
	_, err := io.ReadFull(r, content)
	return content, err
}

const inTerminal = "terminal"

func (r Request) frames() []byte {
	asking := r.Token // a Task's run has no terminal, so the two share a frame
	if r.Terminal && r.Token == "" {
		asking = inTerminal
	}
	frames := make([]byte, 0, len(r.Payload)+len(r.Root)+64)
	for _, field := range [...]string{r.Provider, r.Wait.String(), asking, r.Root} {
		frames = AppendFrame(frames, field)
	}
	return AppendFrame(frames, r.Payload)
}

// ReadRequest reads what Send wrote.
func ReadRequest(r io.Reader) (Request, error) {
	var fields [5][]byte
	for i := range fields {
		var err error
		if fields[i], err = readFrame(r); err != nil {
			return Request{}, err
		}
	}
	wait, err := time.ParseDuration(string(fields[1]))
	request := Request{Provider: string(fields[0]), Wait: wait, Terminal: string(fields[2]) == inTerminal, Root: string(fields[3]), Payload: fields[4]}
	if !request.Terminal {
		request.Token = string(fields[2])
	}
	return request, err
}
