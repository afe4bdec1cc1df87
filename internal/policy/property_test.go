package policy_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/capability"
	"interlock/internal/policy"
	"interlock/internal/shell"
)

func TestNoWrappingOrCompanyLoosensALine(t *testing.T) {
	stack := labelled(t)
	var lines []string
	for _, c := range cases(t, "shell.jsonl") {
		lines = append(lines, c.Command)
	}
	wrappers := []string{"bash -c %s", "eval %s", "sudo -u a sh -ec %s", "ls && timeout 5 bash -c %s", "bash <<< %s", "trap %s EXIT", "echo $(sh -c %s)", "xargs sh -c %s"}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(lines).Draw(t, "line")
		alone := decide(stack, text).Decision
		for _, wrapper := range rapid.SliceOfN(rapid.SampledFrom(wrappers), 1, 4).Draw(t, "wrappers") {
			text = fmt.Sprintf(wrapper, shell.Quote(text))
		}
		if v := decide(stack, text); v.Decision != alone {
			t.Fatalf("%s: %s, but %s alone: %s", text, v.Decision, alone, v.Reason)
		}
		if v := decide(stack, "echo "+shell.Quote(text)); v.Decision != policy.Allow {
			t.Fatalf("quoted text is judged: %s", v.Reason)
		}
	})
}

func TestAddingADenyNeverLoosens(t *testing.T) {
	names := rapid.SampledFrom([]string{"git", "git reset", "git reset --hard", "git push", "git push -f", "rm", "rm -r", "curl", "localhost", "*"})
	categories := rapid.SampledFrom([]policy.Category{policy.Shell, policy.Deploy, policy.Network})
	decisions := rapid.SampledFrom([]policy.Decision{policy.Allow, policy.Ask, policy.Deny})
	rapid.Check(t, func(t *rapid.T) {
		var levels [2]policy.Policy
		for range rapid.IntRange(0, 6).Draw(t, "rules") {
			i := rapid.IntRange(0, 1).Draw(t, "level")
			levels[i] = levels[i].With(categories.Draw(t, "category"), policy.Rule{Name: names.Draw(t, "name"), Decision: decisions.Draw(t, "decision")})
		}
		before := policy.Stack{Station: policy.Compile(levels[0]), Project: policy.Compile(levels[1])}
		i := rapid.IntRange(0, 1).Draw(t, "level")
		levels[i] = levels[i].With(categories.Draw(t, "category"), policy.Rule{Name: names.Draw(t, "name"), Decision: policy.Deny})
		after := policy.Stack{Station: policy.Compile(levels[0]), Project: policy.Compile(levels[1])}
		for _, text := range []string{"git reset --hard", "git push -f", "git push", "rm -r src", "curl localhost:1", `git "$X"`} {
			if was, is := decide(before, text), decide(after, text); was.Decision.Stricter(is.Decision) {
				t.Fatalf("%s: %s, then %s", text, was.Reason, is.Reason)
			}
		}
	})
}

func TestLinesPastALimitAreDenied(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("a", shell.MaxLine+1):                                              "1 MiB",
		strings.Repeat("eval ", shell.MaxShells+1) + "ls":                                 "32 shells",
		"curl " + strings.Repeat("a ", 257):                                               "256 addresses",
		"X=ab; " + strings.Repeat("X=$X$X; ", 64):                                         "40 times",
		strings.Repeat("for a in 1 2 3 4; do ", 20) + "ls" + strings.Repeat("; done", 20): "40 times",
	} {
		if v := decide(policy.Stack{}, text); v.Decision != policy.Deny || !strings.Contains(v.Reason, want) {
			t.Errorf("%.40s: %s", text, v.Reason)
		}
	}
	if v := decide(policy.Stack{}, strings.Repeat("eval ", shell.MaxShells)+"ls"); v.Decision != policy.Allow {
		t.Errorf("at the limit: %s", v.Reason)
	}
}

