package broker

import (
	"net/http"

	"interlock/internal/capability"
	"interlock/internal/settings"
	"interlock/internal/wire"
)

// dialect is what the model route knows of one API. What a request holds beyond
// these lists has no known bound.
type dialect struct {
	provider capability.Provider
	url      string
	path     string // generates
	freePath string // counts tokens, at no cost
	// keyHeader carries the key, after keyPrefix.
	keyHeader, keyPrefix string
	// refusal is a status at which the provider's program stops at once. After a
	// 400, Claude Code tries a dozen variations, and other models.
	refusal     int
	refusalType string

	limit   string   // the member that limits the output
	plain   []string // members that add no more than their own text
	content []string // members whose parts have types
	stored  []string // members that bring in what the API has stored

	speed       string // the member that chooses a dearer speed
	usualSpeed  string // its value for the listed price, if an account can choose another by default
	hasRegions  bool   // an account can choose a dearer region by default
	imageTokens int64  // above what the largest image costs

	plainTypes  []string // a final * stands for a version
	imageTypes  []string
	storedTypes []string // parts that the model's window alone bounds

	// observe reads one event of a stream, or a whole reply.
	observe func(*meter, wire.Object)
}

var anthropic = dialect{
	provider: capability.Claude, url: "https://api.anthropic.com", path: "/v1/messages", freePath: "/v1/messages/count_tokens",
	keyHeader: "X-Api-Key", refusal: http.StatusPaymentRequired, refusalType: "billing_error",
	limit: "max_tokens", speed: "speed", hasRegions: true,
	imageTokens: 10_000, // an image is scaled down to 4,784 tokens
	plain: []string{
		"model", "stream", "metadata", "thinking", "output_config", "output_format", "tool_choice", "stop_sequences",
		"temperature", "top_p", "top_k", "diagnostics", "service_tier", "speed", "inference_geo", "fallback_credit_token",
	},
	content: []string{"messages", "system", "tools", "context_management", "cache_control"},
	stored:  []string{"thread"},
	plainTypes: []string{
		"text", "thinking", "redacted_thinking", "tool_use", "tool_result", "search_result", "document", "compaction", "ephemeral",
		"custom", "tool_reference", "tool_addition", "tool_removal", "tool_definition", "clear_thinking_*", "clear_tool_uses_*",
		"mid_conv_system",
	},
	imageTypes:  []string{"image"},
	storedTypes: []string{"server_tool_use", "web_search_*_result", "web_search_result", "web_fetch_*_result", "web_fetch_result"},
	observe:     observeAnthropic,
}

var openAI = dialect{
	provider: capability.Codex, url: "https://api.openai.com", path: "/v1/responses",
	keyHeader: "Authorization", keyPrefix: "Bearer ", refusal: http.StatusBadRequest, refusalType: "invalid_request_error",
	limit: "max_output_tokens", speed: "service_tier", usualSpeed: "default",
	imageTokens: 50_000, // 30,000 patches at up to 1.62 tokens, or eight tiles of gpt-4o-mini
	plain: []string{
		"model", "stream", "stream_options", "instructions", "reasoning", "text", "tool_choice", "parallel_tool_calls", "store",
		"include", "metadata", "client_metadata", "temperature", "top_p", "top_logprobs", "truncation", "user", "safety_identifier",
		"prompt_cache_key", "prompt_cache_retention", "prompt_cache_options", "service_tier", "max_tool_calls",
	},
	content: []string{"input", "tools"},
	stored:  []string{"previous_response_id", "conversation"},
	plainTypes: []string{
		"message", "input_text", "output_text", "refusal", "reasoning", "reasoning_text", "summary_text", "compaction",
		"function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output", "local_shell_call",
		"local_shell_call_output", "apply_patch_call", "apply_patch_call_output", "tool_search_call", "tool_search_output",
		"additional_tools", "namespace", "function", "custom", "local_shell", "apply_patch", "tool_search",
		"agent_message", "encrypted_content", "configuration_update",
	},
	imageTypes:  []string{"input_image"},
	storedTypes: []string{"input_file", "item_reference", "web_search_call"},
	observe:     observeOpenAI,
}

func dialectOf(api settings.ModelAPI) *dialect {
	if api == settings.OpenAI {
		return &openAI
	}
	return &anthropic
}

// errorBody is an error that the clients of both APIs read.
func errorBody(kind, message string) []byte {
	detail := wire.Object{}.With("type", wire.Quote(kind)).With("message", wire.Quote(message))
	return wire.Object{}.With("type", wire.Quote("error")).With("error", detail.Encode()).Encode()
}
