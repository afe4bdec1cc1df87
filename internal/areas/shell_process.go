package areas

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/proc"
	"interlock/internal/vault"
)

const (
	outputShown = 32 << 10 // it all lands in a model's context
	outputKept  = 1 << 20
	stopGrace   = 2 * time.Second
)

// runBash runs a line in bash, whose language is the one that Governance reads, and
// returns once every process that it started has ended.
func (s *Service) runBash(ctx context.Context, line, folder string, limit time.Duration) (string, journal.Outcome) {
	var output capture
	tree, err := proc.Start(proc.Command{
		Program: "bash", Args: []string{"--noprofile", "--norc", "-c", "--", line}, Dir: folder,
		Env: append(proc.MinimalEnv(), "HOME="+s.Machine.Home, "PATH="+absolutePath(), "TERM=dumb"), Stdout: &output, Stderr: &output,
	})
	if err != nil {
		return "", journal.Outcome{Result: journal.Failed, Layer: capability.LayerExecution, Detail: "It did not start: " + err.Error() + "."}
	}
	outcome := journal.Outcome{Result: journal.Success}
	select {
	case <-tree.Done():
	case <-ctx.Done():
		outcome = journal.Outcome{Result: journal.Cancelled, Detail: "It was cancelled, and its processes were ended."}
	case <-time.After(limit):
		outcome = journal.Outcome{Result: journal.Error, Layer: capability.LayerExecution, Detail: fmt.Sprintf("It was ended after its limit of %s.", limit)}
	}
	// Processes that are ended from outside are missing from the shell's own account.
	live := tree.Usage()
	exit := tree.Stop(stopGrace)
	if outcome.Result == journal.Success && exit.Code != 0 {
		outcome = journal.Outcome{Result: journal.Error, Layer: capability.LayerExecution, Detail: "It ended with " + exit.Status + "."}
	}
	outcome.CPUMicros, outcome.PeakMemory = max(live.CPU, exit.Usage.CPU).Microseconds(), int64(max(live.Memory, exit.Usage.Memory))
	return output.text(s.Vault), outcome
}

// absolutePath is PATH without the entries through which the project's folder could
// supply a program under an allowed name.
func absolutePath() string {
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) })
	return strings.Join(folders, string(filepath.ListSeparator))
}

// capture keeps the start of a program's output, and counts the rest.
type capture struct {
	kept []byte
	size int
}

func (c *capture) Write(data []byte) (int, error) {
	c.kept = append(c.kept, data[:min(len(data), outputKept-len(c.kept))]...)
	c.size += len(data)
	return len(data), nil
}

// text redacts before it cuts, so that no cut leaves a part of a secret to be seen.
func (c *capture) text(v *vault.Vault) string {
	kept := string(c.kept)
	if c.size > len(c.kept) {
		return fmt.Sprintf("%s\n[The rest of %d bytes of output is left out.]", capability.ForAgent(kept, v.Preview(c.kept, outputShown)), c.size)
	}
	text := capability.ForAgent(kept, v.Redact(kept))
	if len(text) > outputShown {
		text = fmt.Sprintf("%s\n[%d bytes are left out here.]\n%s", text[:outputShown/2], len(text)-outputShown, text[len(text)-outputShown/2:])
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
