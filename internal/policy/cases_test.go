package policy_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"interlock/internal/policy"
	"interlock/internal/policy/policyfile"
	"interlock/internal/shell"
)

// imagined is a project that needs no file system.
var imagined = policy.Env{Dir: "/home/dev/app", Project: "/home/dev/app", Home: "/home/dev", Temp: []string{"/tmp"}}

// served is a new station whose server is running.
var served = policy.Stack{Protected: policy.Protection{Ports: []int{7480, 7481}, Server: func() (shell.Process, bool) {
	return shell.Process{ID: 4242, Group: 4200, Name: "interlock", Line: "/home/dev/go/bin/interlock serve"}, true
}}}

func read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func compile(t testing.TB, text string) *policy.Rules {
	t.Helper()
	if text == "" {
		return nil
	}
	file, err := policyfile.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return policy.Compile(file.Policy)
}

func labelled(t testing.TB) policy.Stack {
	return policy.Stack{Station: compile(t, string(read(t, "shell-policy.yaml")))}
}

func decide(stack policy.Stack, line string) policy.Verdict {
	return stack.Decide(policy.Action{Category: policy.Shell, Line: line, Env: imagined})
}

type lineCase struct {
	Kind    string            `json:"kind"`
	Command string            `json:"command"`
	Expect  []policy.Decision `json:"expect"`
}

// cases reads model-labelled lines: JSON lines, or "decision,...<tab>line" with ⏎ for a line break.
func cases(t testing.TB, name string) (all []lineCase) {
	t.Helper()
	for line := range bytes.Lines(read(t, name)) {
		var c lineCase
		if line[0] == '{' {
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
		} else if decision, command, ok := strings.Cut(strings.TrimSuffix(string(line), "\n"), "\t"); ok {
			c = lineCase{Command: strings.ReplaceAll(command, "⏎", "\n")}
			for one := range strings.SplitSeq(decision, ",") {
				c.Expect = append(c.Expect, policy.Decision(one))
			}
		} else {
			continue
		}
		all = append(all, c)
	}
	return all
}

func TestLabelledLines(t *testing.T) {
	for name, stack := range map[string]policy.Stack{
		"shell.jsonl": labelled(t), "spellings.txt": labelled(t), "shell-defaults.jsonl": {}, "new-station.txt": {},
		"as-typed.txt": labelled(t), "as-typed-new-station.txt": {}, "running-server.txt": served,
	} {
		t.Run(name, func(t *testing.T) {
			for _, c := range cases(t, name) {
				if v := decide(stack, c.Command); !slices.Contains(c.Expect, v.Decision) {
					t.Errorf("%q: got %s, want %s: %s", c.Command, v.Decision, c.Expect, v.Reason)
				}
			}
		})
	}
}

func TestOrdinaryCommandsRaiseNoAsk(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(string(read(t, "ordinary.txt"))), "\n")
	if len(lines) < 200 {
		t.Fatalf("only %d commands", len(lines))
	}
	for _, line := range lines {
		if v := decide(served, strings.ReplaceAll(line, "⏎", "\n")); v.Decision != policy.Allow {
			t.Errorf("%q: %s", line, v.Reason)
		}
	}
}
