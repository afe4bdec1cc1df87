package provider

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v3"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

const (
	maxFrontMatter = 64 << 10
	maxKey         = 64
	maxRemembered  = 100_000
	noFrontMatter  = "there is no front matter between two --- lines, so the skill has no description"
)

// frontMatter is the head of a SKILL.md. Credentials in it are masked.
type frontMatter struct {
	name, description, version string
	rest                       []Field
	warning                    string
}

// matterCache remembers front matter by the digest of its file.
type matterCache struct {
	mu       sync.RWMutex
	byDigest map[capability.Digest]*frontMatter
}

// read returns the front matter of a file, whose digest may be unknown.
func (c *matterCache) read(path string, digest capability.Digest) *frontMatter {
	c.mu.RLock()
	matter := c.byDigest[digest]
	c.mu.RUnlock()
	if matter != nil {
		return matter
	}
	raw, err := configfile.ReadBytes(path)
	if err != nil {
		return &frontMatter{warning: skillFile + " " + placedError(path, err).Message}
	}
	if digest != "" { // the file may have changed since it was hashed
		digest = capability.Sum(raw)
	}
	return c.parse(raw, digest)
}

func (c *matterCache) parse(raw []byte, digest capability.Digest) *frontMatter {
	matter := parseFrontMatter(configfile.Text(raw[:min(len(raw), maxFrontMatter)]))
	if digest != "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.byDigest == nil || len(c.byDigest) >= maxRemembered {
			c.byDigest = map[capability.Digest]*frontMatter{}
		}
		c.byDigest[digest] = matter
	}
	return matter
}

func parseFrontMatter(text []byte) *frontMatter {
	head, ok := cutFrontMatter(text)
	if !ok {
		return &frontMatter{warning: noFrontMatter}
	}
	matter := new(frontMatter)
	if fields, plain := plainFields(string(head)); plain {
		for _, field := range fields {
			matter.set(field.Key, field.Value)
		}
		return matter
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(head, &doc); err != nil || len(doc.Content) > 0 && doc.Content[0].Kind != yaml.MappingNode {
		line := 2
		if err != nil {
			_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &line) // the rest of the message may quote the file
		}
		matter.warning = fmt.Sprintf(`line %d: the front matter is not valid YAML, so some providers skip this skill. Put a value that holds ": " in quotes.`, line)
		for text := range strings.Lines(string(head)) {
			if key, value, ok := strings.Cut(text, ":"); ok && !strings.ContainsAny(key, " \t#") {
				matter.set(key, strings.Trim(value, " \t\r\n\"'"))
			}
		}
		return matter
	}
	for _, mapping := range doc.Content {
		matter.setAll("", mapping)
	}
	return matter
}

// plainFields reads the usual front matter, of "key: words" lines that YAML takes
// literally, without the parser's cost. It reports false for any other.
func plainFields(head string) (fields []Field, plain bool) {
	_, head, _ = strings.Cut(head, "\n")
	for line := range strings.Lines(head) {
		key, value, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), ": ")
		if key == "" || len(key) > maxKey || key[0] == '-' || strings.Trim(key, "abcdefghijklmnopqrstuvwxyz-_") != "" ||
			strings.IndexFunc(value, unicode.IsLetter) != 0 || strings.HasSuffix(value, ":") || strings.HasSuffix(value, " ") ||
			strings.Contains(value, ": ") || strings.Contains(value, " #") ||
			strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
			return nil, false
		}
		fields = append(fields, Field{key, value})
	}
	return fields, true
}

// cutFrontMatter returns the text up to the second --- line. It keeps the first,
// which YAML accepts, so that line numbers are the file's.
func cutFrontMatter(text []byte) ([]byte, bool) {
	offset, open := 0, false
	for line := range bytes.Lines(text) {
		switch trimmed := bytes.TrimRight(line, " \t\r\n"); {
		case string(trimmed) == "---" && open:
			return text[:offset], true
		case string(trimmed) == "---":
			open = true
		case !open && len(trimmed) > 0:
			return nil, false
		}
		offset += len(line)
	}
	return nil, false
}

// setAll flattens a mapping. Aliases are not followed and no long key is repeated, so the work is linear.
func (m *frontMatter) setAll(prefix string, mapping *yaml.Node) {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := prefix+mapping.Content[i].Value, mapping.Content[i+1]
		if value.Kind == yaml.MappingNode && prefix == "" && len(key) <= maxKey {
			m.setAll(key+".", value)
		} else {
			m.set(key, strings.Join(scalars(nil, value), ", "))
		}
	}
}

func scalars(all []string, node *yaml.Node) []string {
	if node.Kind == yaml.ScalarNode {
		return append(all, strings.TrimSpace(node.Value))
	}
	for _, child := range node.Content {
		all = scalars(all, child)
	}
	return all
}

func (m *frontMatter) set(key, value string) {
	switch key {
	case "name":
		m.name = capability.MaskText(value)
	case "description":
		m.description = capability.MaskText(value)
	case "version", "metadata.version":
		m.version = capability.MaskText(value)
	default:
		m.rest = append(m.rest, Field{key, capability.MaskValue(key, value)})
	}
}
