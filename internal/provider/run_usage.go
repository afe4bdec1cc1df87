package provider

import (
	"bufio"
	"bytes"
	"os"
	"time"

	"interlock/internal/capability"
)

// maxRecord is the longest line of a session's file that is read.
const maxRecord = 64 << 20

// Usage is what a provider reports of a run. No token is in two of the counts.
type Usage struct {
	Input, Output, CacheRead, CacheWrite int64
	CostMicros                           int64
}

// CountsWholeSession reports whether a provider's Usage includes the earlier runs of a resumed session.
func CountsWholeSession(p capability.Provider) bool { return p != capability.Gemini }

// requests holds the counts of each request to a model, by its id. The providers repeat them as they grow.
type requests map[string]Usage

func (r requests) note(id string, n Usage) {
	old := r[id]
	r[id] = Usage{Input: max(old.Input, n.Input), Output: max(old.Output, n.Output), CacheRead: max(old.CacheRead, n.CacheRead), CacheWrite: max(old.CacheWrite, n.CacheWrite)}
}

// Counted returns the tokens of the run's requests, as far as the provider told of each. That
// needs no end of the turn, but can lack a request that was cut off or made on the side. Claude
// Code prints them; the others write them only into the session's file, with those of earlier runs.
func (o *Output) Counted(sessionFile string, began time.Time) (sum Usage) {
	counts := o.requests
	if o.Provider != capability.Claude {
		counts = readRequests(sessionFile, began.Truncate(time.Millisecond))
	}
	for _, n := range counts {
		sum.Input, sum.Output, sum.CacheRead, sum.CacheWrite = sum.Input+n.Input, sum.Output+n.Output, sum.CacheRead+n.CacheRead, sum.CacheWrite+n.CacheWrite
	}
	return sum
}

// sessionRecord is a line of a session's file, of Gemini CLI or of Codex.
type sessionRecord struct {
	Time   time.Time `json:"timestamp"`
	Type   string    `json:"type"`
	ID     string    `json:"id"`
	Tokens struct {
		Total  int64 `json:"total"`
		Input  int64 `json:"input"`
		Output int64 `json:"output"`
		Cached int64 `json:"cached"`
	} `json:"tokens"`
	Payload struct {
		ID    string     `json:"response_id"`
		Usage codexUsage `json:"usage"`
	} `json:"payload"`
}

// readRequests finds nothing in a file that is gone or of another format: the count is then Unknown.
func readRequests(path string, since time.Time) requests {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	found, lines := requests{}, bufio.NewScanner(file)
	for lines.Buffer(nil, maxRecord); lines.Scan(); {
		var r sessionRecord
		switch {
		case !bytes.Contains(lines.Bytes(), []byte(`tokens"`)) || decodePayload(lines.Bytes(), &r) != nil || r.Time.Before(since):
		case r.Type == "gemini":
			found.note(r.ID, geminiStats(r.Tokens).usage())
		case r.Type == "token_usage_record":
			found.note(r.Payload.ID, r.Payload.Usage.usage())
		}
	}
	return found
}
