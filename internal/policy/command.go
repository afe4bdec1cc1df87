package policy

import (
	"strings"

	"interlock/internal/fault"
)

// command is a command, or a destination that is reached without one.
type command struct {
	category Category
	host     host
}

func (c command) matching(index index) []*Rule {
	var matches []*Rule
	for _, key := range c.host.keys() {
		for _, rule := range index[key] {
			if c.host.within(parseHost(rule.Name)) {
				matches = append(matches, rule)
			}
		}
	}
	return matches
}

func (command) within(a, b *Rule) bool { return parseHost(a.Name).within(parseHost(b.Name)) }

func commandKey(_ Category, name string) string { return parseHost(name).key() }

func validateCommand(_ Category, name string) error {
	if strings.ContainsAny(name, "|&;<>") {
		return fault.Field("name", "A rule names one command.")
	}
	return nil
}

func (j *judge) line(_ string, _ bool) {
	j.unreadable(Shell, "The line", "The line cannot be read.")
}
