package capability_test

import (
	"strings"
	"testing"

	"interlock/internal/capability"
)

func TestExampleArgumentsFollowTheSchema(t *testing.T) {
	of := func(property string) string {
		return `{"inputSchema": {"type": "object", "required": ["a"], "properties": {"a": ` + property + `, "optional": {"type": "string"}}}}`
	}
	for definition, want := range map[string]string{
		of(`{"type": "string"}`):                                 `{"a":""}`,
		of(`{"type": ["integer", "null"]}`):                      `{"a":0}`,
		of(`{"type": "integer", "minimum": 1}`):                  `{"a":1}`,
		of(`{"type": "integer", "default": 9007199254740993}`):   `{"a":9007199254740993}`,
		of(`{"enum": ["x", "y"]}`):                               `{"a":"x"}`,
		of(`{"anyOf": [{"type": "boolean"}, {"type": "null"}]}`): `{"a":false}`,
		of(`{"type": "object", "required": ["b", "b"]}`):         `{"a":{"b":null}}`,
		of(`true`):                            `{"a":null}`,
		`{"inputSchema": {"type": "string"}}`: `{}`,
		`{"name": "none"}`:                    `{}`,
		`not JSON`:                            `{}`,
	} {
		if got := strings.Join(strings.Fields(capability.ExampleArguments([]byte(definition))), ""); got != want {
			t.Errorf("%s: got %s, want %s", definition, got, want)
		}
	}
}