func FuzzLine(f *testing.F) {
	for _, name := range []string{"spellings.txt", "new-station.txt"} {
		for _, c := range cases(f, name) {
			f.Add(c.Command)
		}
	}
	stack := labelled(f)
	stack.Protected = policy.Protection{Paths: []string{"/data", ".claude/settings.json"}, Secrets: []string{"/data/key"}}
	f.Fuzz(func(t *testing.T, text string) {
		// The text is also tried as a rule's name.
		if rule := (policy.Rule{Name: text, Decision: policy.Deny}); len(text) < 64 {
			for _, category := range policy.Categories {
				if rule.Validate(category) == nil {
					decide(policy.Stack{Station: policy.Compile(policy.Policy{}.With(category, rule))}, text+"; curl a | ./b > c")
				}
			}
		}
		v := decide(stack, text)
		v.Narrowest()
		if v.Decision == policy.Inherit || v.Reason == "" {
			t.Fatalf("no decision: %+v", v)
		}
		if after := decide(stack, "rm a\n"+text); after.Decision != policy.Deny {
			t.Fatalf("it hides the command before it: %s", after.Reason)
		}
	})
}

// large has 1,000 Shell rules, half of them about git, and 10,000 approvals.
func large() policy.Policy {
	var commands, approvals []policy.Rule
	for i := range 500 {
		n := strconv.Itoa(i)
		commands = append(commands, policy.Rule{Name: "tool" + n + " run --force", Decision: policy.Deny}, policy.Rule{Name: "git task" + n, Decision: policy.Ask})
	}
	for i := range 10_000 {
		name := "server" + strconv.Itoa(i)
		approvals = append(approvals, policy.Rule{Name: name, Digest: capability.Sum([]byte(name)), Decision: policy.Allow})
	}
	return policy.Policy{Sections: map[policy.Category]policy.Section{policy.Shell: {Rules: commands}, policy.MCP: {Rules: approvals}}}
}

// A hook that finds no server decides once, so rules that cannot match must stay unparsed.
func TestAFirstDecisionParsesOnlyRulesThatCouldMatch(t *testing.T) {
	p := large()
	allocations := testing.AllocsPerRun(1, func() {
		decide(policy.Stack{Station: policy.Compile(p)}, `git status && git commit -m "$MESSAGE"`)
	})
	if allocations > 500 {
		t.Errorf("%v allocations for 500 rules about git", allocations)
	}
}

func BenchmarkDecide(b *testing.B) {
	p := large()
	for name, action := range map[string]policy.Action{
		"line": line("git status --short && go test ./... 2>&1 | tee out.log"),
		"call": call("server7", "search", capability.Sum([]byte("server7"))),
	} {
		action.Env = imagined
		for mode, stack := range map[string]policy.Stack{"new": {}, "large": {Station: policy.Compile(p)}} {
			b.Run(name+"/"+mode, func(b *testing.B) {
				for b.Loop() {
					stack.Decide(action)
				}
			})
		}
		b.Run(name+"/large-first", func(b *testing.B) {
			for b.Loop() {
				policy.Stack{Station: policy.Compile(p)}.Decide(action)
			}
		})
	}
}

// BenchmarkLongLine shows that time grows with length: compare each shape's MB/s.
func BenchmarkLongLine(b *testing.B) {
	for name, shape := range map[string][3]string{
		"list": {"", "echo a#;", ""}, "chain": {"", "ls # && ", "ls"}, "pipe": {"", "ls # | ", "ls"},
		"files": {"rm -rf ", "dist/# ", ""}, "options": {"git push ", "--a# b ", ""}, "hosts": {"", "curl h#.example.com; ", ""},
		"variables": {"", "v#=a; (cd $v#); ", ""}, "document": {"cat <<EOF\n", "text # $a\n", "EOF"}, "braces": {"echo ", "{a,#}", ""},
		"functions": {"", "f#() { ls; }; ", ""}, "find": {"find . ", "-name a# -exec ls {} + ", ""}, "copies": {"cp ", "-v a# ", "b"},
		"path": {"echo > ", "a/", "b"}, "unknown": {"tool ", "--a# ", ""}, "wrapper": {"sudo ", "A#=1 ", "ls"}, "links": {"", "ln -s a b#; ", ""},
	} {
		for _, size := range []int{shell.MaxLine / 8, shell.MaxLine} {
			text := []byte(shape[0])
			for i := 0; len(text) < size-64; i++ {
				text = append(text, strings.ReplaceAll(shape[1], "#", strconv.Itoa(i))...)
			}
			b.Run(name+"/"+strconv.Itoa(size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					decide(policy.Stack{}, string(text)+shape[2])
				}
			})
		}
	}
}
