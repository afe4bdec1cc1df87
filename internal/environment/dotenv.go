package environment

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"interlock/internal/configfile"
	"interlock/internal/fault"
)

// MaxFile is the size of the largest .env file.
const MaxFile = 1 << 20

const blanks = " \t\u00a0"

// assignment is one NAME=value of a .env file.
type assignment struct {
	line        int
	name, value string
	uses        []string // the earlier names whose values are in it
}

// dotenv reads the form that shells, Compose and the dotenv libraries have in common.
// Its errors name lines and never quote them, since any text may be a secret.
type dotenv struct {
	rest    string
	line    int
	defined map[string]string
	now     assignment
}

// parseDotenv returns the assignments in their order, even those that a later one replaces.
func parseDotenv(file []byte) (all []assignment, err error) {
	if len(file) > MaxFile {
		return nil, fault.Field("file", "A .env file can have 1 MiB at most.")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(configfile.Text(file)))
	p := dotenv{rest: strings.TrimSuffix(text, "\x1a"), line: 1, defined: map[string]string{}}
	for size := 0; p.rest != ""; {
		p.now = assignment{line: p.line}
		if p.rest = strings.TrimLeft(p.rest, blanks+"\ufeff\u200b"); p.rest == "" || strings.ContainsAny(p.rest[:1], "#\n") {
			p.takeLine()
			continue
		}
		if err := p.readAssignment(); err != nil {
			return nil, err
		}
		all, p.defined[p.now.name] = append(all, p.now), p.now.value
		if size += len(p.now.value); len(all) > maxEntries || size > MaxFile {
			return nil, fault.Field("file", "A .env file can have %d variables at most, whose values come to 1 MiB.", maxEntries)
		}
	}
	if len(all) == 0 {
		return nil, fault.Field("file", "The file has no NAME=value in it.")
	}
	return all, nil
}

func (p *dotenv) fail(problem string) error {
	return fault.Field("file", "Line %d %s Nothing was imported.", p.now.line, problem)
}

func (p *dotenv) takeLine() (line string) {
	line, p.rest, _ = strings.Cut(p.rest, "\n")
	p.line++
	return line
}

func (p *dotenv) readAssignment() (err error) {
	start := p.rest
	if err := p.readName(); err != nil {
		return err
	}
	switch value := strings.TrimLeft(p.rest, blanks); {
	case value != "" && strings.ContainsAny(value[:1], "\"'`"):
		p.rest = value
		err = p.readQuoted()
	case strings.HasPrefix(value, "“") || strings.HasPrefix(value, "‘") || strings.HasPrefix(value, "„"):
		err = p.fail("has typographic quotes. Replace them with straight ones.")
	default:
		err = p.readBare()
	}
	if read := start[:len(start)-len(p.rest)]; err == nil && (!utf8.ValidString(read) || strings.ContainsRune(read, 0)) {
		return p.fail("is not UTF-8 text. Save the file as UTF-8.")
	}
	return err
}

func (p *dotenv) readName() error {
	line, _, _ := strings.Cut(p.rest, "\n")
	if strings.ContainsRune(line, 0) {
		return p.fail("is not UTF-8 text. Save the file as UTF-8.")
	}
	end := strings.IndexAny(line, "=:")
	if end < 0 || line[end] == ':' && !strings.HasPrefix(line[end:], ": ") {
		return p.fail("is not written as NAME=value. A value of several lines needs quotes, and a comment starts with #.")
	}
	words := strings.Fields(line[:end])
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if len(words) != 1 {
		return p.fail("does not have one name before its value.")
	}
	p.now.name, p.rest = words[0], p.rest[end+1:]
	return nil
}

// readBare ends a value at a # only after a space, so that a password or a URL keeps its own.
func (p *dotenv) readBare() (err error) {
	value := p.takeLine()
	for _, comment := range []string{" #", "\t#", "\u00a0#"} {
		value, _, _ = strings.Cut(value, comment)
	}
	if value = strings.Trim(value, blanks); strings.HasPrefix(value, "-----BEGIN") && !strings.Contains(value, "-----END") {
		return p.fail("starts a value of several lines, which needs quotes around it.")
	}
	p.now.value, err = p.interpolate(value, false)
	return err
}

func (p *dotenv) readQuoted() (err error) {
	quote, body := p.rest[0], p.rest[1:]
	escapes := quote == '"' && !startsWindowsPath(body)
	end := 0
	for ; end < len(body) && body[end] != quote; end++ {
		if escapes && body[end] == '\\' {
			end++
		}
	}
	if end >= len(body) {
		return p.fail("opens a quote that is never closed.")
	}
	p.now.value, p.rest = body[:end], body[end+1:]
	p.line += strings.Count(p.now.value, "\n")
	if after := strings.TrimLeft(p.takeLine(), blanks+";"); after != "" && after[0] != '#' {
		return p.fail("has text after its closing quote, or a quote that is not closed. Put a value with quotes in it between the other kind.")
	}
	if quote == '"' {
		p.now.value, err = p.interpolate(p.now.value, escapes)
	}
	return err
}

// startsWindowsPath reports whether text starts as C:\new does, whose backslashes are meant as they stand.
func startsWindowsPath(text string) bool {
	return len(text) > 3 && unicode.IsLetter(rune(text[0])) && text[1:3] == `:\` && text[3] != '\\'
}

// interpolate fills in ${NAME} and ${NAME:-default} from the lines above, and $NAME if they
// have that name: any other $ is likelier a password's. Nothing comes from outside the file.
func (p *dotenv) interpolate(text string, escapes bool) (string, error) {
	const escaped, meant = `nrt"\$`, "\n\r\t\"\\$"
	var out strings.Builder
	for text != "" && out.Len() <= MaxValue {
		value, length := text[:1], 1
		if text[0] == '\\' && len(text) > 1 && (escapes || text[1] == '$') {
			if i := strings.IndexByte(escaped, text[1]); i >= 0 {
				value, length = meant[i:i+1], 2
			}
		} else if text[0] == '$' {
			var err error
			if value, length, err = p.reference(text); err != nil {
				return "", err
			}
		}
		out.WriteString(value)
		text = text[length:]
	}
	if out.Len() > MaxValue {
		return "", p.fail("has a value of more than 32 KiB.")
	}
	return out.String(), nil
}

// reference returns what the start of text, a $, stands for, and how many bytes that is.
func (p *dotenv) reference(text string) (value string, length int, err error) {
	inner, braced := strings.CutPrefix(text[1:], "{")
	after := strings.TrimLeft(inner, nameLetters)
	name := inner[:len(inner)-len(after)]
	value, known := p.defined[name]
	if known {
		p.now.uses = append(p.now.uses, name)
	}
	if !braced {
		if known {
			return value, 1 + len(name), nil
		}
		return "$", 1, nil
	}
	modifier, _, closed := strings.Cut(after, "}")
	fallback, hasFallback := strings.CutPrefix(strings.TrimPrefix(modifier, ":"), "-")
	switch {
	case !closed || name == "" || modifier != "" && !hasFallback || strings.Contains(fallback, "${") || !known && !hasFallback:
		return "", 0, p.fail("has a ${…} that no line above it fills in. Write the value out, or put it in single quotes to keep it as it is.")
	case !known || value == "" && strings.HasPrefix(modifier, ":"):
		value = fallback
	}
	return value, len("${}") + len(name) + len(modifier), nil
}
