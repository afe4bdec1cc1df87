package capability

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Tool is one tool of an MCP server.
type Tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	ClaimsRead  bool           `json:"claims_read_only,omitzero"` // readOnlyHint: only the server's claim
	Definition  jsontext.Value `json:"definition"`                // as the server sent it
	Digest      Digest         `json:"digest"`
}

// ParseTool reads and identifies a tool's definition, which it keeps.
func ParseTool(definition []byte) (Tool, error) {
	canonical, err := Canonical(definition)
	if err != nil {
		return Tool{}, fmt.Errorf("read a tool's definition: %w", err)
	}
	var fields struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		Annotations struct {
			ReadOnly jsontext.Value `json:"readOnlyHint"`
		} `json:"annotations"`
	}
	if err := json.Unmarshal(canonical, &fields); err != nil {
		return Tool{}, fmt.Errorf("read a tool's definition: %w", err)
	}
	if fields.Name == "" {
		return Tool{}, errors.New("a tool's definition has no name")
	}
	e := newEncoder("tool")
	e.strings(string(canonical))
	return Tool{fields.Name, fields.Description, fields.Annotations.ReadOnly.Kind() == 't', definition, e.digest()}, nil
}

// Canonical returns a JSON value in its one spelling: RFC 8785, except that
// integers keep every digit.
func Canonical(value []byte) (jsontext.Value, error) {
	canonical := jsontext.Value(value).Clone()
	err := canonical.Canonicalize(jsontext.CanonicalizeRawInts(false))
	return canonical, err
}
