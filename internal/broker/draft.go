package broker

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/wire"
)

const (
	// maxName leaves room for a provider's own prefix within the 64 characters that model APIs allow.
	maxName        = 40
	maxDescription = 1000
	maxDraft       = 32 << 10
)

// Methods lists the methods that an operation may have.
var Methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// Draft is an operation as a person writes it. Each error names its field.
type Draft struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Project     string `json:"project"` // its id or name; empty for every project
	Method      string `json:"method"`
	URL         string `json:"url"`
	Parameters  string `json:"parameters"` // one on each line
	Headers     string `json:"headers"`    // likewise
	Body        string `json:"body"`
	Form        bool   `json:"form"`
	Secret      string `json:"secret"`
	Place       string `json:"place"`
	// Decision is the station's rule for exactly this operation: Ask, unless it is Allow.
	Decision policy.Decision `json:"decision"`
	// Replace lets it take the place of the operation that has its name.
	Replace bool `json:"replace"`
}

func draftOf(o settings.Operation) Draft {
	parameters := make([]string, len(o.Parameters))
	for i, p := range o.Parameters {
		parameters[i] = p.String()
	}
	return Draft{
		Name: o.Name, Description: o.Description, Project: o.Project, Method: o.Method, URL: o.URL,
		Parameters: strings.Join(parameters, "\n"), Headers: strings.Join(o.Headers, "\n"),
		Body: o.Body, Form: o.Form, Secret: o.Secret, Place: o.Place, Replace: true,
	}
}

