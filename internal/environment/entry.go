package environment

import (
	"strings"
	"time"
	"unicode"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/vault"
)

// Kind says who can get at a value.
type Kind string

// The kinds, from the least to the most guarded.
const (
	Variable Kind = "variable" // admins read it, and processes receive it
	Secret   Kind = "secret"   // nobody reads it back, and processes receive it
	UseOnly  Kind = "use-only" // nobody reads it back, and only the broker uses it
)

// Kinds lists the kinds in order.
var Kinds = []Kind{Variable, Secret, UseOnly}

// Title returns the kind's name for people.
func (k Kind) Title() string {
	switch k {
	case Variable:
		return "Variable"
	case UseOnly:
		return "Use-only secret"
	default:
		return "Secret"
	}
}

// Ref names an entry.
type Ref struct {
	// Project is empty for the station's entries. Results have its id; operations take its name too.
	Project string `json:"project,omitzero"`
	Name    string `json:"name"`
}

// record is what is stored in clear.
type record struct {
	Ref
	Kind   Kind      `json:"kind"`
	Grants []Grant   `json:"grants,omitempty"`
	By     string    `json:"by"` // who set the value
	Time   time.Time `json:"time"`
	// Kept marks a joined host's copy of one of its station's entries.
	Kept bool `json:"kept,omitzero"`
}

// id sorts the station's entries first, and then by name.
func (r record) id() string {
	if r.Kept {
		return r.Project + " " + r.Name + " kept"
	}
	return r.Project + " " + r.Name
}

// label binds a sealed value to its entry, so that editing a row cannot make a use-only secret one to give away.
func (r record) label() string { return "environment " + string(r.Kind) + " " + r.id() }

// entry is a record with its value. Once it is in a state it is not changed.
type entry struct {
	record
	sealed   []byte
	marks    []vault.Mark
	value    string
	readable bool
}

// seal gives an entry its value. A variable is under the vault's key, and so outlasts a locked keyring.
func (s *Service) seal(r record, value string) (e *entry, err error) {
	e = &entry{record: r, value: value, readable: true}
	if r.Kind == Variable {
		e.sealed = s.config.Vault.Seal(r.label(), []byte(value))
		return e, nil
	}
	if err := s.needKey(); err != nil {
		return nil, err
	}
	e.marks = s.config.Vault.Marks(e.secrets()...)
	e.sealed, err = s.config.Safe.Seal(r.label(), []byte(value))
	return e, err
}

func (s *Service) unsealed(e entry) *entry {
	var plain []byte
	if e.Kind == Variable {
		var err error
		plain, err = s.config.Vault.Unseal(e.label(), e.sealed)
		e.readable = err == nil
	} else {
		plain, e.readable = s.config.Safe.Unseal(e.label(), e.sealed)
	}
	e.value = string(plain)
	return &e
}

// secrets returns what to mask: the value, and the credentials within it, such as a
// URL's password or a private key's lines, unless they could be ordinary words.
func (e *entry) secrets() []string {
	if e.Kind == Variable {
		return nil
	}
	secrets := []string{e.value, strings.TrimSpace(e.value)}
	for _, part := range (capability.Server{Args: []string{e.value}}).Secrets() {
		if len(part) >= 12 || len(part) >= 8 && strings.ContainsFunc(part, func(r rune) bool { return !unicode.IsLetter(r) }) {
			secrets = append(secrets, part)
		}
	}
	return secrets
}

func unreadable(name string) error {
	return fault.New(fault.Unavailable, "%s cannot be decrypted, since its key is lost or locked. Interlock's Environment page says what an admin can do.", name)
}
