package policyfile_test

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"interlock/internal/capability"
	"interlock/internal/policy"
	"interlock/internal/policy/policyfile"
)

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"shel: allow":                                  `line 1: unknown key "shel"`,
		"deploy: ask\nshell: Allow":                    `line 2: unknown word "Allow"`,
		"shell:":                                       "line 1: expected allow",
		"shell: ask\nshell: deny":                      "line 2: shell is given twice",
		"shell:\n  deny: rm":                           "line 2: expected a list",
		"shell:\n  deny: [rm]\n  allow: [rm]":          `line 3: "rm" is already listed under deny`,
		"shell:\n  deny:\n  - a | b":                   "line 3: ",
		"mcp:\n  allow:\n  - {name: a, digest: short}": "line 3: A digest is",
		"tests:\n- {command: ls}":                      "line 2: A test expects",
		"shell: ask\n---\ndeploy: deny":                "line 2: a second document",
		"shell:\n\tdeny: [rm]":                         "line 2",
		"- shell":                                      "line 1: expected a mapping",
		"# nothing":                                    "is empty",
	} {
		if _, err := policyfile.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const text = "---\r\nshell:\r\n  deny: [rm] # no\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	want := policy.Policy{}.With(policy.Shell, policy.Rule{Name: "rm", Decision: policy.Deny})
	for _, saved := range []string{text, "\ufeff" + text, wide, `{"shell": {"deny": ["rm", "rm"]}}`} {
		if file, err := policyfile.Parse([]byte(saved)); err != nil || !reflect.DeepEqual(file.Policy, want) {
			t.Errorf("%q: got %+v, %v", saved, file.Policy, err)
		}
	}
}

func TestOnlyUnmentionedCategoriesKeepTheirApprovals(t *testing.T) {
	approval := policy.Rule{Name: "docs", Digest: capability.Sum(nil), Decision: policy.Allow}
	present := policy.Policy{}.With(policy.MCP, approval).With(policy.Skills, approval).With(policy.MCP, policy.Rule{Name: "other", Decision: policy.Ask})
	file, err := policyfile.Parse([]byte("skills: inherit"))
	if got, want := file.Over(present), (policy.Policy{}).With(policy.MCP, approval); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFormatRoundTrips(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"~", "null", "true", "1", "*.pem", "a: b", "a, b", "#", "git push -f", "a\nb"}))
	rapid.Check(t, func(t *rapid.T) {
		var p policy.Policy
		for _, decision := range []policy.Decision{policy.Deny, policy.Ask, policy.Allow} {
			category := rapid.SampledFrom(policy.Categories).Draw(t, "category")
			rule := policy.Rule{Name: text.Draw(t, "name"), Decision: decision, SkipPrompt: decision == policy.Allow}
			if len(p.Sections[category].Rules) == 0 && rule.Validate(category) == nil {
				p = p.WithSection(category, policy.Section{Default: decision}).With(category, rule)
			}
			if test := (policy.Test{Command: text.Draw(t, "test"), Expect: decision}); test.Validate() == nil {
				p.Tests = append(p.Tests, test)
			}
		}
		written, err := policyfile.Format(p)
		if err != nil {
			t.Fatal(err)
		}
		if file, err := policyfile.Parse(written); err != nil || !reflect.DeepEqual(file.Policy, p) {
			t.Fatalf("%s\ngave %+v, %v", written, file.Policy, err)
		}
	})
}

func TestARejectionSurvivesExportAndApply(t *testing.T) {
	p := policy.Policy{}.With(policy.MCP, policy.Rule{Digest: capability.Sum(nil), Decision: policy.Deny, Rejection: true})
	written, err := policyfile.Format(p)
	if err != nil {
		t.Fatal(err)
	}
	if file, err := policyfile.Parse(written); err != nil || !reflect.DeepEqual(file.Policy, p) {
		t.Errorf("%s\ngave %+v, %v", written, file.Policy, err)
	}
	if _, err := policyfile.Parse([]byte("mcp: {deny: [{name: docs, rejection: true}]}")); err == nil {
		t.Error("a rule by name passed for a rejection")
	}
}
