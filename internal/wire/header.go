package wire

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The headers of Streamable HTTP, in canonical form.
const (
	HeaderSession = "Mcp-Session-Id"
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"

	headerParam  = "Mcp-Param-"
	base64Prefix = "=?base64?"
	base64Suffix = "?="
)

// Subject returns what a modern request repeats in HeaderName, if its method has one.
func Subject(method string, params Object) (subject string, has bool) {
	switch method {
	case CallTool, GetPrompt:
		return params.Text("name"), true
	case ReadResource:
		return params.Text("uri"), true
	}
	return "", false
}

// EncodeHeader spells any text so that it can be a header's value.
func EncodeHeader(text string) string {
	unsafe := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if unsafe || strings.TrimSpace(text) != text || strings.HasPrefix(text, base64Prefix) {
		return base64Prefix + base64.StdEncoding.EncodeToString([]byte(text)) + base64Suffix
	}
	return text
}

// HeaderText returns the text of a header that was given once and is well spelled.
func HeaderText(header http.Header, name string) (text string, ok bool) {
	values := header[name]
	if len(values) != 1 {
		return "", false
	}
	inner, prefixed := strings.CutPrefix(values[0], base64Prefix)
	inner, suffixed := strings.CutSuffix(inner, base64Suffix)
	if !prefixed || !suffixed {
		return values[0], true
	}
	decoded, err := base64.StdEncoding.DecodeString(inner)
	return string(decoded), err == nil
}

// Mirrors are the arguments of a tool that modern HTTP clients repeat in
// headers, because its input schema marks them with "x-mcp-header".
type Mirrors []mirror

type mirror struct {
	header string
	path   []string
}

// maxMirrorDepth keeps the reading of a deeply nested schema linear.
const maxMirrorDepth = 16

// ParseMirrors reads a tool's definition. Clients must not use a tool for which it fails.
func ParseMirrors(definition Object) (Mirrors, error) {
	var mirrors Mirrors
	err := mirrors.collect(definition.Get("inputSchema"), nil)
	return mirrors, err
}

func (ms *Mirrors) collect(encoded jsontext.Value, path []string) error {
	if !mayMark(encoded) {
		return nil
	}
	schema, _ := ParseObject(encoded) // a schema that is no object marks nothing
	if len(path) > maxMirrorDepth || slices.ContainsFunc(schema, func(m Member) bool { return m.Name != "properties" && marksBelow(m, len(path)) }) {
		return fmt.Errorf(`an x-mcp-header is not on a property that "properties" alone lead to, within %d levels`, maxMirrorDepth)
	}
	if mark := schema.Get("x-mcp-header"); mark != nil {
		name := Unquote(mark)
		header := http.CanonicalHeaderKey(headerParam + name)
		switch {
		case name == "" || strings.ContainsFunc(name, notInHeaderName):
			return fmt.Errorf("x-mcp-header %.64s is not a header's name", mark)
		case len(path) == 0 || !slices.Contains([]string{"string", "integer", "boolean"}, schema.Text("type")):
			return fmt.Errorf("x-mcp-header %q is not on a string, integer or boolean property", name)
		case slices.ContainsFunc(*ms, func(m mirror) bool { return m.header == header }):
			return fmt.Errorf("x-mcp-header %q is used twice", name)
		}
		*ms = append(*ms, mirror{header, path})
	}
	for _, property := range schema.Object("properties") {
		if err := ms.collect(property.Value, append(slices.Clip(path), property.Name)); err != nil {
			return err
		}
	}
	return nil
}

func mayMark(encoded jsontext.Value) bool { return bytes.Contains(encoded, []byte(`"x-mcp-header"`)) }

// marksBelow reports whether a keyword of a schema holds a schema with a mark. What
// other keywords hold, such as a default or an example, is data.
func marksBelow(keyword Member, depth int) bool {
	if !mayMark(keyword.Value) {
		return false
	}
	var schemas []jsontext.Value
	switch keyword.Name {
	case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
		named, _ := ParseObject(keyword.Value)
		for _, m := range named {
			schemas = append(schemas, m.Value)
		}
	case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties",
		"propertyNames", "contentSchema", "allOf", "anyOf", "oneOf", "not", "if", "then", "else":
		var err error
		if schemas, err = ParseArray(keyword.Value); err != nil {
			schemas = []jsontext.Value{keyword.Value}
		}
	}
	return slices.ContainsFunc(schemas, func(encoded jsontext.Value) bool {
		schema, _ := ParseObject(encoded)
		return depth > maxMirrorDepth || slices.ContainsFunc(schema, func(m Member) bool { return m.Name == "x-mcp-header" || marksBelow(m, depth+1) })
	})
}

func notInHeaderName(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

// text returns the argument as a header states it.
func (m mirror) text(params Object) (text string, present bool) {
	parent := params.Object("arguments")
	last := len(m.path) - 1
	for _, name := range m.path[:last] {
		parent = parent.Object(name)
	}
	switch value := parent.Get(m.path[last]); value.Kind() {
	case '"':
		return Unquote(value), true
	case '0':
		return plainNumber(string(value)), true
	case 't', 'f':
		return string(value), true
	}
	return "", false
}

// plainNumber spells 42.0 and 4.2e1 as 42, and leaves an integer's digits alone.
func plainNumber(number string) string {
	if parsed, err := strconv.ParseFloat(number, 64); err == nil && strings.ContainsAny(number, ".eE") {
		return strconv.FormatFloat(parsed, 'f', -1, 64)
	}
	return number
}

// Set adds the headers for a call with those parameters.
func (ms Mirrors) Set(header http.Header, params Object) {
	for _, m := range ms {
		if text, present := m.text(params); present {
			header.Set(m.header, EncodeHeader(text))
		}
	}
}

// Check returns an error unless the headers agree with the call's parameters.
func (ms Mirrors) Check(header http.Header, params Object) error {
	for _, m := range ms {
		want, present := m.text(params)
		got, ok := HeaderText(header, m.header)
		if present && (!ok || got != want) || !present && header[m.header] != nil {
			return Errorf(CodeHeaderMismatch, "The %s header must repeat the argument %q.", m.header, strings.Join(m.path, "."))
		}
	}
	return nil
}
