// Package policyfile reads and writes a policy as YAML.
package policyfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"interlock/internal/capability"
	"interlock/internal/configfile"
	"interlock/internal/fault"
	"interlock/internal/policy"
)

// MaxSize is the size of the largest policy file, in bytes.
const MaxSize = 8 << 20

// File is a policy file's contents.
type File struct {
	Policy    policy.Policy
	mentioned []policy.Category
}

// Over returns the policy that applying the file to present gives: the file's,
// plus the approvals and rejections of each category that it does not mention.
func (f File) Over(present policy.Policy) policy.Policy {
	result := f.Policy
	for category, section := range present.Sections {
		pinned := slices.DeleteFunc(slices.Clone(section.Rules), func(r policy.Rule) bool { return r.Digest == "" })
		if len(pinned) > 0 && !slices.Contains(f.mentioned, category) {
			result = result.WithSection(category, policy.Section{Custom: true, Rules: pinned})
		}
	}
	return result
}

// Read parses the file at path. Its errors name the file.
func Read(path string) (File, error) {
	raw, err := os.Open(path)
	if err != nil {
		return File{}, fault.New(fault.NotFound, "Cannot read the policy file: %v.", err)
	}
	text, err := io.ReadAll(io.LimitReader(raw, MaxSize+1))
	if err = errors.Join(err, raw.Close()); err != nil {
		return File{}, fault.New(fault.Invalid, "Cannot read the policy file: %v.", err)
	}
	f, err := Parse(text)
	if err != nil {
		return File{}, fault.New(fault.Public(err).Kind, "%s: %s", path, err)
	}
	return f, nil
}

