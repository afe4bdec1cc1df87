package policyfile

import (
	"bytes"
	"cmp"
	"fmt"

	"go.yaml.in/yaml/v3"

	"interlock/internal/policy"
)

// Format writes a policy as a file that Parse reads back. It names every
// category, so that applying the file gives exactly this policy.
func Format(p policy.Policy) ([]byte, error) {
	root := mapping(0)
	for _, category := range policy.Categories {
		root.Content = append(root.Content, scalar(string(category)), formatSection(p.Sections[category]))
	}
	if len(p.Tests) > 0 {
		tests := &yaml.Node{Kind: yaml.SequenceNode}
		for _, test := range p.Tests {
			tests.Content = append(tests.Content, mapping(yaml.FlowStyle, "command", test.Command, "expect", string(test.Expect)))
		}
		root.Content = append(root.Content, scalar("tests"), tests)
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(root), encoder.Close()); err != nil {
		return nil, fmt.Errorf("writing the policy: %w", err)
	}
	return out.Bytes(), nil
}

func formatSection(section policy.Section) *yaml.Node {
	fallback := cmp.Or(string(section.Default), "inherit")
	if !section.Custom && len(section.Rules) == 0 {
		return scalar(fallback)
	}
	node := mapping(0, "default", fallback)
	for _, decision := range []policy.Decision{policy.Deny, policy.Ask, policy.Allow} {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, rule := range section.Rules {
			if rule.Decision == decision {
				list.Content = append(list.Content, formatRule(rule))
			}
		}
		if list.Content != nil {
			node.Content = append(node.Content, scalar(string(decision)), list)
		}
	}
	return node
}

func formatRule(rule policy.Rule) *yaml.Node {
	if rule == (policy.Rule{Name: rule.Name, Decision: rule.Decision}) {
		return scalar(rule.Name)
	}
	node := mapping(yaml.FlowStyle, "name", rule.Name, "tool", rule.Tool, "digest", string(rule.Digest))
	mark := func(key string, set bool) {
		if set {
			node.Content = append(node.Content, scalar(key), &yaml.Node{Kind: yaml.ScalarNode, Value: "true"})
		}
	}
	mark("skip_prompt", rule.SkipPrompt)
	mark("rejection", rule.Rejection)
	return node
}

// mapping makes a mapping of the keys and values, leaving out the empty values.
func mapping(style yaml.Style, pairs ...string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode, Style: style}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			node.Content = append(node.Content, scalar(pairs[i]), scalar(pairs[i+1]))
		}
	}
	return node
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
