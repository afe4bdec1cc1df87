package fleet

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strconv"
	"testing"

	"github.com/nats-io/nats.go"

	"interlock/internal/fault"
	"interlock/internal/settings"
)

// An invitation means the same when a mail program has wrapped and quoted it, and nothing once it is cut short.
func FuzzInvitation(f *testing.F) {
	f.Add([]byte(`{"route":{"urls":["tls://station.test:7482"],"station":"A","pin":"AAEC"},"secret":"AAEC"}`), uint(20))
	f.Add([]byte(`{"route":{"urls":[""],"ca":"x"},"secret":"AA=="}`), uint(2))
	f.Fuzz(func(t *testing.T, content []byte, at uint) {
		text := invitationPrefix + base64.RawURLEncoding.EncodeToString(bytes.TrimSpace(content))
		read, err := readInvitation(text)
		if err != nil {
			return
		}
		_, _ = read.Route.tls() // it may refuse the authority
		at %= uint(len(text))
		pasted, err := readInvitation("“" + text[:at] + "\r\n " + text[at:] + "”\n")
		if err != nil || pasted.Secret.user().public != read.Secret.user().public || !slices.Equal(pasted.Route.URLs, read.Route.URLs) {
			t.Errorf("wrapped at %d, it is %+v (%v)", at, pasted, err)
		}
		if _, err := readInvitation(text[:at]); err == nil {
			t.Errorf("it is taken when cut at %d", at)
		}
	})
}

// What one computer has read it can pass on unchanged, and another's fault is short and ends no sign-in.
func FuzzMessage(f *testing.F) {
	for _, seed := range []string{`{}`, `{"kind":3,"message":"no","field":"name"}`, `{"rows":[{"seq":1,"body":"{}","chain":"AAEC"}]}`, `{"asks":[{"id":"7"}]}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		passesOn[hello](t, body)
		passesOn[evidence](t, body)
		passesOn[waiting](t, body)
		passesOn[settings.Shared](t, body)
		said := fault.Public(failure(&nats.Msg{Header: nats.Header{headerFault: {"1"}}, Data: body}))
		if said.Kind == fault.Internal || said.Kind == fault.Unauthenticated || len(said.Message) > maxRemoteText {
			t.Errorf("it is the fault %+v", said)
		}
	})
}

func passesOn[T any](t *testing.T, body []byte) {
	value, err := decode[T](body)
	if err != nil {
		return
	}
	first, err := encode(value)
	if err == nil {
		value, err = decode[T](first)
	}
	if second, _ := encode(value); err != nil || !bytes.Equal(first, second) {
		t.Errorf("a %T is sent as %s, and then as %s (%v)", value, first, second, err)
	}
}

// In whatever order parts come and whatever size they claim, memory is bounded and accounted for, and a body is whole or refused.
func FuzzParts(f *testing.F) {
	f.Add([]byte{0x20, 0x20, 0x22, 0x41, 0x41, 0x43, 0x10, 0x10, 0x10, 0x10, 0x10, 0x11, 0x04})
	part := make([]byte, partSize)
	f.Fuzz(func(t *testing.T, steps []byte) {
		b := bodies{limit: 2*partSize + 1}
		for _, step := range steps[:min(len(steps), 16)] {
			call, size := strconv.Itoa(int(step&1)), int(step>>4)*partSize+1
			message := &nats.Msg{Header: nats.Header{headerSize: {strconv.Itoa(size)}}, Data: part}
			switch {
			case step&4 != 0:
				b.drop(call)
			case step&2 != 0:
				message.Data = part[:1]
				if body, err := b.complete(call, message); err == nil && (len(body) != size || size > b.limit) {
					t.Fatalf("%d bytes pass for %d", len(body), size)
				}
			default:
				_ = b.add(call, message) // a refusal is one of its answers
			}
			if kept := len(b.parts["0"]) + len(b.parts["1"]); kept != b.held || kept > 2*b.limit {
				t.Fatalf("it keeps %d bytes, and counts %d", kept, b.held)
			}
		}
	})
}
