package provider_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"interlock/internal/provider"
)

// BenchmarkScan takes turns at sha256sum, a cold scan and a rescan of 1,000 skills of
// three files each, and reports the scans' times as shares of sha256sum's.
func BenchmarkScan(b *testing.B) {
	const skills = 1000
	c := newComputer(b, "")
	var files []string
	for i := range skills {
		head := fmt.Sprintf("---\nname: skill-%d\ndescription: Use this when the task is number %d and needs the usual care.\n---\n", i, i)
		for name, size := range map[string]int{"SKILL.md": 4 << 10, "scripts/run.py": 2 << 10, "references/notes.md": 8 << 10} {
			name = fmt.Sprintf("home/.claude/skills/skill-%d/%s", i, name)
			c.put(name, head+strings.Repeat("words and more.\n", size/16))
			files = append(files, c.path(name))
		}
	}
	time.Sleep(2 * time.Second) // a file that has just been written is not remembered
	c.Scan()
	var sum, cold, again time.Duration
	timed := func(total *time.Duration, work func() bool) {
		start := time.Now()
		if !work() {
			b.Fatal("the work was not done")
		}
		*total += time.Since(start)
	}
	for b.Loop() {
		timed(&sum, func() bool { return exec.CommandContext(b.Context(), "sha256sum", files...).Run() == nil })
		timed(&cold, func() bool { return len(provider.NewScanner(c.Machine).Scan().Skills) == skills })
		timed(&again, func() bool { return len(c.Scan().Skills) == skills })
	}
	b.ReportMetric(float64(sum.Milliseconds())/float64(b.N), "sha256sum-ms")
	b.ReportMetric(float64(cold)/float64(sum), "cold/sha256sum")
	b.ReportMetric(float64(again)/float64(sum), "rescan/sha256sum")
}
