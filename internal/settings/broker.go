package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"interlock/internal/amount"
)

// Broker is what the broker may do with use-only secrets. Its lists are shared
// between revisions: replace them.
type Broker struct {
	Operations []Operation  `json:"operations,omitempty"`
	Routes     []ModelRoute `json:"routes,omitempty"`
	Prices     []Price      `json:"prices,omitempty"`
}

// Using names what relies on a secret, for a person who is about to remove it.
func (b Broker) Using(secret string) []string {
	var users []string
	for _, operation := range b.Operations {
		if operation.Secret == secret {
			users = append(users, "the operation "+operation.Name)
		}
	}
	for _, route := range b.Routes {
		if route.Secret == secret {
			users = append(users, "the "+route.API.Title()+" model route")
		}
	}
	return users
}

// Operation is one HTTP request that agents may have made with a secret. Its name is its id.
type Operation struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Project     string `json:"project,omitzero"` // the id of the only project that may use it
	Method      string `json:"method"`
	// URL has a fixed origin. A {name} in its path or query stands for a parameter.
	URL        string      `json:"url"`
	Parameters []Parameter `json:"parameters,omitempty"`
	Headers    []string    `json:"headers,omitempty"` // fixed, each "Name: value"
	Body       string      `json:"body,omitzero"`     // a JSON object of fixed members
	Form       bool        `json:"form,omitzero"`     // the body is sent as a form, not as JSON
	Secret     string      `json:"secret"`            // its name
	// Place says where the secret goes: "Name: text {secret}" for a header, "?name"
	// for the query, or "basic USER".
	Place string `json:"place"`
}

// String describes all of the operation.
func (o Operation) String() string {
	parts := []string{o.Method + " " + o.URL, "secret " + o.Secret + " as " + o.Place}
	for _, parameter := range o.Parameters {
		parts = append(parts, "parameter "+parameter.String())
	}
	for _, header := range o.Headers {
		parts = append(parts, "header "+header)
	}
	if o.Body != "" {
		parts = append(parts, "body "+o.Body)
	}
	if o.Form {
		parts = append(parts, "sent as a form")
	}
	if o.Project != "" {
		parts = append(parts, "only in project "+o.Project)
	}
	return strings.Join(append(parts, strconv.Quote(o.Description)), "; ")
}

// ParameterType is what an argument must be.
type ParameterType string

// The types. A list holds strings.
const (
	String  ParameterType = "string"
	Integer ParameterType = "integer"
	Number  ParameterType = "number"
	Boolean ParameterType = "boolean"
	List    ParameterType = "list"
)

// Parameter is a value that the agent supplies.
type Parameter struct {
	Name     string        `json:"name"`
	Type     ParameterType `json:"type"`
	Choices  []string      `json:"choices,omitempty"` // of a string
	Optional bool          `json:"optional,omitzero"`
	Help     string        `json:"help,omitzero"`
}

// String returns the parameter as a person writes it.
func (p Parameter) String() string {
	text := p.Name
	if p.Optional {
		text += "?"
	}
	text += ": " + cmp.Or(strings.Join(p.Choices, "|"), string(p.Type))
	if p.Help != "" {
		text += " # " + p.Help
	}
	return text
}

// ModelAPI is a protocol of the model route.
type ModelAPI string

// The protocols.
const (
	Anthropic ModelAPI = "anthropic" // Messages, which Claude Code speaks
	OpenAI    ModelAPI = "openai"    // Responses, which Codex speaks
)

// ModelAPIs lists the protocols.
var ModelAPIs = []ModelAPI{Anthropic, OpenAI}

// Title returns the name of the API's maker.
func (a ModelAPI) Title() string {
	if a == OpenAI {
		return "OpenAI"
	}
	return "Anthropic"
}

// ModelRoute sends the model requests of Tasks through Interlock. Its API is its id.
type ModelRoute struct {
	API    ModelAPI `json:"api"`
	URL    string   `json:"url"`    // what comes before /v1
	Secret string   `json:"secret"` // the name of the API key
	// MaxOutput is the longest reply, in tokens, while a budget in tokens or money applies.
	MaxOutput int64 `json:"max_output"`
}

// String describes all of the route.
func (r ModelRoute) String() string {
	return fmt.Sprintf("%s with the key %s; replies of at most %d tokens under a budget", r.URL, r.Secret, r.MaxOutput)
}

// Route returns the route of an API, if it has one.
func (b Broker) Route(api ModelAPI) (ModelRoute, bool) {
	i := slices.IndexFunc(b.Routes, func(r ModelRoute) bool { return r.API == api })
	if i < 0 {
		return ModelRoute{}, false
	}
	return b.Routes[i], true
}

// Rate is the price of a million tokens, in millionths of a dollar.
type Rate int64

// String returns the rate in dollars.
func (r Rate) String() string { return amount.Dollars.Format(int64(r)) }

// Price is what a model costs. Its model is its id.
type Price struct {
	Model      string `json:"model"` // a * stands for any text; "@fast" and the like name a dearer tier
	Input      Rate   `json:"input"`
	Output     Rate   `json:"output"`
	CacheRead  Rate   `json:"cache_read"`
	CacheWrite Rate   `json:"cache_write"`
	Window     int64  `json:"window,omitzero"` // the most tokens that the model reads, if known
}

// String describes all of the price.
func (p Price) String() string {
	text := fmt.Sprintf("%s input, %s output, %s cache read and %s cache write per million tokens", p.Input, p.Output, p.CacheRead, p.CacheWrite)
	if p.Window > 0 {
		text += fmt.Sprintf("; a window of %d tokens", p.Window)
	}
	return text
}
