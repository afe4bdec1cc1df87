package provider

import (
	"bytes"
	"time"

	"interlock/internal/capability"
)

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
func (o *Output) Counted(session Session, began time.Time) (sum Usage) {
	counts := o.requests
	if o.Provider != capability.Claude {
		counts = requests{}
		for _, file := range append(subagentFiles(o.Provider, session, began), session.File) {
			counts.read(file, began.Truncate(time.Millisecond))
		}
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

// read finds nothing in a file that is gone or of another format: the count is then Unknown.
func (r requests) read(path string, since time.Time) {
	readRecords(path, 0, func(line []byte) {
		var record sessionRecord
		switch {
		case !bytes.Contains(line, []byte(`tokens"`)) || decodePayload(line, &record) != nil || record.Time.Before(since):
		case record.Type == "gemini":
			r.note(record.ID, geminiStats(record.Tokens).usage())
		case record.Type == "token_usage_record":
			r.note(record.Payload.ID, record.Payload.Usage.usage())
		}
	})
}
