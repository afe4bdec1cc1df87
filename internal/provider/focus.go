package provider

import (
	"strings"
	"unicode/utf8"

	"interlock/internal/capability"
)

// Focus is the names that a reading is about. With each it has all that could take its place, as
// the skill "kit:greet" can that of the plugin kit's "greet". The nil Focus has every name.
type Focus map[subject]bool

// Add puts names of one kind into the focus, and returns it.
func (f Focus) Add(kind capability.Kind, names ...string) Focus {
	for _, name := range names {
		f[stem(kind, name)] = true
	}
	return f
}

// Has reports whether a name is in the focus.
func (f Focus) Has(kind capability.Kind, name string) bool { return f == nil || f[stem(kind, name)] }

func (f Focus) hasKind(kind capability.Kind) bool {
	for s := range f {
		if s.what == string(kind) {
			return true
		}
	}
	return f == nil
}

// stem is what all entries with one NativeName have in common, as it reads once it has been stored.
func stem(kind capability.Kind, name string) subject {
	if name = name[strings.LastIndexByte(name, ':')+1:]; !utf8.ValidString(name) {
		name = string([]rune(name))
	}
	return subject{string(kind), name}
}