// operation checks the draft, but for its project and its secret.
func (d Draft) operation() (settings.Operation, error) {
	o := settings.Operation{
		Name: strings.TrimSpace(d.Name), Description: strings.Join(strings.Fields(d.Description), " "),
		Method: strings.ToUpper(strings.TrimSpace(d.Method)), URL: strings.TrimSpace(d.URL), Headers: clip.Lines(d.Headers),
		Body: strings.TrimSpace(d.Body), Form: d.Form, Secret: strings.TrimSpace(d.Secret), Place: cmp.Or(strings.TrimSpace(d.Place), DefaultPlace),
	}
	o.Description = cmp.Or(o.Description, o.Method+" "+o.URL)
	switch {
	case len(d.URL)+len(d.Parameters)+len(d.Headers)+len(d.Body)+len(d.Place) > maxDraft:
		return o, fault.New(fault.Limit, "An operation is described in at most %d KiB.", maxDraft>>10)
	case o.Name == "" || len(o.Name) > maxName || o.Name[0] == '_' || strings.Contains(o.Name, "__") || strings.Trim(o.Name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "":
		return o, fault.Field("name", "A name has up to %d lower-case letters, digits and single underscores, such as create_issue.", maxName)
	case toolName(o.Name) == ListTool:
		return o, fault.Field("name", "%s is one of Interlock's own tools. Choose another name.", ListTool)
	case len(o.Description) > maxDescription:
		return o, fault.Field("description", "A description has at most %d bytes.", maxDescription)
	case !slices.Contains(Methods, o.Method):
		return o, fault.Field("method", "The method must be one of: %s.", strings.Join(Methods, ", "))
	case o.Secret == "":
		return o, fault.Field("secret", "Name the use-only secret that the operation sends.")
	}
	at, err := parsePlace(o.Place)
	if err != nil {
		return o, err
	}
	if err := checkHeaders(o.Headers, at); err != nil {
		return o, err
	}
	inPath, inQuery, queryNames, err := readURL(o.URL)
	if err != nil {
		return o, err
	}
	if slices.Contains(queryNames, at.query) {
		return o, fault.Field("url", "Leave %s out of the URL: the broker adds it, with the secret.", at.query)
	}
	inBody, bodyNames, err := readBody(&o)
	if err != nil {
		return o, err
	}
	placed, taken := slices.Concat(inPath, inQuery, inBody), append(queryNames, at.query)
	if hasBody(o.Method) {
		taken = append(taken, bodyNames...)
	}
	if slices.Contains(placed, "secret") {
		return o, fault.Field("place", "{secret} belongs only here. The URL and the body hold the agent's parameters.")
	}
	if o.Parameters, err = readParameters(d.Parameters, placed); err != nil {
		return o, err
	}
	for _, p := range o.Parameters {
		switch {
		case slices.Contains(inPath, p.Name) && (p.Optional || p.Type == settings.List):
			return o, fault.Field("parameters", "%s is a part of the path, so it can be neither optional nor a list.", p.Name)
		case !slices.Contains(placed, p.Name) && slices.ContainsFunc(taken, func(name string) bool { return strings.EqualFold(name, p.Name) }):
			return o, fault.Field("parameters", "%s already has a fixed value in the request, which an agent must not replace.", p.Name)
		}
	}
	return o, nil
}

func checkHeaders(headers []string, at place) error {
	for i, line := range headers {
		switch name, value, ok := parseHeader(line); {
		case !ok:
			return fault.Field("headers", `Header %d must read "Name: value", and be none of those that HTTP itself sets, such as Host.`, i+1)
		case name == at.header:
			return fault.Field("headers", "Leave %s out of the headers: the broker adds it, with the secret.", name)
		case placeholders(value) != nil:
			return fault.Field("headers", "Headers are fixed: %s cannot hold a parameter.", name)
		}
	}
	return nil
}

// readURL returns the parameters in the path and in the query, and the names of the query's pairs.
func readURL(template string) (inPath, inQuery, names []string, err error) {
	base, query, _ := strings.Cut(template, "?")
	_, rest, _ := strings.Cut(base, "://")
	if host, _, _ := strings.Cut(rest, "/"); strings.Contains(host, "{") {
		return nil, nil, nil, fault.Field("url", "The origin is fixed: a parameter can stand only in the path or the query.")
	}
	if err := checkAddress(expand(template, func(string) string { return "x" })); err != nil {
		return nil, nil, nil, err
	}
	for pair := range strings.SplitSeq(query, "&") {
		written, _, _ := strings.Cut(pair, "=")
		name, err := url.QueryUnescape(written)
		if err != nil || placeholders(written) != nil {
			return nil, nil, nil, fault.Field("url", "The names in the query are fixed text: a parameter can stand only after the =.")
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return placeholders(base), placeholders(query), names, nil
}

// readBody puts the body on one line, and returns the parameters in it and the names of its members.
func readBody(o *settings.Operation) (inBody, names []string, err error) {
	if (o.Body != "" || o.Form) && !hasBody(o.Method) {
		return nil, nil, fault.Field("body", "A %s request has no body.", o.Method)
	}
	if o.Body == "" {
		return nil, nil, nil
	}
	body := jsontext.Value(o.Body)
	if body.Kind() != '{' || !body.IsValid() || body.Compact() != nil {
		return nil, nil, fault.Field("body", `The body must be a JSON object with no name twice, such as {"channel": "builds"}.`)
	}
	o.Body = string(body)
	members, _ := wire.ParseObject(body) // it is valid
	for _, member := range members {
		if names = append(names, member.Name); o.Form && member.Value.Kind() == '{' {
			return nil, nil, fault.Field("body", "A form has no objects inside it, as %.64q is.", member.Name)
		}
	}
	var b builder
	b.body(body)
	return b.placed, names, nil
}

// readParameters makes a needed string of each placeholder that no line declares.
func readParameters(text string, placed []string) ([]settings.Parameter, error) {
	var parameters []settings.Parameter
	for _, line := range clip.Lines(text) {
		p, err := parseParameter(line)
		if err != nil {
			return nil, err
		}
		if _, twice := findParameter(parameters, p.Name); twice {
			return nil, fault.Field("parameters", "%s is there twice.", p.Name)
		}
		parameters = append(parameters, p)
	}
	for _, name := range placed {
		if _, declared := findParameter(parameters, name); !declared {
			parameters = append(parameters, settings.Parameter{Name: name, Type: settings.String})
		}
	}
	if len(parameters) > maxParameters {
		return nil, fault.Field("parameters", "An operation has at most %d parameters.", maxParameters)
	}
	return parameters, nil
}
