package agenttest

import (
	"fmt"
	"net/http"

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

func anthropic(step *Step, id, model string) []event {
	usage := fmt.Sprintf(`{"input_tokens":%d,"output_tokens":%d}`, InputTokens, OutputTokens)
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"done"}`, "end_turn"
	if step != nil {
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%s,"input":{}}`, id, Quote(step.Tool))
		delta, stop = `{"type":"input_json_delta","partial_json":`+Quote(step.Input)+`}`, "tool_use"
	}
	return []event{
		typed("message_start", `,"message":{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[],"usage":%s}`,
			id, Quote(model), usage),
		typed("content_block_start", `,"index":0,"content_block":%s`, block),
		typed("content_block_delta", `,"index":0,"delta":%s`, delta),
		typed("content_block_stop", `,"index":0`),
		typed("message_delta", `,"delta":{"stop_reason":%q},"usage":%s`, stop, usage),
		typed("message_stop", ""),
	}
}

func openAI(step *Step, id string) []event {
	var item string
	switch {
	case step == nil:
		item = fmt.Sprintf(`{"type":"message","role":"assistant","id":"msg_%s","content":[{"type":"output_text","text":"done"}]}`, id)
	case step.Tool == codexExec:
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":%q,"input":%s}`, id, codexExec, Quote(step.Input))
	default:
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%s,"arguments":%s}`, id, Quote(step.Tool), Quote(step.Input))
	}
	return []event{
		typed("response.created", `,"response":{"id":"resp_%s"}`, id),
		typed("response.output_item.done", `,"item":%s`, item),
		typed("response.completed", `,"response":{"id":"resp_%s","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
			id, InputTokens, OutputTokens, InputTokens+OutputTokens),
	}
}

func gemini(step *Step) string {
	part := `{"text":"done"}`
	if step != nil {
		part = `{"functionCall":{"name":` + Quote(step.Tool) + `,"args":` + step.Input + `}}`
	}
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`,
		part, InputTokens, OutputTokens, InputTokens+OutputTokens)
}
