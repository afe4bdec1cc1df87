package broker

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/policy"
	"interlock/internal/wire"
)

// framing covers the API's own instructions, in tokens. Those on using tools have up to about 800.
const framing = 2000

// noLimit is the limit of a request that has none. A limit of 0 only fills the cache.
const noLimit = -1

// survey is what one pass over a request found. No token is shorter than a byte, so
// the request's size bounds what it says itself; the rest is what it refers to.
type survey struct {
	dialect *dialect
	body    []byte
	decoder *jsontext.Decoder

	order
	anySpeed  bool             // it leaves the speed to the account
	limit     int64            // of the output
	places    map[string]*span // where the values that can be rewritten are in body
	thinking  int64            // the part of the limit that the request sets aside
	hourCache bool

	input      int64
	toolSizes  map[string]int64
	references []string // tools whose definitions the API repeats
	stored     string   // names something whose size the request does not show
	open       string   // names something that has no bound at all
}

// span is a stretch of a request's bytes.
type span struct{ start, end int }

// surveyOf refuses a repeated name, since the API might read the other of the two.
func surveyOf(d *dialect, body []byte) (*survey, error) {
	s := &survey{dialect: d, body: body, input: int64(len(body)) + framing, toolSizes: map[string]int64{}}
	s.limit, s.places, s.anySpeed, s.anyRegion = noLimit, map[string]*span{}, d.usualSpeed != "", d.hasRegions
	s.decoder = jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true))
	err := s.members(s.member)
	if _, end := s.decoder.ReadToken(); err != nil || !errors.Is(end, io.EOF) {
		return nil, fault.New(fault.Invalid, "The request must be one JSON object, with no name twice.")
	}
	switch {
	case !isModelName(s.model):
		return nil, fault.New(fault.Invalid, "The request names no model.")
	case s.limit > maxTokens:
		return nil, fault.New(fault.Invalid, "The request's %s must be a whole number from 0 to %d.", d.limit, maxTokens)
	}
	for _, name := range s.references {
		s.input += s.toolSizes[name]
	}
	s.input = min(s.input, maxTokens)
	return s, nil
}

func (s *survey) members(each func(name string) error) error {
	if token, err := s.decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return cmp.Or(err, errors.New("not an object"))
	}
	for s.decoder.PeekKind() != '}' {
		name, err := s.decoder.ReadValue()
		if err != nil {
			return err
		}
		if err := each(wire.Unquote(name)); err != nil {
			return err
		}
	}
	_, err := s.decoder.ReadToken()
	return err
}

// member reads one member of the request itself.
func (s *survey) member(name string) error {
	d := s.dialect
	if slices.Contains(d.content, name) {
		_, err := s.part(name)
		return err
	}
	value, err := s.decoder.ReadValue()
	if end := int(s.decoder.InputOffset()); name == d.limit || name == d.speed {
		s.places[name] = &span{end - len(value), end}
	}
	switch {
	case err != nil:
		return err
	case value.Kind() == 'n':
	case name == d.limit:
		if s.limit, err = strconv.ParseInt(string(value), 10, 64); err != nil || s.limit < 0 {
			s.limit = maxTokens + 1
		}
	case value.Kind() == 'f':
	case slices.Contains(d.stored, name):
		s.stored = "its " + name
	case slices.Contains(d.plain, name):
		s.setting(name, value)
	default:
		s.open = fmt.Sprintf("its member %.64q", name)
	}
	return nil
}

// setting notes a member that changes the price or the bound.
func (s *survey) setting(name string, value jsontext.Value) {
	text := wire.Unquote(value)
	object, _ := wire.ParseObject(value) // what is no object has no members
	switch name {
	case "model":
		s.model = text
	case "thinking":
		s.thinking, _ = strconv.ParseInt(string(object.Get("budget_tokens")), 10, 64) // most requests have none
	case "reasoning":
		if mode := object.Text("mode"); mode != "" && mode != "standard" {
			s.open = fmt.Sprintf("the reasoning mode %.64q", mode)
		}
	case "prompt_cache_options":
		s.tiers = append(s.tiers, tierOf(object.Text("ttl")))
	case s.dialect.speed:
		s.speed, s.anySpeed = tierOf(text), s.anySpeed && text == "auto"
	case "inference_geo":
		s.tiers, s.anyRegion = append(s.tiers, tierOf(text)), text == ""
	}
}

// shape is what the members of one part say about it.
type shape struct {
	kind, name, role, source, execution string
	hasID, encrypted                    bool
}

// part reads a value that is found under the given name, and returns its type if it has one.
func (s *survey) part(under string) (kind string, err error) {
	switch s.decoder.PeekKind() {
	case '[':
		for _, err = s.decoder.ReadToken(); err == nil && s.decoder.PeekKind() != ']'; {
			_, err = s.part(under)
		}
		if err == nil {
			_, err = s.decoder.ReadToken()
		}
		return "", err
	case '{':
		var p shape
		start, before := s.decoder.InputOffset(), s.input
		if err = s.members(func(name string) error { return s.partMember(&p, name) }); err == nil && under != "source" {
			s.weigh(p, under, s.decoder.InputOffset()-start, before)
		}
		return p.kind, err
	default:
		return "", s.decoder.SkipValue()
	}
}

