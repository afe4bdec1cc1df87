package policyfile_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"interlock/internal/policy/policyfile"
)

// A file that is taken is a valid policy in proportion to it, and its export loses nothing.
func FuzzPolicyFile(f *testing.F) {
	f.Add("deploy: ask\nshell:\n  default: deny\n  allow: &a [ls, {name: git status, skip_prompt: true}]\n  ask: [rm -r]\ntests:\n- {command: \"ls\\n\", expect: allow}\n")
	f.Add("mcp:\n  deny:\n  - {name: docs, tool: '*'}\n  - {digest: 'sha256:" + strings.Repeat("0", 64) + "', rejection: true}\n---\n")
	f.Add("tests: [&t {expect: ask, command: " + strings.Repeat("x", 1<<16) + "}" + strings.Repeat(",*t", 200) + "]")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := policyfile.Parse([]byte(text))
		if err != nil {
			return
		}
		written, err := policyfile.Format(file.Policy)
		if invalid := file.Policy.Validate(); err != nil || invalid != nil {
			t.Fatal(err, invalid)
		}
		again, err := policyfile.Parse(written)
		if rewritten, _ := policyfile.Format(again.Policy); err != nil || !bytes.Equal(rewritten, written) || !slices.Equal(again.Policy.Tests, file.Policy.Tests) {
			t.Fatalf("%.2000s\nis read as\n%.2000s(%v)", written, rewritten, err)
		}
		for category, section := range file.Policy.Sections {
			for _, rule := range section.Rules {
				if !slices.Contains(again.Policy.Sections[category].Rules, rule) {
					t.Errorf("%+v is lost from\n%s", rule, written)
				}
			}
		}
	})
}
