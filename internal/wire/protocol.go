package wire

import (
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/version"
)

// The newest revision of each era. The legacy era opens a session with a
// handshake; in the modern one every request describes its client.
const (
	Modern = "2026-07-28"
	Legacy = "2025-11-25"
)

// Versions lists the revisions that Interlock speaks, newest first.
var Versions = []string{Modern, Legacy, "2025-06-18", "2025-03-26", "2024-11-05"}

// IsLegacy reports whether that is a known revision of the legacy era.
func IsLegacy(revision string) bool { return slices.Contains(Versions[1:], revision) }

// Requests to a server.
const (
	Initialize    = "initialize"
	Discover      = "server/discover"
	Ping          = "ping"
	SetLogLevel   = "logging/setLevel"
	Listen        = "subscriptions/listen"
	ListTools     = "tools/list"
	CallTool      = "tools/call"
	ListPrompts   = "prompts/list"
	GetPrompt     = "prompts/get"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	ReadResource  = "resources/read"
	Subscribe     = "resources/subscribe"
	Unsubscribe   = "resources/unsubscribe"
	Complete      = "completion/complete"
)

// A server's questions to a client.
const (
	Elicit    = "elicitation/create"
	Sample    = "sampling/createMessage"
	ListRoots = "roots/list"
)

// Notifications.
const (
	Initialized      = "notifications/initialized"
	Cancelled        = "notifications/cancelled"
	Progress         = "notifications/progress"
	Log              = "notifications/message"
	ElicitationDone  = "notifications/elicitation/complete"
	Acknowledged     = "notifications/subscriptions/acknowledged"
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
)

// ListChanges are the notifications that a list has changed.
var ListChanges = []string{ToolsChanged, PromptsChanged, ResourcesChanged}

// ListFilters are what a modern client calls each of ListChanges when it asks for them.
var ListFilters = []string{"toolsListChanged", "promptsListChanged", "resourcesListChanged"}

// The "_meta" keys of the modern era.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClient       = "io.modelcontextprotocol/clientInfo"
	MetaLogLevel     = "io.modelcontextprotocol/logLevel"
	MetaServer       = "io.modelcontextprotocol/serverInfo"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// ListMember returns the member of a list method's result that holds the items.
func ListMember(method string) string {
	switch method {
	case ListTools:
		return "tools"
	case ListPrompts:
		return "prompts"
	case ListResources:
		return "resources"
	case ListTemplates:
		return "resourceTemplates"
	}
	return ""
}

// Identity is how Interlock introduces itself to clients and servers.
func Identity() jsontext.Value { return identity() }

var identity = sync.OnceValue(func() jsontext.Value {
	return Object{{"name", Quote("interlock")}, {"title", Quote("Interlock")}, {"version", Quote(version.String())}}.Encode()
})

// LogLevel is the least severity that a client wants logged. The empty level wants nothing.
type LogLevel string

var logLevels = []LogLevel{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// Valid reports whether the protocol defines the level.
func (l LogLevel) Valid() bool { return slices.Contains(logLevels, l) }

// Admits reports whether a message of that severity is wanted.
func (l LogLevel) Admits(severity LogLevel) bool {
	return l != "" && slices.Index(logLevels, severity) >= slices.Index(logLevels, l)
}

// Abilities are the kinds of question that a client can answer.
type Abilities uint8

// The abilities.
const (
	CanElicitForm Abilities = 1 << iota
	CanElicitURL
	CanSample
	CanSampleTools
	CanSampleContext
	CanListRoots
)

// ParseAbilities reads a client's declared capabilities.
func ParseAbilities(capabilities Object) Abilities {
	elicitation, sampling := capabilities.Object("elicitation"), capabilities.Object("sampling")
	var abilities Abilities
	for i, has := range [...]bool{
		elicitation != nil && (elicitation.Get("form") != nil || elicitation.Get("url") == nil),
		elicitation.Get("url") != nil,
		sampling != nil,
		sampling.Get("tools") != nil,
		sampling.Get("context") != nil,
		capabilities.Object("roots") != nil,
	} {
		if has {
			abilities |= 1 << i
		}
	}
	return abilities
}

// Encode returns the abilities as a client declares them.
func (a Abilities) Encode() jsontext.Value {
	empty := jsontext.Value("{}")
	add := func(to Object, ability Abilities, name string, value jsontext.Value) Object {
		if a&ability == 0 {
			return to
		}
		return append(to, Member{name, value})
	}
	if a == 0 {
		return empty
	}
	elicitation := add(add(nil, CanElicitForm, "form", empty), CanElicitURL, "url", empty)
	sampling := add(add(nil, CanSampleTools, "tools", empty), CanSampleContext, "context", empty)
	declared := add(nil, CanElicitForm|CanElicitURL, "elicitation", elicitation.Encode())
	declared = add(declared, CanSample, "sampling", sampling.Encode())
	return add(declared, CanListRoots, "roots", empty).Encode()
}

// Question is something that a server asks of the client during a call.
type Question struct {
	Key    string // names it among the questions asked together
	Method string
	Params Object
}

// Needs returns the ability that answering takes, or 0 for an unknown kind of question.
func (q Question) Needs() Abilities {
	switch {
	case q.Method == Elicit && q.Params.Text("mode") == "url":
		return CanElicitURL
	case q.Method == Elicit:
		return CanElicitForm
	case q.Method == Sample && q.Params.Get("tools") != nil:
		return CanSample | CanSampleTools
	case q.Method == Sample:
		return CanSample
	case q.Method == ListRoots:
		return CanListRoots
	}
	return 0
}