func (s *survey) partMember(p *shape, name string) (err error) {
	var text *string
	switch name {
	case "type":
		text = &p.kind
	case "name", "tool_name":
		text = &p.name
	case "role":
		text = &p.role
	case "execution":
		text = &p.execution
	case "source":
		p.source, err = s.part(name)
		return err
	case "content", "output", "summary", "tools", "tool", "definition", "add", "replace", "edits", "cache_control":
		_, err = s.part(name)
		return err
	}
	// Any other member is data, such as a schema or a call's arguments, where "type" means nothing to the API.
	value, err := s.decoder.ReadValue()
	switch {
	case text != nil:
		*text = wire.Unquote(value)
	case name == "reference":
		s.stored = "a tool that it refers to"
	case name == "id":
		p.hasID = true
	case name == "encrypted_content":
		p.encrypted = value.Kind() == '"'
	case name == "ttl":
		s.hourCache = s.hourCache || wire.Unquote(value) != "5m"
	}
	return err
}

// weigh takes a part of that size, before which the input was bounded at before.
func (s *survey) weigh(p shape, under string, size, before int64) {
	d := s.dialect
	isIn := func(types []string) bool {
		return slices.ContainsFunc(types, func(pattern string) bool { return policy.Wildcard(pattern, p.kind) })
	}
	if under == "tools" || under == "definition" {
		s.toolSizes[p.name] = max(s.toolSizes[p.name], size)
	}
	switch {
	case p.kind == "" && p.hasID && p.role == "", p.kind == "reasoning" && !p.encrypted:
		s.stored = "an item that the API has stored"
	case p.kind == "document" && p.source != "text" && p.source != "content":
		s.stored = "a PDF or a stored file"
	case p.kind == "tool_search" && p.execution != "client":
		s.open = "a tool search that the API runs itself"
	case p.kind == "tool_reference":
		s.references = append(s.references, p.name)
	case p.kind == "", isIn(d.plainTypes):
	case isIn(d.imageTypes):
		s.input = before - size + d.imageTokens
	case under != "tools" && isIn(d.storedTypes):
		s.stored = "a part of the type " + p.kind
	default:
		s.open = fmt.Sprintf("its use of %.64q", p.kind)
	}
}

// limitOutput lowers the request's limit on its output to most, or gives it one.
// What it has set aside for thinking must still fit, so that comes on top.
func (s *survey) limitOutput(most int64) {
	most += min(max(s.thinking, 0), maxTokens-most)
	if s.limit == noLimit || s.limit > most {
		s.limit = most
		s.set(s.dialect.limit, strconv.FormatInt(most, 10))
	}
}

// pinSpeed asks for the usual speed where the account could choose a dearer one.
func (s *survey) pinSpeed() {
	if s.anySpeed {
		s.set(s.dialect.speed, strconv.Quote(s.dialect.usualSpeed))
	}
}

// set rewrites or adds a member of the request, which it does once for each.
func (s *survey) set(name, value string) {
	var at span
	if place := s.places[name]; place != nil {
		at = *place
	} else {
		start := bytes.IndexByte(s.body, '{') + 1
		at, value = span{start, start}, strconv.Quote(name)+":"+value+","
	}
	s.body = slices.Concat(s.body[:at.start], []byte(value), s.body[at.end:])
	for _, later := range s.places {
		if shift := len(value) - (at.end - at.start); later.start > at.start {
			later.start, later.end = later.start+shift, later.end+shift
		}
	}
}

// cost returns the most that the request can spend, at the model's price if it has one.
func (s *survey) cost(t tariff) gate.Cost {
	price, priced := t.listed()
	input, why := s.input, ""
	if s.stored != "" {
		input = price.Window
	}
	switch {
	case s.open != "":
		why = "Interlock knows no bound for " + s.open + "."
	case s.stored != "" && price.Window == 0:
		why = "The request does not show the size of " + s.stored + ". An admin can bound it by entering the window of " + s.pricedAs() + " on the Broker page."
	case s.limit == noLimit:
		why = "The request has no " + s.dialect.limit + "."
	}
	if why != "" {
		return gate.Cost{Tokens: gate.Bound{Unknown: why}, Micros: gate.Bound{Unknown: why}}
	}
	cost := gate.Cost{Tokens: gate.Bound{Most: input + s.limit}, Micros: gate.Bound{Most: t.worst(input, s.limit, s.hourCache)}}
	if !priced {
		cost.Micros.Unknown = s.pricedAs() + " has no price. An admin can enter one on the Broker page."
	}
	return cost
}
