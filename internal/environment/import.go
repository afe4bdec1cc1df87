package environment

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"interlock/internal/account"
	"interlock/internal/fault"
)

// Import is a .env file to take in.
type Import struct {
	File    []byte          `json:"file"`
	Project string          `json:"project,omitzero"`
	Kinds   map[string]Kind `json:"kinds,omitempty"` // by name, in place of what Interlock takes it for
	Grants  []Grant         `json:"grants,omitempty"`
	Replace bool            `json:"replace,omitzero"` // the values that are there already
	DryRun  bool            `json:"dry_run,omitzero"`
}

// Effect is what importing does with one assignment.
type Effect string

// The effects.
const (
	Added     Effect = "added"
	Replaced  Effect = "replaced"
	Unchanged Effect = "unchanged"
	Skipped   Effect = "skipped"
)

// Imported is one assignment of the file, without its value.
type Imported struct {
	Line   int    `json:"line"`
	Name   string `json:"name"` // empty if it is malformed
	Kind   Kind   `json:"kind,omitzero"`
	Effect Effect `json:"effect"`
	Why    string `json:"why,omitzero"` // it was skipped
}

// Import stores a file's values in one commit. Whatever is not plainly a setting becomes a secret, if it is long enough to mask.
func (s *Service) Import(ctx context.Context, actor account.Actor, in Import) (report []Imported, err error) {
	err = s.administer(ctx, actor, func(d *draft) error {
		assignments, err := parseDotenv(in.File)
		if err != nil {
			return err
		}
		if in.Project, err = s.projectID(in.Project); err != nil {
			return err
		}
		last, secret := map[string]int{}, map[string]bool{}
		for _, a := range assignments {
			last[a.name] = a.line
		}
		for _, name := range slices.Sorted(maps.Keys(in.Kinds)) {
			if last[name] == 0 || !slices.Contains(Kinds, in.Kinds[name]) {
				return fault.Field("file", "A kind is given for %s, but the file has no such name, or there is no such kind.", name)
			}
		}
		for _, a := range assignments {
			row := Imported{Line: a.line, Name: a.name, Kind: Variable}
			suspect := !plain(a) || slices.ContainsFunc(a.uses, func(name string) bool { return secret[name] })
			if suspect && maskable(a.value) {
				row.Kind = Secret
			}
			if d.weigh(in, a, &row); last[a.name] != a.line {
				row.Effect, row.Why = Skipped, fmt.Sprintf("Line %d sets it again.", last[a.name])
			}
			secret[a.name] = row.Kind != Variable || suspect && in.Kinds[a.name] == ""
			if err := d.take(in, a, row); err != nil {
				return err
			}
			report = append(report, row)
		}
		return nil
	})
	return report, err
}

// Tally counts a report's effects in a sentence.
func Tally(report []Imported) string {
	counts := map[Effect]int{}
	for _, row := range report {
		counts[row.Effect]++
	}
	var parts []string
	for _, effect := range []Effect{Added, Replaced, Unchanged, Skipped} {
		if counts[effect] > 0 {
			parts = append(parts, fmt.Sprint(counts[effect], " ", effect))
		}
	}
	return strings.Join(parts, ", ") + "."
}

// weigh decides on an assignment's kind and effect.
func (d *draft) weigh(in Import, a assignment, row *Imported) {
	was := d.namesake(Ref{in.Project, a.name})
	if was != nil && was.Kind != Variable {
		row.Kind = was.Kind
	}
	row.Kind, row.Effect = cmp.Or(in.Kinds[a.name], row.Kind), Skipped
	switch problem := cmp.Or(checkName(a.name), checkValue(row.Kind, a.value)); {
	case problem != nil && !wellFormed(a.name):
		row.Name, row.Why = "", problem.Error()
	case a.value == "" && (row.Kind != Variable || looksSecret(a.name, "some value")):
		row.Why = "It is a secret with no value."
	case problem != nil:
		row.Why = problem.Error()
	case was == nil:
		row.Effect = Added
	case was.Name != a.name:
		row.Why = was.Name + " is there already."
	case was.readable && was.value == a.value && (was.Kind == row.Kind || in.Kinds[a.name] == ""):
		row.Kind, row.Effect = was.Kind, Unchanged
	case in.Replace:
		row.Effect = Replaced
	default:
		row.Why = "It is there already, and replacing was not asked for."
	}
}

func (d *draft) take(in Import, a assignment, row Imported) error {
	ref := Ref{in.Project, a.name}
	if row.Kind == UseOnly {
		in.Grants = nil
	}
	switch {
	case in.DryRun || row.Effect == Skipped:
		return nil
	case row.Effect == Unchanged:
		return d.grant(*d.find(ref), in.Grants)
	}
	return d.set(Setting{Ref: ref, Kind: row.Kind, Value: a.value, Grants: in.Grants})
}

// plain reports whether a value is made of words and short numbers, as "us-east-1" and most addresses are.
func plain(a assignment) bool {
	parts := strings.FieldsFunc(a.value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return !looksSecret(a.name, a.value) && !strings.Contains(a.value, "\n") && len(a.value) <= 200 && !slices.ContainsFunc(parts, func(part string) bool {
		_, size := utf8.DecodeRuneInString(part)
		oneCase := part[size:] == strings.ToLower(part[size:]) || part == strings.ToUpper(part)
		word := oneCase && len(part) <= 20 && !strings.ContainsFunc(part, unicode.IsDigit)
		return !word && len(part) > 3 && (len(part) > 8 || strings.ContainsFunc(part, unicode.IsLetter))
	})
}
