package mcptest

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/capability"
	"interlock/internal/wire"
)

// Quirks describe a legacy stdio server written without an SDK.
type Quirks struct {
	Tools      []string // their definitions, one to a page; by default the tool "raw"
	Result     string   // of every call; by default, the call's parameters as structured content
	Error      string   // of every call, instead of a result
	SameCursor bool     // its last page points to itself
	Noisy      bool     // it writes other text between its messages, and ends lines with CRLF
	Probe      string   // what it does about an unknown method: "ignore", "exit", or by default refuse it
	HangIf     string   // it answers nothing while this file exists
	FailIf     string   // it ends at once while this file exists
}

// Quirky returns the configuration of a server with those quirks.
func Quirky(t testing.TB, quirks Quirks) capability.Server {
	t.Helper()
	encoded, err := json.Marshal(quirks)
	if err != nil {
		t.Fatal(err)
	}
	return program(t, quirkyArg, string(encoded))
}

// Definition returns that of a tool with the given name and nothing else of note.
func Definition(name string) string {
	return fmt.Sprintf(`{"name":%s,"inputSchema":{"type":"object"}}`, wire.Quote(name))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func serveQuirky(encoded string) error {
	var q Quirks
	if err := json.Unmarshal([]byte(encoded), &q); err != nil {
		return err
	}
	if exists(q.FailIf) {
		return errors.New("told to fail")
	}
	for exists(q.HangIf) {
		time.Sleep(10 * time.Millisecond)
	}
	if len(q.Tools) == 0 {
		q.Tools = []string{Definition("raw")}
	}
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := wire.ReadLine(lines)
		if err != nil {
			return nil //nolint:nilerr // the end of input is its order to stop
		}
		m, err := wire.Parse(line)
		if err != nil {
			return err
		}
		result, known := q.result(m)
		switch {
		case !m.IsRequest() || !known && q.Probe == "ignore":
		case !known && q.Probe == "exit":
			return errors.New("expected initialize")
		case !known:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"Method not found"}}`+"\n", m.ID)
		case m.Method == wire.CallTool && q.Error != "":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":%s}`+"\n", m.ID, q.Error)
		case q.Noisy:
			fmt.Printf("Listening...\r\n\r\n{\"level\":30}\r\n"+`{"result":%s,"id":%s,"jsonrpc":"2.0"}`+"\r\n", result, m.ID)
		default:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, result)
		}
	}
}

func (q Quirks) result(m *wire.Message) (result string, known bool) {
	switch m.Method {
	case wire.Initialize:
		return `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"quirky","version":"0"}}`, true
	case wire.ListTools:
		page, next := len(m.Params.Text("cursor")), ""
		if page < len(q.Tools)-1 || q.SameCursor {
			next = strings.Repeat("+", min(page+1, len(q.Tools)-1))
		}
		return fmt.Sprintf(`{"tools":[%s],"nextCursor":%q}`, q.Tools[page], next), true
	case wire.CallTool:
		if q.Result != "" {
			return q.Result, true
		}
		return fmt.Sprintf(`{"content":[],"structuredContent":%s}`, m.Params.Encode()), true
	}
	return "", false
}
