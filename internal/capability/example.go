package capability

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxExampleDepth = 8

// schema is the part of a JSON Schema that suggests a value.
type schema struct {
	Type       jsontext.Value            `json:"type"` // a name, or a list of names
	Const      jsontext.Value            `json:"const"`
	Default    jsontext.Value            `json:"default"`
	Examples   []jsontext.Value          `json:"examples"`
	Enum       []jsontext.Value          `json:"enum"`
	Minimum    jsontext.Value            `json:"minimum"`
	AnyOf      []jsontext.Value          `json:"anyOf"`
	OneOf      []jsontext.Value          `json:"oneOf"`
	Required   []string                  `json:"required"`
	Properties map[string]jsontext.Value `json:"properties"`
}

// ExampleArguments returns arguments for a person to fill in, as indented JSON:
// each one that the tool's definition requires, with the value that its schema
// suggests or else an empty one of its type.
func ExampleArguments(definition []byte) string {
	var tool struct {
		Input jsontext.Value `json:"inputSchema"`
	}
	_ = json.Unmarshal(definition, &tool) // a definition that cannot be read suggests nothing
	value := example(tool.Input, 0).Clone()
	if value.Kind() != '{' || value.Indent(jsontext.WithIndent("  ")) != nil {
		return "{}"
	}
	return string(value)
}

func example(raw jsontext.Value, depth int) jsontext.Value {
	var s schema
	if depth > maxExampleDepth || json.Unmarshal(raw, &s) != nil {
		return jsontext.Value("null")
	}
	for _, suggested := range [][]jsontext.Value{{s.Const}, {s.Default}, s.Examples, s.Enum, {s.Minimum}} {
		if len(suggested) > 0 && len(suggested[0]) > 0 {
			return suggested[0]
		}
	}
	if choices := append(s.AnyOf, s.OneOf...); len(choices) > 0 && s.Type == nil {
		return example(choices[0], depth+1)
	}
	switch s.typeName() {
	case "object":
		return s.exampleObject(depth)
	case "array":
		return jsontext.Value("[]")
	case "string":
		return jsontext.Value(`""`)
	case "number", "integer":
		return jsontext.Value("0")
	case "boolean":
		return jsontext.Value("false")
	}
	return jsontext.Value("null")
}

func (s schema) typeName() string {
	var name string
	var names []string
	if json.Unmarshal(s.Type, &name) != nil && json.Unmarshal(s.Type, &names) == nil && len(names) > 0 {
		return names[0]
	}
	return name
}

func (s schema) exampleObject(depth int) jsontext.Value {
	members := map[string]jsontext.Value{}
	for _, name := range s.Required {
		if members[name] == nil {
			members[name] = example(s.Properties[name], depth+1)
		}
	}
	object, _ := json.Marshal(members, json.Deterministic(true)) // each member is valid JSON
	return object
}
