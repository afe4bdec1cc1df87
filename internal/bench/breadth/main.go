// Command breadth times every page, API route, command and built-in tool, and the way from
// start-up to the first answered call, on an empty station and on a large one. It needs
// Linux. Run it in the repository: go run ./internal/bench/breadth
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"interlock/internal/bench/rig"
)

type options struct {
	large  size
	keep   string
	rounds int
	only   *regexp.Regexp // of the sections to run
	slow   bool
}

func main() {
	o := options{large: size{projects: 20, servers: 1000, skills: 9000, approved: 200, rules: 1000}}
	flag.IntVar(&o.large.calls, "calls", 10_000_000, "calls in the large station; a million take about 900 MB")
	flag.StringVar(&o.keep, "keep", "", "keep the large station in this folder, and use it again if it is there")
	flag.IntVar(&o.rounds, "n", 3, "runs of each step")
	flag.BoolVar(&o.slow, "slow", false, "also time what reads the whole large journal, and the expiry of its oldest day")
	flag.Func("only", "run only the sections whose title matches", func(pattern string) (err error) {
		o.only, err = regexp.Compile(pattern)
		return err
	})
	flag.Parse()
	ctx := context.Background()
	if err := rig.With(ctx, []string{"interlock/internal/bench/endpoint/echoserver"}, func(programs string) error { return o.run(ctx, programs) }); err != nil {
		log.Fatal(err)
	}
}

func (o options) run(ctx context.Context, programs string) (err error) {
	if o.keep == "" {
		o.keep = filepath.Join(programs, "large")
	}
	if o.keep, err = filepath.Abs(o.keep); err != nil {
		return err
	}
	bash, err := exec.LookPath("bash") // the only program of this computer that the stations can find
	if err == nil {
		err = os.Symlink(bash, filepath.Join(programs, "bash"))
	}
	if err != nil {
		return err
	}
	empty := &bench{options: o, size: size{projects: 1, servers: 1, skills: 1, approved: 1}}
	large := &bench{options: o, size: o.large}
	err = empty.measure(ctx, programs, filepath.Join(programs, "empty"))
	if err == nil && len(empty.failures) == 0 {
		err = large.measure(ctx, programs, o.keep)
	}
	for _, failure := range append(empty.failures, large.failures...) {
		err = errors.Join(err, failure)
	}
	if len(empty.results.names) > 0 {
		err = errors.Join(err, report(os.Stdout, &empty.results, &large.results))
	}
	return err
}
