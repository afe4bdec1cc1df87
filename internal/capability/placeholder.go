package capability

import (
	"slices"
	"strings"

	"interlock/internal/fault"
)

// Expand returns the configuration with ${NAME}, ${env:NAME} and ${NAME:-default}
// filled in, and a variable or header whose whole value is $NAME or %NAME%. The
// error names every variable that is unset. Values are not expanded again.
func (s Server) Expand(lookup func(name string) (string, bool)) (Server, error) {
	var unset []string
	expanded := s.rewrite(func(key, value string) string {
		if key != "" && key[0] != '-' {
			start := schemeLength(value)
			if name := bareVariable(value[start:]); name != "" {
				value = value[:start] + "${" + name + "}"
			}
		}
		value, missing := ExpandText(value, lookup)
		unset = append(unset, missing...)
		return value
	})
	if len(unset) > 0 {
		slices.Sort(unset)
		return Server{}, fault.New(fault.Unavailable, "The configuration needs %s, which is not set. Give it to this server on the Environment page, or set it where Interlock starts.",
			strings.Join(slices.Compact(unset), " and "))
	}
	return expanded, nil
}

// ExpandText fills in the placeholders of one text. Those that are unset stay
// as written, and their names are returned.
func ExpandText(text string, lookup func(name string) (string, bool)) (expanded string, unset []string) {
	var out strings.Builder
	for {
		start, end := nextPlaceholder(text)
		if start < 0 {
			return out.String() + text, unset
		}
		name, fallback, hasFallback := strings.Cut(text[start+2:end-1], ":-")
		name = strings.TrimPrefix(name, "env:")
		value, ok := lookup(name)
		switch {
		case value == "" && hasFallback:
			value = fallback
		case !ok:
			value, unset = text[start:end], append(unset, name)
		}
		out.WriteString(text[:start])
		out.WriteString(value)
		text = text[end:]
	}
}

// nextPlaceholder returns the bounds of the first ${...}, or -1.
func nextPlaceholder(text string) (start, end int) {
	start = strings.Index(text, "${")
	if start < 0 {
		return -1, -1
	}
	length := strings.IndexByte(text[start:], '}')
	if length < 0 {
		return -1, -1
	}
	return start, start + length + 1
}

// bareVariable returns NAME if the whole text is $NAME or %NAME%. Only capitals
// count, so that a password such as "$ecret" is not taken for one.
func bareVariable(text string) string {
	name, ok := strings.CutPrefix(text, "$")
	if !ok {
		if len(text) < 3 || text[0] != '%' || text[len(text)-1] != '%' {
			return ""
		}
		name = text[1 : len(text)-1]
	}
	if name == "" || isDigit(name[0]) || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return ""
	}
	return name
}
