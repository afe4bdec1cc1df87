package agenttest

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// event is one server-sent event.
type event struct{ name, data string }

// typed returns an event whose data is an object with its name as "type", and then the given members.
func typed(name, members string, args ...any) event {
	return event{name, `{"type":` + Quote(name) + fmt.Sprintf(members, args...) + `}`}
}

func stream(w http.ResponseWriter, events []event) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range events {
		if e.name != "" {
			_, _ = fmt.Fprintf(w, "event: %s\n", e.name)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", e.data)
	}
}

// Quote returns text as a JSON string, which is also a JavaScript and a TOML string.
func Quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return string(quoted)
}

func anthropic(step Step, id, model string) []event {
	usage := fmt.Sprintf(`{"input_tokens":%d,"output_tokens":%d}`, InputTokens, OutputTokens)
	events := []event{typed("message_start",
		`,"message":{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[],"usage":%s}`, id, Quote(model), usage)}
	index, stop := 0, "end_turn"
	block := func(start, delta string) {
		events = append(events,
			typed("content_block_start", `,"index":%d,"content_block":%s`, index, start),
			typed("content_block_delta", `,"index":%d,"delta":%s`, index, delta),
			typed("content_block_stop", `,"index":%d`, index))
		index++
	}
	if step.Say != "" {
		block(`{"type":"text","text":""}`, `{"type":"text_delta","text":`+Quote(step.Say)+`}`)
	}
	if step.Tool != "" {
		block(fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%s,"input":{}}`, id, Quote(step.Tool)),
			`{"type":"input_json_delta","partial_json":`+Quote(step.Input)+`}`)
		stop = "tool_use"
	}
	return append(events, typed("message_delta", `,"delta":{"stop_reason":%q},"usage":%s`, stop, usage), typed("message_stop", ""))
}

func openAI(step Step, id string) []event {
	events := []event{typed("response.created", `,"response":{"id":"resp_%s"}`, id)}
	item := func(members string, args ...any) {
		events = append(events, typed("response.output_item.done", `,"item":{`+members+`}`, args...))
	}
	if step.Say != "" {
		item(`"type":"message","role":"assistant","id":"msg_%s","content":[{"type":"output_text","text":%s}]`, id, Quote(step.Say))
	}
	if step.Tool == codexExec {
		item(`"type":"custom_tool_call","call_id":%q,"name":%q,"input":%s`, id, codexExec, Quote(step.Input))
	} else if step.Tool != "" {
		item(`"type":"function_call","call_id":%q,"name":%s,"arguments":%s`, id, Quote(step.Tool), Quote(step.Input))
	}
	return append(events, typed("response.completed", `,"response":{"id":"resp_%s","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		id, InputTokens, OutputTokens, InputTokens+OutputTokens))
}

func gemini(step Step) string {
	var parts []string
	if step.Say != "" {
		parts = append(parts, `{"text":`+Quote(step.Say)+`}`)
	}
	if step.Tool != "" {
		parts = append(parts, `{"functionCall":{"name":`+Quote(step.Tool)+`,"args":`+step.Input+`}}`)
	}
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`,
		strings.Join(parts, ","), InputTokens, OutputTokens, InputTokens+OutputTokens)
}
