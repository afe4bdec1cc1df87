// Package wire is the Model Context Protocol as raw JSON. It reads only as deep
// as routing needs, so that numbers, unknown members and their order pass
// through as they were written.
package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is one name of an object with its value, still encoded.
type Member struct {
	Name  string
	Value jsontext.Value
}

// Object is a JSON object read one level deep. Its methods never change it, so
// it may be shared. Where a name is repeated, the first value counts.
type Object []Member

var errNotObject = errors.New("expected a JSON object")

// ParseObject splits data, whose bytes the values go on sharing.
func ParseObject(data []byte) (Object, error) {
	r := newReader(data, true)
	defer r.release()
	object, err := r.object()
	if err != nil {
		return nil, err
	}
	return object, r.end()
}

// Get returns the named value, or nil.
func (o Object) Get(name string) jsontext.Value {
	for _, m := range o {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// Text returns the named string, or "" if there is none.
func (o Object) Text(name string) string { return Unquote(o.Get(name)) }

// Bool reports whether the named value is true.
func (o Object) Bool(name string) bool { return o.Get(name).Kind() == 't' }

// Object returns the named object, or nil if there is none.
func (o Object) Object(name string) Object {
	value := o.Get(name)
	if value.Kind() != '{' {
		return nil
	}
	object, _ := ParseObject(value) // what cannot be read is absent
	return object
}

// Array returns the elements of the named array, or nil if there is none.
func (o Object) Array(name string) []jsontext.Value {
	value := o.Get(name)
	if value.Kind() != '[' {
		return nil
	}
	elements, _ := ParseArray(value) // what cannot be read is absent
	return elements
}

// ParseArray splits data, whose bytes the elements go on sharing.
func ParseArray(data []byte) ([]jsontext.Value, error) {
	r := newReader(data, true)
	defer r.release()
	if token, err := r.ReadToken(); err != nil || token.Kind() != '[' {
		return nil, errors.New("expected a JSON array")
	}
	elements := []jsontext.Value{}
	for r.PeekKind() != ']' {
		element, err := r.value()
		if err != nil {
			return nil, err
		}
		elements = append(elements, element)
	}
	if _, err := r.ReadToken(); err != nil {
		return nil, err
	}
	return elements, r.end()
}

// With returns a copy in which name has exactly that value.
func (o Object) With(name string, value jsontext.Value) Object {
	changed := make(Object, 0, len(o)+1)
	placed := false
	for _, m := range o {
		switch {
		case m.Name != name:
			changed = append(changed, m)
		case !placed:
			changed, placed = append(changed, Member{name, value}), true
		}
	}
	if !placed {
		changed = append(changed, Member{name, value})
	}
	return changed
}

// Without returns the object less the given names.
func (o Object) Without(names ...string) Object {
	named := func(m Member) bool { return slices.Contains(names, m.Name) }
	if !slices.ContainsFunc(o, named) {
		return o
	}
	return slices.DeleteFunc(slices.Clone(o), named)
}

// WithMeta returns the object with that "_meta", or with none if it is empty.
func (o Object) WithMeta(meta Object) Object {
	if len(meta) == 0 {
		return o.Without("_meta")
	}
	return o.With("_meta", meta.Encode())
}

// Append appends the object's encoding to dst.
func (o Object) Append(dst []byte) []byte {
	size := 2
	for _, m := range o {
		size += len(m.Name) + len(m.Value) + 4
	}
	dst = append(slices.Grow(dst, size), '{')
	for i, m := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(appendQuoted(dst, m.Name), ':'), m.Value...)
	}
	return append(dst, '}')
}

// Encode returns the object as JSON.
func (o Object) Encode() jsontext.Value { return o.Append(nil) }

// Array joins values into a JSON array.
func Array(values []jsontext.Value) jsontext.Value {
	size := 2 + len(values)
	for _, value := range values {
		size += len(value)
	}
	array := append(make([]byte, 0, size), '[')
	for i, value := range values {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, value...)
	}
	return append(array, ']')
}

// MapText returns the value with each of its strings put through change. What
// change leaves alone keeps its bytes.
func MapText(value jsontext.Value, change func(string) string) jsontext.Value {
	r := newReader(value, true)
	defer r.release()
	var changed jsontext.Value
	copied := 0
	for {
		if r.PeekKind() != '"' {
			if _, err := r.ReadToken(); err != nil {
				break
			}
			continue
		}
		quoted, err := r.value()
		if err != nil {
			break
		}
		text := Unquote(quoted)
		if other := change(text); other != text {
			end := int(r.InputOffset())
			changed, copied = appendQuoted(append(changed, value[copied:end-len(quoted)]...), other), end
		}
	}
	if changed == nil {
		return value
	}
	return append(changed, value[copied:]...)
}

// Quote returns text as a JSON string.
func Quote(text string) jsontext.Value { return appendQuoted(make([]byte, 0, len(text)+2), text) }

// Unquote returns the text of a JSON string, or "" for any other value.
func Unquote(value jsontext.Value) string {
	if len(value) < 2 || value[0] != '"' {
		return ""
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, value) // half a surrogate pair becomes U+FFFD
	return string(text)
}

func appendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // invalid UTF-8 becomes U+FFFD
	return dst
}

// reader walks a document in place.
type reader struct {
	jsontext.Decoder
	source bytes.Buffer
	data   []byte
}

var readers = sync.Pool{New: func() any { return new(reader) }}

// newReader accepts half a surrogate pair, which JavaScript writes whenever it
// cuts a string inside an emoji.
func newReader(data []byte, allowRepeats bool) *reader {
	r := readers.Get().(*reader)
	r.data, r.source = data, *bytes.NewBuffer(data)
	r.Reset(&r.source, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(allowRepeats))
	return r
}

func (r *reader) release() {
	r.data, r.source = nil, bytes.Buffer{}
	r.Reset(&r.source)
	readers.Put(r)
}

// value returns the next value as a part of the document, so that it outlives the reader.
func (r *reader) value() (jsontext.Value, error) {
	value, err := r.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(r.InputOffset())
	return r.data[end-len(value) : end : end], nil
}

// members calls each for every name of the next object; each reads the value.
func (r *reader) members(each func(name string) error) error {
	token, err := r.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != '{' {
		return errNotObject
	}
	for r.PeekKind() != '}' {
		name, err := r.ReadValue()
		if err != nil {
			return err
		}
		if err := each(Unquote(name)); err != nil {
			return err
		}
	}
	_, err = r.ReadToken()
	return err
}

func (r *reader) object() (Object, error) {
	object := make(Object, 0, 4)
	err := r.members(func(name string) error {
		value, err := r.value()
		object = append(object, Member{name, value})
		return err
	})
	return object, err
}

func (r *reader) end() error {
	if _, err := r.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("more follows the JSON value")
	}
	return nil
}
