package broker

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/wire"
)

// passage is one reply on its way to a run.
type passage struct {
	dialect *dialect
	reply   ModelReply
	ticket  *gate.Ticket
	tariff  tariff
	clean   scrubber
	maskAll bool // also in a reply that is no error
	free    bool

	meter   meter
	settled bool
}

func (x *passage) carry(response *http.Response) error {
	header := only(response.Header, replyHeaders)
	for _, values := range header {
		for i, value := range values {
			values[i] = x.mask(value)
		}
	}
	if encoding := response.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return errors.New("the reply is in an encoding that was not asked for")
	}
	if response.StatusCode == http.StatusOK && strings.HasPrefix(header.Get("Content-Type"), "text/event-stream") {
		x.reply.Head(response.StatusCode, header)
		return x.stream(bufio.NewReaderSize(response.Body, 32<<10))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, wire.MaxMessage+1))
	if err != nil {
		return err
	} else if len(body) > wire.MaxMessage {
		return wire.ErrTooLarge
	}
	text := string(body)
	if response.StatusCode == http.StatusOK {
		x.meter.feed(x.dialect, body)
		x.settle(x.outcome())
		text = x.mask(text)
	} else {
		text = x.clean.text(text)
		x.settle(refused(Reply{Status: response.StatusCode, Body: text}))
	}
	x.reply.Head(response.StatusCode, header)
	return x.reply.Send([]byte(text))
}

// stream passes on each line as it comes. Lines that came together go together.
func (x *passage) stream(lines *bufio.Reader) error {
	var piece []byte
	for {
		line, err := wire.ReadLine(lines)
		if err != nil {
			return cmp.Or(x.reply.Send(piece), fmt.Errorf("the stream ended early (%w)", err))
		}
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok && !x.settled {
			// The run asks again as soon as it has the last event, so the books are closed before it goes.
			if x.meter.feed(x.dialect, data); x.meter.ended {
				x.settle(x.outcome())
			}
		}
		piece = append(append(piece, x.mask(string(line))...), '\n')
		if waiting, _ := lines.Peek(lines.Buffered()); bytes.IndexByte(waiting, '\n') < 0 {
			if err := x.reply.Send(piece); err != nil {
				return err
			}
			piece = piece[:0]
		}
	}
}

func (x *passage) mask(text string) string {
	if x.maskAll || x.meter.failure != "" {
		return x.clean.text(text)
	}
	return text
}

func (x *passage) settle(outcome journal.Outcome) {
	x.settled = true
	x.ticket.Finish(outcome)
}

// outcome is that of a reply that has ended. Without the API's word on its usage, the reservation stays.
func (x *passage) outcome() journal.Outcome {
	m := &x.meter
	outcome := journal.Outcome{Result: journal.Success}
	if m.failure != "" {
		outcome = journal.Outcome{Result: journal.Error, Layer: capability.LayerExecution, Detail: x.clean.text(m.failure)}
	}
	switch {
	case x.free, m.failure != "" && !m.began && !m.reported && !m.garbled:
	case m.reported && !m.garbled:
		outcome.Tokens, outcome.CostMicros, outcome.Priced = m.Tokens, x.tariff.charge(m), true
	default:
		outcome.Result, outcome.Layer = journal.Unknown, capability.LayerExecution
		outcome.Detail = strings.TrimSpace("The API did not report what the request spent. " + outcome.Detail)
	}
	return outcome
}

// refused is the outcome of a reply with another status than 200. An API that turns a
// request away charges nothing; after a failure of its own, or of a gateway, nobody can tell.
func refused(reply Reply) journal.Outcome {
	const overloaded = 529
	outcome := journal.Outcome{Result: journal.Unknown, Layer: capability.LayerExecution, Detail: reply.String()}
	if class := reply.Status / 100; class == 3 || class == 4 && reply.Status != http.StatusRequestTimeout || reply.Status == http.StatusServiceUnavailable || reply.Status == overloaded {
		outcome.Result = journal.Error
	}
	return outcome
}
