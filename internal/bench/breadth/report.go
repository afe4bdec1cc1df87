package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
)

type sample struct {
	wall  time.Duration
	cpu   time.Duration // of the server and the command, until the answer
	after time.Duration // of the server, from then until it is quiet
}

type results struct {
	mu      sync.Mutex
	names   []string
	samples map[string][]sample
}

func (r *results) add(name string, s sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.samples == nil {
		r.samples = map[string][]sample{}
	}
	if r.samples[name] == nil {
		r.names = append(r.names, name)
	}
	r.samples[name] = append(r.samples[name], s)
}

func (r *results) sorted(name string, of func(sample) time.Duration) []time.Duration {
	times := make([]time.Duration, len(r.samples[name]))
	for i, s := range r.samples[name] {
		times[i] = of(s)
	}
	slices.Sort(times)
	return times
}

func wall(s sample) time.Duration  { return s.wall }
func cpu(s sample) time.Duration   { return s.cpu }
func after(s sample) time.Duration { return s.after }

// at returns the time at that share of the sorted times, in milliseconds.
func at(times []time.Duration, share float64) float64 {
	if len(times) == 0 {
		return math.NaN()
	}
	return times[int(share*float64(len(times)-1))].Seconds() * 1000
}

// report lists the steps of each kind, the slowest on the large station first, and then sums each kind up.
func report(w io.Writer, empty, large *results) error {
	kinds := map[string][]string{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(empty.names, large.names)))) {
		kind, _, _ := strings.Cut(name, " ")
		kinds[kind] = append(kinds[kind], name)
	}
	median := func(r *results, name string, of func(sample) time.Duration) float64 {
		return at(r.sorted(name, of), 0.5)
	}
	steps, summary := "EMPTY\tLARGE\tWORST\tCPU\tAFTER\t  STEP (ms)\n", "\nSTEPS\tEMPTY\tLARGE\tSLOWEST\tOVER 50\t  KIND (ms)\n"
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		names := kinds[kind]
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(median(large, b, wall), median(large, a, wall)) })
		var onEmpty, onLarge []time.Duration
		over := 0
		for _, name := range names {
			steps += fmt.Sprintf("%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t  %.110s\n", median(empty, name, wall), median(large, name, wall),
				at(large.sorted(name, wall), 1), median(large, name, cpu), median(large, name, after), name)
			onEmpty, onLarge = appendMedian(onEmpty, empty.sorted(name, wall)), appendMedian(onLarge, large.sorted(name, wall))
			if median(large, name, wall) > 50 {
				over++
			}
		}
		slices.Sort(onEmpty)
		slices.Sort(onLarge)
		summary += fmt.Sprintf("%d\t%.1f\t%.1f\t%.1f\t%d\t  %s\n", len(names), at(onEmpty, 0.5), at(onLarge, 0.5), at(onLarge, 1), over, kind)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = io.WriteString(table, steps+summary) // Flush reports a failure
	return table.Flush()
}

func appendMedian(medians, sorted []time.Duration) []time.Duration {
	if len(sorted) == 0 {
		return medians
	}
	return append(medians, sorted[(len(sorted)-1)/2])
}
