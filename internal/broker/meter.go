package broker

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/journal"
	"interlock/internal/wire"
)

// meter reads what a reply says that it has spent.
type meter struct {
	usage
	began    bool // the model has started
	reported bool // usage is the API's word on the whole request
	ended    bool // no more is coming
	garbled  bool // a count was no whole number within bounds
	failure  string

	speed    string // at which it was served, if the reply says
	inUS     bool
	searches int64

	iterations []jsontext.Value
}

// feed takes the data of one event, or a whole reply. Most events carry only text, and are not parsed.
func (m *meter) feed(d *dialect, data []byte) {
	if m.began && !bytes.Contains(data, []byte(`"usage"`)) && !bytes.Contains(data, []byte(`"error"`)) && !bytes.Contains(data, []byte(`"message_stop"`)) {
		return
	}
	event, err := wire.ParseObject(data)
	switch {
	case err != nil:
	case event.Text("type") == "error":
		m.ended, m.failure = true, string(data)
	case event.Text("type") != "ping":
		d.observe(m, event)
	}
}

// count updates n from the named member, if there is one. Streams repeat running totals.
func (m *meter) count(n *int64, from wire.Object, name string) bool {
	value := from.Get(name)
	if value == nil || value.Kind() == 'n' {
		return false
	}
	read, err := strconv.ParseInt(string(value), 10, 64)
	if err != nil || read < 0 || read > maxTokens {
		m.garbled = true
		return false
	}
	*n = max(*n, read)
	return true
}

func observeAnthropic(m *meter, event wire.Object) {
	m.began = true
	switch kind := event.Text("type"); kind {
	case "message_start":
		m.countAnthropic(&m.usage, event.Object("message").Object("usage"))
	case "message_delta", "message":
		counts := event.Object("usage")
		m.reported, m.ended = m.countAnthropic(&m.usage, counts) || m.reported, kind == "message"
		m.iterations = counts.Array("iterations")
	case "message_stop":
		m.ended = true
	}
	if !m.ended {
		return
	}
	// The totals leave out what the API did besides answering, such as compacting.
	for _, raw := range m.iterations {
		if iteration, _ := wire.ParseObject(raw); iteration.Text("type") == "compaction" || iteration.Text("type") == "advisor_message" {
			var more usage
			m.countAnthropic(&more, iteration)
			m.usage = usage{m.Plus(more.Tokens), m.hourWrites + more.hourWrites}
		}
	}
	m.iterations, m.garbled = nil, m.garbled || m.Total() > maxTokens
}

func (m *meter) countAnthropic(u *usage, counts wire.Object) (hasOutput bool) {
	m.speed, m.inUS = cmp.Or(counts.Text("speed"), m.speed), m.inUS || counts.Text("inference_geo") == "us"
	m.count(&m.searches, counts.Object("server_tool_use"), "web_search_requests")
	m.count(&u.Input, counts, "input_tokens")
	m.count(&u.CacheRead, counts, "cache_read_input_tokens")
	m.count(&u.CacheWrite, counts, "cache_creation_input_tokens")
	m.count(&u.hourWrites, counts.Object("cache_creation"), "ephemeral_1h_input_tokens")
	u.hourWrites = min(u.hourWrites, u.CacheWrite)
	return m.count(&u.Output, counts, "output_tokens")
}

func observeOpenAI(m *meter, event wire.Object) {
	response := event.Object("response")
	switch event.Text("type") {
	case "response.created", "response.queued", "response.in_progress", "keepalive": // it may still be turned away
		return
	case "response.completed", "response.incomplete":
	case "response.failed":
		m.failure = string(response.Get("error"))
	case "": // the reply is not a stream
		response = event
	default:
		m.began = true
		return
	}
	var t journal.Tokens
	counts := response.Object("usage")
	m.count(&t.CacheRead, counts.Object("input_tokens_details"), "cached_tokens")
	m.count(&t.CacheWrite, counts.Object("input_tokens_details"), "cache_write_tokens")
	m.ended, m.reported = true, m.count(&t.Input, counts, "input_tokens") && m.count(&t.Output, counts, "output_tokens")
	// Here the input includes what the cache served and took.
	t.Input = max(0, t.Input-t.CacheRead-t.CacheWrite)
	m.Tokens, m.speed = t, response.Text("service_tier")
}
