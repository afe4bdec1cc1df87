package broker

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"interlock/internal/fault"
	"interlock/internal/settings"
	"interlock/internal/version"
	"interlock/internal/wire"
)

// builder makes an operation's request of checked arguments.
type builder struct {
	arguments wire.Object
	placed    []string // the parameters that a template has taken
}

// newRequest returns the request, but for its secret. An argument that the URL and the
// body do not place goes into the body, or into the query of a method that has none.
func newRequest(ctx context.Context, o settings.Operation, arguments wire.Object) (*http.Request, error) {
	b := builder{arguments: arguments}
	base, query, _ := strings.Cut(o.URL, "?")
	address, err := b.path(base)
	if err != nil {
		return nil, err
	}
	pairs := b.query(query)
	var members wire.Object
	if o.Body != "" {
		members, _ = wire.ParseObject(b.body(jsontext.Value(o.Body))) // it was read when it was saved
	}
	rest := arguments.Without(b.placed...)
	if hasBody(o.Method) {
		members = append(members, rest...)
	} else {
		pairs = append(pairs, formPairs(rest)...)
	}
	if len(pairs) > 0 {
		address += "?" + strings.Join(pairs, "&")
	}

	header := http.Header{"User-Agent": {"Interlock/" + version.String()}}
	var body []byte
	switch {
	case o.Form:
		body, header["Content-Type"] = []byte(strings.Join(formPairs(members), "&")), []string{"application/x-www-form-urlencoded"}
	case len(members) > 0 || o.Body != "":
		body, header["Content-Type"] = members.Encode(), []string{"application/json"}
	}
	for _, line := range o.Headers {
		name, value, _ := parseHeader(line) // likewise
		header.Set(name, value)
	}
	if err := checkAddress(address); err != nil {
		return nil, fault.New(fault.Invalid, "These arguments would change the operation's path.")
	}
	request, err := http.NewRequestWithContext(ctx, o.Method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	return request, nil
}

func hasBody(method string) bool {
	return method == http.MethodPost || method == http.MethodPut || method == http.MethodPatch
}

// path refuses what a server might take for more than a part of one segment, even
// if it decodes the path twice or normalises it.
func (b *builder) path(template string) (address string, err error) {
	address = expand(template, func(name string) string {
		text := strings.Join(b.take(name), "")
		if plain := norm.NFKC.String(text); strings.Trim(plain, ". ") == "" || strings.ContainsAny(plain, `/\%?#;`) || strings.ContainsFunc(plain, isControl) {
			err = fault.Field(name, `The argument %q is one part of a path: it cannot be empty or only dots, or hold / \ %% ? # or ;.`, name)
		}
		return escape(text)
	})
	return address, err
}

// query leaves out a pair whose optional argument is missing. A list becomes one value with commas.
func (b *builder) query(template string) (pairs []string) {
	for pair := range strings.SplitSeq(template, "&") {
		whole := pair != ""
		pair = expand(pair, func(name string) string {
			whole = whole && b.arguments.Get(name) != nil
			return escape(strings.Join(b.take(name), ","))
		})
		if whole {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// body puts each argument in the place of the string "{name}". It returns nil for a missing one.
func (b *builder) body(template jsontext.Value) jsontext.Value {
	switch template.Kind() {
	case '{':
		members, _ := wire.ParseObject(template) // it was read when it was saved
		for i := range members {
			members[i].Value = b.body(members[i].Value)
		}
		return slices.DeleteFunc(members, func(m wire.Member) bool { return m.Value == nil }).Encode()
	case '[':
		elements, _ := wire.ParseArray(template) // likewise
		for i := range elements {
			elements[i] = b.body(elements[i])
		}
		return wire.Array(slices.DeleteFunc(elements, func(e jsontext.Value) bool { return e == nil }))
	}
	text := wire.Unquote(template)
	if names := placeholders(text); len(names) == 1 && text == "{"+names[0]+"}" {
		b.placed = append(b.placed, names[0])
		return b.arguments.Get(names[0])
	}
	return template
}

func (b *builder) take(name string) []string {
	b.placed = append(b.placed, name)
	return texts(b.arguments.Get(name))
}

// expand replaces each {name} in template.
func expand(template string, value func(name string) string) string {
	var out strings.Builder
	for i, part := range strings.Split(template, "{") {
		name, after, closed := strings.Cut(part, "}")
		switch {
		case i == 0:
			out.WriteString(part)
		case closed && isParameterName(name):
			out.WriteString(value(name) + after)
		default:
			out.WriteString("{" + part)
		}
	}
	return out.String()
}

func placeholders(template string) (names []string) {
	expand(template, func(name string) string {
		names = append(names, name)
		return ""
	})
	return names
}

func formPairs(members wire.Object) (pairs []string) {
	for _, member := range members {
		for _, text := range texts(member.Value) {
			pairs = append(pairs, escape(member.Name)+"="+escape(text))
		}
	}
	return pairs
}

// escape leaves no character that means anything in a path, a query or a form.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func isUnreserved(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("-._~", r)
}
