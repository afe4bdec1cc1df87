package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// collectSeldom suits a short process that keeps most of what it allocates.
func collectSeldom() { debug.SetGCPercent(400) }

// tendMemory trades memory for speed while the station is busy, and gives it back
// once it is quiet. Its heap is small, so at Go's usual pace it would be collected
// every few hundred calls, and what a burst leaves behind would be kept for minutes.
func tendMemory(ctx context.Context) {
	const (
		gcPercent    = 250
		softLimit    = 768 << 20   // near it that trade ends, or one input at its limit would cost gigabytes
		quietBelow   = 256 << 10   // bytes allocated in a tick
		worthFreeing = 2 << 20     // bytes allocated since memory was last given back
		releaseEvery = time.Minute // the next call pays to map its pages again, so an agent's pauses must not count
	)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softLimit)
	}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atTick, atFree uint64
	released := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(sample)
		allocated := sample[0].Value.Uint64()
		switch quiet := allocated-atTick < quietBelow; {
		case quiet && allocated-atFree > worthFreeing:
			debug.FreeOSMemory()
			atFree = allocated
			fallthrough
		case quiet && time.Since(released) > releaseEvery:
			releaseProgram()
			released = time.Now()
		}
		atTick = allocated
	}
}
