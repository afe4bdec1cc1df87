package areas

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/fault"
)

// schema is as much of JSON Schema as the tools need, and as every model API takes.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitzero"`
	Enum        []string          `json:"enum,omitzero"`
	Items       *schema           `json:"items,omitzero"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitzero"`
}

// schemaOf describes a struct by its tags: json gives an argument's name and, with
// omitzero, makes it optional; help describes it; enum lists its values.
func schemaOf[In any]() jsontext.Value {
	encoded, _ := json.Marshal(describe(reflect.TypeFor[In]()), json.Deterministic(true)) // a schema always encodes
	return encoded
}

func describe(t reflect.Type) schema {
	switch t.Kind() {
	case reflect.Struct:
		object := schema{Type: "object", Properties: map[string]schema{}}
		for field := range t.Fields() {
			name, optional := argumentName(field)
			property := describe(field.Type)
			property.Description, property.Enum = field.Tag.Get("help"), choices(field)
			if object.Properties[name] = property; !optional {
				object.Required = append(object.Required, name)
			}
		}
		return object
	case reflect.Slice:
		return schema{Type: "array", Items: new(describe(t.Elem()))}
	case reflect.Int, reflect.Int64:
		return schema{Type: "integer"}
	case reflect.Bool:
		return schema{Type: "boolean"}
	default:
		return schema{Type: "string"}
	}
}

func argumentName(field reflect.StructField) (name string, optional bool) {
	return strings.CutSuffix(field.Tag.Get("json"), ",omitzero")
}

func choices(field reflect.StructField) []string {
	if enum, ok := field.Tag.Lookup("enum"); ok {
		return strings.Split(enum, ",")
	}
	return nil
}

// decode reads arguments, and refuses those that their schema does not allow.
func decode[In any](arguments jsontext.Value) (in In, err error) {
	if len(arguments) > 0 {
		var given struct {
			Own In `json:",embed"`
			// Gemini CLI adds this to every tool's schema, and sends it on.
			Wait bool `json:"wait_for_previous"`
		}
		err = json.Unmarshal(arguments, &given, json.RejectUnknownMembers(true))
		in = given.Own
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" {
		if errors.Is(err, json.ErrUnknownName) {
			return in, fault.New(fault.Invalid, "This tool has no argument %.64q.", wrong.JSONPointer.LastToken())
		}
		return in, fault.New(fault.Invalid, "The argument %.64q has the wrong type.", wrong.JSONPointer[1:])
	} else if err != nil {
		return in, fault.New(fault.Invalid, "The arguments must be a JSON object.")
	}
	for field, value := range reflect.ValueOf(in).Fields() {
		name, optional := argumentName(field)
		switch allowed := choices(field); {
		case value.IsZero() && !optional:
			return in, fault.New(fault.Invalid, "The argument %q is needed.", name)
		case !value.IsZero() && allowed != nil && !slices.Contains(allowed, value.String()):
			return in, fault.New(fault.Invalid, "The argument %q must be one of: %s.", name, strings.Join(allowed, ", "))
		}
	}
	return in, nil
}
