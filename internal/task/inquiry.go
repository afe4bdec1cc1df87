package task

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"time"

	"interlock/internal/capability"
	"interlock/internal/proc"
	"interlock/internal/provider"
)

const inquiryPatience = time.Minute

// confirmHooks asks the program, set up as the run will be, whether it is going to run the hooks.
func (r *run) confirmHooks(ctx context.Context, command proc.Command, inquiry []string) error {
	questions, ask, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _, _ = questions.Close(), ask.Close() }()
	if _, err := ask.WriteString(provider.HookQuestion); err != nil {
		return err
	}
	output, input := io.Pipe()
	stderr := proc.Tail{Redact: r.Vault.Redact}
	command.Args, command.Stdin, command.Stdout, command.Stderr = inquiry, questions, input, &stderr
	ctx, cancel := context.WithTimeout(ctx, inquiryPatience)
	defer cancel()
	tree, err := r.start(ctx, command, input)
	if err != nil {
		return err
	}
	answered, guarded, lines := false, false, bufio.NewScanner(output)
	for lines.Buffer(nil, maxLine); !answered && lines.Scan(); {
		answered, guarded = provider.ReadHookAnswer(lines.Bytes())
	}
	_ = ask.Close() // at which it ends
	_, _ = io.Copy(io.Discard, output)
	switch exit, title := tree.Wait(), r.Provider.Title(); {
	case !answered:
		return cause(CauseProvider, capability.LayerProvider, "%s did not say which hooks it runs (%s), so it was not given the message. It said: %s",
			title, exit.Status, cmp.Or(stderr.LastWords(), "nothing"))
	case !guarded:
		return cause(CauseHooks, capability.LayerProvider,
			"%s would skip Interlock's hooks, so it was not given the message. Its administrator's settings forbid them, or this version takes them in another way: update both.", title)
	}
	return nil
}
