// Command hook times whole hook processes against an empty Go program. Run it in
// the repository: go run ./internal/bench/hook
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"interlock/internal/bench/rig"
)

func main() {
	runs := flag.Int("n", 300, "runs of each case")
	history := flag.Int("history", 20000, "calls in the journal at the start")
	flag.Parse()
	ctx := context.Background()
	err := rig.With(ctx, []string{"interlock/internal/bench/hook/empty"}, func(dir string) error { return run(ctx, dir, *runs, *history) })
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string, runs, history int) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RULES\tSERVER\tCASE\tEMPTY\tHOOK\tRATIO") // Flush reports a failure
	for _, rules := range []int{0, 1000} {
		b, err := prepare(ctx, dir, rules, history)
		if err != nil {
			return err
		}
		for _, server := range []string{"running", "stopped"} {
			stop := func() error { return nil }
			if server == "running" {
				running, err := b.Serve(ctx)
				if err != nil {
					return err
				}
				stop = running.Stop
			}
			for _, c := range b.cases() {
				var empty, hook time.Duration
				if empty, hook, err = b.measure(ctx, c, runs); err != nil {
					break
				}
				_, _ = fmt.Fprintf(table, "%d\t%s\t%s\t%.2f ms\t%.2f ms\t%.1f\n", rules, server, c.name, empty.Seconds()*1000, hook.Seconds()*1000, float64(hook)/float64(empty))
			}
			if err := errors.Join(err, stop()); err != nil {
				return err
			}
		}
	}
	return table.Flush()
}

// hookCase is one payload of Claude Code's.
type hookCase struct {
	name, tool, input string
	denied            bool
}

func (b *bench) cases() []hookCase {
	return []hookCase{
		{"command", "Bash", `{"command":"git status --short && go test ./... 2>&1 | tail -20 > test.log"}`, false},
		{"denied command", "Bash", `{"command":"interlock disconnect claude"}`, true},
		{"file write", "Write", fmt.Sprintf(`{"file_path":%q,"content":%q}`, filepath.Join(b.Project, "main.go"), strings.Repeat("// a line\n", 200)), false},
	}
}

// measure returns the medians of runs that take turns, so that both meet the same load.
func (b *bench) measure(ctx context.Context, c hookCase, runs int) (empty, hook time.Duration, err error) {
	var empties, hooks []time.Duration
	for i := range runs {
		payload := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,"tool_name":%q,"tool_input":%s,"tool_use_id":"call_%d"}`,
			b.Project, c.tool, c.input, i)
		_, took, err := timed(b.Command(ctx, "empty"), payload)
		if err != nil {
			return 0, 0, err
		}
		empties = append(empties, took)
		reply, took, err := timed(b.Command(ctx, "interlock", "hook", "claude", "--data", b.Data), payload)
		if err != nil || bytes.Contains(reply, []byte(" is denied")) != c.denied || !c.denied && len(reply) > 0 {
			return 0, 0, errors.Join(fmt.Errorf("%s: the hook answered %q", c.name, reply), err)
		}
		hooks = append(hooks, took)
	}
	slices.Sort(empties)
	slices.Sort(hooks)
	return empties[runs/2], hooks[runs/2], nil
}

func timed(cmd *exec.Cmd, input string) ([]byte, time.Duration, error) {
	cmd.Stdin = strings.NewReader(input)
	start := time.Now()
	output, err := cmd.Output()
	return output, time.Since(start), err
}
