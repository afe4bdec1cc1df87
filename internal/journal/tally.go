package journal

import (
	"math"
	"strconv"
	"time"

	"interlock/internal/policy"
)

// Tally sums actions. Nothing in it ever shrinks.
type Tally struct {
	Calls    int64 // those with evidence that they ran
	Errors   int64 // the Calls that reported a failure
	Asks     int64
	Refusals int64
	LastUsed int64 // the time of the last of the Calls, in Unix microseconds

	Admitted  int64
	Ended     int64 // the Admitted whose outcome is known
	Failed    int64
	Cancelled int64
	Unchecked int64 // the Calls that ran though denied, or with no decision

	Duration Measure // microseconds
	CPU      Measure // microseconds
	Memory   Measure // bytes; the highest peak, not a sum
	Cost     Measure // millionths of a dollar
	Tokens   Measure
	Split    Tokens // Tokens by what they were for
}

// Measure is a quantity, and how many actions gave it on each basis.
type Measure struct {
	Value                           int64
	Measured, Attributed, Estimated int64
	Partial                         int64 // those of them that gave only a lower bound
}

// Count is how many actions reported the measure. With none, it is unknown.
func (m Measure) Count() int64 { return m.Measured + m.Attributed + m.Estimated }

// Basis is the weakest of those that went into the measure, or empty if none did.
func (m Measure) Basis() Basis {
	switch {
	case m.Estimated > 0:
		return Estimated
	case m.Attributed > 0:
		return Attributed
	case m.Measured > 0:
		return Measured
	}
	return ""
}

func measure(value int64, basis Basis) Measure {
	switch {
	case value == 0:
		return Measure{}
	case basis == "" || basis == Measured:
		return Measure{Value: value, Measured: 1}
	case basis == Attributed:
		return Measure{Value: value, Attributed: 1}
	}
	return Measure{Value: value, Estimated: 1}
}

// Unknown is how many admitted actions have no known outcome.
func (t *Tally) Unknown() int64 { return max(t.Admitted-t.Ended, 0) }

// Used is when the last of the Calls was made, or the zero time.
func (t *Tally) Used() time.Time { return optionalTime(t.LastUsed) }

// numbers lists the fields as they are stored: the highest values, and then the sums.
// The order is part of the database's format.
func (t *Tally) numbers() [tallyNumbers]*int64 {
	d, c, m, cost, k := &t.Duration, &t.CPU, &t.Memory, &t.Cost, &t.Tokens
	return [...]*int64{
		&t.LastUsed, &m.Value,
		&t.Calls, &t.Errors, &t.Asks, &t.Refusals, &t.Admitted, &t.Ended, &t.Failed, &t.Cancelled, &t.Unchecked,
		&d.Value, &d.Measured, &d.Attributed, &d.Estimated, &c.Value, &c.Measured, &c.Attributed, &c.Estimated,
		&m.Measured, &m.Attributed, &m.Estimated, &cost.Value, &cost.Measured, &cost.Estimated,
		&k.Value, &k.Measured, &k.Estimated, &t.Split.Input, &t.Split.Output, &t.Split.CacheRead, &t.Split.CacheWrite,
		&k.Partial, &cost.Partial,
	}
}

// How many numbers a tally has, and how many of them are highest values.
const tallyNumbers, peaks = 34, 2

func combine(i int, into *int64, n int64) {
	if i < peaks {
		*into = max(*into, n)
	} else {
		*into += min(n, math.MaxInt64-*into)
	}
}

// Add takes another tally into this one.
func (t *Tally) Add(other *Tally) {
	own := t.numbers()
	for i, n := range other.numbers() {
		combine(i, own[i], *n)
	}
}

// addStored is Add for a tally in the form that encode gives.
func (t *Tally) addStored(stored string) {
	own, i, n := t.numbers(), 0, int64(0)
	for at := 0; at < len(stored) && i < len(own); at++ {
		if stored[at] != ' ' {
			n = 10*n + int64(stored[at]-'0')
			continue
		}
		combine(i, own[i], n)
		i, n = i+1, 0
	}
}

// encode writes each number with a space after it, and leaves out the zeros at the end.
func (t *Tally) encode() string {
	text, end := make([]byte, 0, 128), 0
	for _, n := range t.numbers() {
		if text = append(strconv.AppendInt(text, *n, 10), ' '); *n != 0 {
			end = len(text)
		}
	}
	return string(text[:end])
}

func one(counts bool) int64 {
	if counts {
		return 1
	}
	return 0
}

// tally is what the row adds to the totals. If shared, its measures were taken of more
// than the capability that they are counted for.
func (r row) tally(shared bool) Tally {
	e, o := r.entry, r.outcome
	admitted := e.impliedResult() == Unknown
	if o == nil {
		return Tally{
			Admitted: one(admitted), Refusals: one(e.Kind == KindCall && e.Decision == policy.Deny),
			Asks: one(e.Kind == KindAsk || admitted && e.Decision == policy.Ask),
		}
	}
	taken, reported := o.Basis, Measured
	if o.Basis == Estimated {
		reported = Estimated
	} else if shared {
		taken = Attributed
	}
	priced := reported
	if o.Priced {
		priced = Estimated
	}
	t := Tally{
		Calls: one(o.Result.Confirmed()), Errors: one(o.Result == Error), Ended: one(admitted && o.Result != Unknown),
		Failed: one(o.Result == Failed), Cancelled: one(o.Result == Cancelled), Unchecked: one(o.Result.Unadmitted()),
		Duration: measure(o.Micros, taken), CPU: measure(o.CPUMicros, taken), Memory: measure(o.PeakMemory, taken),
		Cost: measure(o.CostMicros, priced), Tokens: measure(o.Tokens.Total(), reported), Split: o.Tokens,
	}
	if o.Partial {
		t.Tokens.Partial, t.Cost.Partial = t.Tokens.Count(), t.Cost.Count()
	}
	if t.Calls > 0 {
		t.LastUsed = max(e.Time.UnixMicro(), 0)
	}
	return t
}

// Tally is what the entry's outcome adds to the totals.
func (e *Entry) Tally() Tally { return row{entry: e, outcome: &e.Outcome}.tally(false) }
