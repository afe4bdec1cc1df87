package wire

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// A stream gives the same events with either line end and however it is split, and they can be written again.
func FuzzEvents(f *testing.F) {
	f.Add(": ping\n\nid: 1\nretry: 10\nevent: endpoint\ndata: a\ndata:\ndata:  b\n\ndata\n\ndata:{}\n\ndata: cut")
	read := func(stream io.Reader) (written []string) {
		var events EventReader
		events.Reset(stream)
		for name, data, err := events.Next(); err == nil; name, data, err = events.Next() {
			written = append(written, fmt.Sprintf("id: %s\nevent: %s\ndata: %s\n\n", events.LastID, name, strings.ReplaceAll(string(data), "\n", "\ndata: ")))
		}
		return written
	}
	f.Fuzz(func(t *testing.T, stream string) {
		want := read(strings.NewReader(stream))
		for how, same := range map[string]io.Reader{
			"byte by byte": iotest.OneByteReader(strings.NewReader(stream)), "with CRLF": strings.NewReader(strings.ReplaceAll(stream, "\n", "\r\n")),
			"written again": strings.NewReader(strings.Join(want, "")),
		} {
			if got := read(same); !slices.Equal(got, want) {
				t.Errorf("%s it gives %q, not %q", how, got, want)
			}
		}
	})
}

// Whatever a schema marks and a call holds, its headers are safe to send and agree with the call.
func FuzzMirrors(f *testing.F) {
	f.Add(`{"inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"A"},"b":{"properties":{"c":{"type":"integer","x-mcp-header":"C"}}}}}}`,
		`{"arguments":{"a":"=?base64?\r\n","b":{"c":4.2e1}}}`)
	f.Fuzz(func(t *testing.T, definition, call string) {
		tool, _ := ParseObject([]byte(definition)) // what is no object has no members
		params, _ := ParseObject([]byte(call))
		mirrors, err := ParseMirrors(tool)
		if err != nil {
			return
		}
		header := http.Header{}
		mirrors.Set(header, params)
		for name, values := range header {
			if !strings.HasPrefix(name, headerParam) || strings.ContainsFunc(name+values[0], func(r rune) bool { return r < ' ' || r > '~' }) {
				t.Errorf("it sends %q: %q", name, values)
			}
		}
		if err := mirrors.Check(header, params); err != nil {
			t.Error(err)
		}
	})
}
