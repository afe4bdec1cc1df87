package broker

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/settings"
	"interlock/internal/wire"
)

const (
	maxParameters = 32
	maxArguments  = 1 << 20
	// waitArgument is added to every tool's schema by Gemini CLI, which sends it on.
	waitArgument = "wait_for_previous"
)

// parseParameter reads "name[?][: type][ # help]", where a type may be choices such as open|closed.
func parseParameter(line string) (settings.Parameter, error) {
	line, help, _ := strings.Cut(line, " #")
	name, kind, _ := strings.Cut(line, ":")
	p := settings.Parameter{Type: settings.String, Help: strings.TrimSpace(help)}
	p.Name, p.Optional = strings.CutSuffix(strings.TrimSpace(name), "?")
	if !isParameterName(p.Name) {
		return p, fault.Field("parameters", "%+.64q is no parameter. Write one as \"title: string\": its name starts with a letter, and has letters, digits, _, - or a dot.", line)
	}
	switch kind := settings.ParameterType(strings.TrimSpace(kind)); kind {
	case "":
	case settings.String, settings.Integer, settings.Number, settings.Boolean, settings.List:
		p.Type = kind
	default:
		for choice := range strings.SplitSeq(string(kind), "|") {
			p.Choices = append(p.Choices, strings.TrimSpace(choice))
		}
		if len(p.Choices) < 2 || slices.Contains(p.Choices, "") {
			return p, fault.Field("parameters", "The type of %s must be string, integer, number, boolean, list, or choices such as open|closed.", p.Name)
		}
	}
	return p, nil
}

func isParameterName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && len(name) <= 64 && name != waitArgument &&
		strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789_-.") == ""
}

func findParameter(parameters []settings.Parameter, name string) (settings.Parameter, bool) {
	i := slices.IndexFunc(parameters, func(p settings.Parameter) bool { return p.Name == name })
	if i < 0 {
		return settings.Parameter{}, false
	}
	return parameters[i], true
}

// inputSchema describes the parameters in as much of JSON Schema as every model API takes.
func inputSchema(parameters []settings.Parameter) jsontext.Value {
	properties := wire.Object{}
	var required []string
	for _, p := range parameters {
		property := wire.Object{}.With("type", wire.Quote(string(p.Type)))
		if p.Type == settings.List {
			property = property.With("type", wire.Quote("array")).With("items", jsontext.Value(`{"type":"string"}`))
		}
		if p.Choices != nil {
			property = property.With("enum", wire.Array(quoteEach(p.Choices)))
		}
		if p.Help != "" {
			property = property.With("description", wire.Quote(p.Help))
		}
		if properties = properties.With(p.Name, property.Encode()); !p.Optional {
			required = append(required, p.Name)
		}
	}
	schema := wire.Object{}.With("type", wire.Quote("object")).With("properties", properties.Encode())
	if required != nil {
		schema = schema.With("required", wire.Array(quoteEach(required)))
	}
	return schema.Encode()
}

func quoteEach(texts []string) []jsontext.Value {
	values := make([]jsontext.Value, len(texts))
	for i, text := range texts {
		values[i] = wire.Quote(text)
	}
	return values
}

// readArguments returns the arguments, or refuses those that the parameters do not
// allow. A repeated name is refused, so that a person approves what is then sent.
func readArguments(parameters []settings.Parameter, raw jsontext.Value) (wire.Object, error) {
	if len(raw) > maxArguments {
		return nil, fault.New(fault.Limit, "The arguments of an operation have at most %d MiB.", maxArguments>>20)
	}
	if len(raw) == 0 || raw.Kind() == 'n' {
		raw = jsontext.Value("{}")
	}
	given, err := wire.ParseObject(raw)
	if err != nil || !raw.IsValid() {
		return nil, fault.New(fault.Invalid, "The arguments must be a JSON object of valid text, with no name twice.")
	}
	var arguments wire.Object
	for _, argument := range given {
		p, known := findParameter(parameters, argument.Name)
		switch {
		case argument.Name == waitArgument, known && argument.Value.Kind() == 'n':
			continue
		case !known:
			return nil, fault.New(fault.Invalid, "This operation has no argument %.64q.", argument.Name)
		case !hasType(argument.Value, p.Type):
			return nil, fault.Field(p.Name, "The argument %q must be of the type %s.", p.Name, p.Type)
		case p.Choices != nil && !slices.Contains(p.Choices, wire.Unquote(argument.Value)):
			return nil, fault.Field(p.Name, "The argument %q must be one of: %s.", p.Name, strings.Join(p.Choices, ", "))
		}
		arguments = append(arguments, argument)
	}
	for _, p := range parameters {
		if !p.Optional && arguments.Get(p.Name) == nil {
			return nil, fault.Field(p.Name, "The argument %q is needed.", p.Name)
		}
	}
	return arguments, nil
}

func hasType(value jsontext.Value, kind settings.ParameterType) bool {
	switch kind {
	case settings.Integer:
		_, err := strconv.ParseInt(string(value), 10, 64)
		return err == nil
	case settings.Number:
		return value.Kind() == '0'
	case settings.Boolean:
		return value.Kind() == 't' || value.Kind() == 'f'
	case settings.List:
		elements, err := wire.ParseArray(value)
		return err == nil && !slices.ContainsFunc(elements, func(e jsontext.Value) bool { return e.Kind() != '"' })
	default:
		return value.Kind() == '"'
	}
}

// texts spells a value for a URL or a form: one text, or one for each element of a list.
func texts(value jsontext.Value) []string {
	switch value.Kind() {
	case '"':
		return []string{wire.Unquote(value)}
	case '[':
		elements, _ := wire.ParseArray(value) // it was read before
		var all []string
		for _, element := range elements {
			all = append(all, texts(element)...)
		}
		return all
	default:
		return []string{string(value)}
	}
}

// typed turns what a person typed, by the parameters' names, into arguments. A list has a line for each element.
func typed(parameters []settings.Parameter, fields []Field) jsontext.Value {
	var arguments wire.Object
	for _, field := range fields {
		p, _ := findParameter(parameters, field.Name)
		value := wire.Quote(field.Text)
		switch plain := jsontext.Value(strings.TrimSpace(field.Text)); {
		case field.Text == "":
			continue
		case p.Type == settings.List:
			value = wire.Array(append(arguments.Array(p.Name), quoteEach(clip.Lines(field.Text))...))
		case p.Type != settings.String && plain.IsValid():
			value = plain
		}
		arguments = arguments.With(field.Name, value)
	}
	return arguments.Encode()
}
