package main

import (
	"context"
	"fmt"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"interlock/internal/bench/endpoint/load"
	"interlock/internal/wire"
)

// settle is how long a gateway must have been left alone to count as idle.
const settle = 3 * time.Second

// printMemory prints the resident size of the gateway's own process, without its children,
// and how long a new client's first call then takes.
func (g gateway) printMemory(ctx context.Context, when string) error {
	time.Sleep(settle)
	memory, err := (&process.Process{Pid: int32(g.Process.Pid)}).MemoryInfoWithContext(ctx)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := g.callOnce(ctx); err != nil {
		return err
	}
	_, err = fmt.Printf("%6.1f MiB  %5.1f ms to the next answer  %s\n", float64(memory.RSS)/(1<<20), time.Since(start).Seconds()*1000, when)
	return err
}

func (o options) followMemory(ctx context.Context, g gateway) error {
	const steps = 10
	step := load.Work{Clients: 16, Count: o.scaled(1_000_000 / steps), Size: 64}
	for i := range steps {
		g.Protocol = o.eras[i%len(o.eras)]
		if _, err := g.Run(ctx, step); err != nil {
			return err
		}
		if err := g.printMemory(ctx, fmt.Sprintf("after %d calls", (i+1)*step.Count)); err != nil {
			return err
		}
	}
	g.Protocol = wire.Legacy // the other era has no sessions
	sessions := o.scaled(1000)
	for range sessions {
		if err := g.Abandon(ctx); err != nil {
			return err
		}
	}
	return g.printMemory(ctx, fmt.Sprintf("after %d abandoned sessions", sessions))
}
