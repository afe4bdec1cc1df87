// Command endpoint measures the endpoint against floor, the least that a gateway
// with a synced journal can do. Run it in the repository: go run ./internal/bench/endpoint
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"text/tabwriter"

	"interlock/internal/bench/endpoint/load"
	"interlock/internal/bench/rig"
	"interlock/internal/station"
	"interlock/internal/wire"
)

// tools is how many both sides list, however many servers share them.
const tools = 500

type options struct {
	eras                     []string
	servers, history, rounds int
	scale                    float64
	memory, budget           bool
}

func main() {
	var o options
	era := flag.String("era", "both", "the clients' era: legacy, modern or both")
	flag.IntVar(&o.servers, "servers", 1, "connected servers, all running")
	flag.IntVar(&o.history, "history", 20000, "calls in the journal at the start")
	flag.IntVar(&o.rounds, "rounds", 5, "runs of each case on each side")
	flag.Float64Var(&o.scale, "scale", 1, "multiplies the number of operations")
	flag.BoolVar(&o.memory, "memory", false, "in place of speed, follow memory over a million calls and 1,000 abandoned sessions")
	flag.BoolVar(&o.budget, "budget", false, "in place of the floor, compare with a station whose calls are under a budget")
	flag.Parse()
	o.eras = map[string][]string{"legacy": {wire.Legacy}, "modern": {wire.Modern}, "both": {wire.Legacy, wire.Modern}}[*era]
	if o.eras == nil || o.servers < 1 || o.servers > tools || o.rounds < 1 || o.scale <= 0 {
		log.Fatalf("want -era legacy, modern or both, -servers from 1 to %d, and -rounds and -scale above 0", tools)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := rig.With(ctx, []string{"interlock/internal/bench/endpoint/floor", "interlock/internal/bench/endpoint/echoserver"},
		func(programs string) error { return o.run(ctx, programs) })
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func (o options) scaled(count int) int { return max(1, int(float64(count)*o.scale)) }

func (o options) run(ctx context.Context, programs string) (err error) {
	r, err := rig.New(programs, "station")
	if err != nil {
		return err
	}
	ours, err := o.startInterlock(ctx, r, func(*station.Station) error { return nil })
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ours.Stop()) }()
	if o.budget {
		return o.compareBudget(ctx, programs, ours)
	}
	floor, err := startFloor(ctx, r)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, floor.Stop()) }()
	fmt.Printf("Servers: %d. Tools: %d. Calls in the journal: %d.\n", o.servers, tools, o.history)
	if err := errors.Join(floor.printMemory(ctx, "floor, idle"), ours.printMemory(ctx, "Interlock, idle")); err != nil {
		return err
	}
	if o.memory {
		return o.followMemory(ctx, ours)
	}
	return o.compare(ctx, "FLOOR/S\tINTERLOCK/S", floor, ours, append(o.smallCalls(),
		namedWork{"256 KB", load.Work{Clients: 1, Count: o.scaled(150), Size: 256 << 10}},
		namedWork{"list of 500 tools", load.Work{Clients: 1, Count: o.scaled(500), Tools: tools}}))
}

type namedWork struct {
	name string
	load.Work
}

func (o options) smallCalls() []namedWork {
	return []namedWork{
		{"64 B, 1 client", load.Work{Clients: 1, Count: o.scaled(3000), Size: 64}},
		{"64 B, 16 clients", load.Work{Clients: 16, Count: o.scaled(15000), Size: 64}},
	}
}

func (o options) compare(ctx context.Context, headings string, floor, ours gateway, cases []namedWork) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "\nERA\tCASE\t"+headings+"\tRATIO\tLOWEST\tHIGHEST") // Flush reports a failure
	for _, era := range o.eras {
		floor.Protocol, ours.Protocol = era, era
		for _, c := range cases {
			var base, rates, ratios []float64
			for range o.rounds { // in turns, so that both meet the same load
				theirs, floorErr := floor.Run(ctx, c.Work)
				rate, err := ours.Run(ctx, c.Work)
				if err := errors.Join(floorErr, err); err != nil {
					return fmt.Errorf("%s, %s: %w", era, c.name, err)
				}
				base, rates, ratios = append(base, theirs), append(rates, rate), append(ratios, rate/theirs)
			}
			_, _ = fmt.Fprintf(table, "%s\t%s\t%.0f\t%.0f\t%.2f\t%.2f\t%.2f\n", era, c.name, median(base), median(rates), median(ratios), slices.Min(ratios), slices.Max(ratios))
		}
	}
	return table.Flush()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