// Parse reads a policy file. Its errors are for people, and name the line.
func Parse(raw []byte) (File, error) {
	if len(raw) > MaxSize {
		return File{}, fault.New(fault.Limit, "The policy file is larger than the limit of %d MiB.", MaxSize>>20)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(configfile.Text(raw)))
	var document, second yaml.Node
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return File{}, fault.New(fault.Invalid, "The policy file is empty. For a policy that inherits everything, write {}.")
	}
	if err == nil {
		if err = decoder.Decode(&second); err == nil && !isNull(second.Content[0]) {
			return File{}, refuse(&second, "a second document starts here, but a policy file has one")
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return File{}, fault.New(fault.Invalid, "This is not valid YAML: %s. Look for a tab, a no-break space, a ``` fence or a leading * without quotes.",
			strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if expandedSize(&document, map[*yaml.Node]int{}) > MaxSize {
		return File{}, fault.New(fault.Limit, "With its aliases written out, the policy file is larger than the limit of %d MiB.", MaxSize>>20)
	}
	keys := []string{"tests"}
	for _, category := range policy.Categories {
		keys = append(keys, string(category))
	}
	var f File
	err = fields(document.Content[0], keys, func(key string, value *yaml.Node) error {
		if key == "tests" {
			return items(value, f.addTest)
		}
		category := policy.Category(key)
		section, err := parseSection(category, value)
		f.Policy, f.mentioned = f.Policy.WithSection(category, section), append(f.mentioned, category)
		return err
	})
	return f, err
}

func parseSection(category policy.Category, node *yaml.Node) (section policy.Section, err error) {
	if node.Kind != yaml.MappingNode {
		section.Default, err = decision(node)
		return section, err
	}
	section.Custom = true
	seen := map[policy.Rule]policy.Rule{}
	err = fields(node, []string{"default", "allow", "ask", "deny"}, func(key string, value *yaml.Node) (err error) {
		if key == "default" {
			section.Default, err = decision(value)
			return err
		}
		return items(value, func(item *yaml.Node) error {
			rule, err := parseRule(category, policy.Decision(key), item)
			if err != nil {
				return err
			}
			target := policy.Rule{Name: rule.Name, Tool: rule.Tool, Digest: rule.Digest}
			if earlier, ok := seen[target]; !ok {
				seen[target], section.Rules = rule, append(section.Rules, rule)
			} else if earlier != rule {
				return refuse(item, "%q is already listed under %s. Keep one of the two", rule.Label(), earlier.Decision)
			}
			return nil
		})
	})
	return section, err
}

func parseRule(category policy.Category, decision policy.Decision, node *yaml.Node) (rule policy.Rule, err error) {
	rule.Decision = decision
	if node.Kind == yaml.MappingNode {
		err = fields(node, []string{"name", "tool", "digest", "skip_prompt", "rejection"}, func(key string, value *yaml.Node) error {
			word, err := text(value)
			switch key {
			case "name":
				rule.Name = word
			case "tool":
				rule.Tool = word
			case "digest":
				rule.Digest = capability.Digest(word)
			case "skip_prompt":
				return boolean(key, value, &rule.SkipPrompt)
			default:
				return boolean(key, value, &rule.Rejection)
			}
			return err
		})
	} else {
		rule.Name, err = text(node)
	}
	if err != nil {
		return rule, err
	}
	return rule, locate(node, rule.Validate(category))
}

func boolean(key string, node *yaml.Node, value *bool) error {
	if _, err := text(node); err != nil || node.Decode(value) != nil {
		return refuse(node, "%s is true or false", key)
	}
	return nil
}

func (f *File) addTest(node *yaml.Node) error {
	var test policy.Test
	err := fields(node, []string{"command", "expect"}, func(key string, value *yaml.Node) (err error) {
		if key == "command" {
			test.Command, err = text(value)
		} else {
			test.Expect, err = decision(value)
		}
		return err
	})
	if err != nil {
		return err
	}
	f.Policy.Tests = append(f.Policy.Tests, test)
	return locate(node, test.Validate())
}

// fields visits a mapping, which may have each of the keys once.
func fields(node *yaml.Node, keys []string, visit func(key string, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode {
		return refuse(node, "expected a mapping with the keys %s", strings.Join(keys, ", "))
	}
	var seen []string
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		if !slices.Contains(keys, key) {
			return refuse(pair[0], "unknown key %+q. The keys here are %s", key, strings.Join(keys, ", "))
		}
		if slices.Contains(seen, key) {
			return refuse(pair[0], "%s is given twice", key)
		}
		seen = append(seen, key)
		if err := visit(key, followed(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

func items(node *yaml.Node, visit func(*yaml.Node) error) error {
	if node.Kind != yaml.SequenceNode && !isNull(node) {
		return refuse(node, "expected a list, such as [first, second]")
	}
	for _, item := range node.Content {
		if err := visit(followed(item)); err != nil {
			return err
		}
	}
	return nil
}

// expandedSize counts an alias as all that it stands for, up to just past MaxSize. It visits each node once.
func expandedSize(node *yaml.Node, anchored map[*yaml.Node]int) int {
	if node.Kind == yaml.AliasNode {
		return anchored[node.Alias]
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchored), MaxSize+1)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}

func followed(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" && node.Value != "~" }

func text(node *yaml.Node) (string, error) {
	if node.Kind != yaml.ScalarNode || isNull(node) {
		return "", refuse(node, "expected text")
	}
	return node.Value, nil
}

func decision(node *yaml.Node) (policy.Decision, error) {
	switch word := policy.Decision(node.Value); {
	case node.Kind != yaml.ScalarNode || isNull(node):
		return "", refuse(node, "expected allow, ask, deny or inherit")
	case word == "inherit":
		return policy.Inherit, nil
	case word == policy.Allow || word == policy.Ask || word == policy.Deny:
		return word, nil
	}
	return "", refuse(node, "unknown word %+q. Write allow, ask, deny or inherit", node.Value)
}

func refuse(node *yaml.Node, format string, args ...any) error {
	return fault.New(fault.Invalid, "line %d: %s.", node.Line, fmt.Sprintf(format, args...))
}

func locate(node *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.Invalid, "line %d: %s", node.Line, err)
}
