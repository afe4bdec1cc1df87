package views

import (
	"math"
	"slices"
	"strings"

	"interlock/internal/journal"
)

// mostMonths is how far back a chart of all time goes.
const mostMonths = 36

// chart is a bar for each period, of one or two stacked series.
type chart struct {
	title, note string
	series      []series
	format      func(int64) string
	units       []int64 // see gauge
	bars        []bar
	top         int64 // the value at the top of the scale
}

type series struct {
	name string
	tone Tone
	of   func(*journal.Tally) int64
}

type bar struct {
	period journal.Period
	url    string
	values []int64 // nil where nothing was observed
	ahead  bool    // it has not begun
}

// periods lists the bars of the report's charts.
func (p UsagePage) periods() (periods []journal.Period) {
	if p.Period != journal.AllTime {
		for day := journal.DayOf(p.Period.Start()); day.Month() == p.Period; day = day.Plus(1) {
			periods = append(periods, day)
		}
		return periods
	}
	last := p.Today.Month()
	for month := max(min(p.Points[0].Period, last.Plus(-11)), last.Plus(1-mostMonths)); month <= last; month = month.Plus(1) {
		periods = append(periods, month)
	}
	return periods
}

// charts returns a chart of each thing that was observed in the report's period.
func (p UsagePage) charts() []chart {
	if len(p.Points) == 0 {
		return nil
	}
	all := []chart{
		{title: p.words().count, note: "confirmed", format: counted, series: []series{
			{"Without an error", Accent, func(t *journal.Tally) int64 { return t.Calls - t.Errors }},
			{"With an error", Warn, func(t *journal.Tally) int64 { return t.Errors }},
		}},
		{title: "Asks and refusals", note: "not use", format: counted, series: []series{
			{"Asks", Warn, func(t *journal.Tally) int64 { return t.Asks }},
			{"Refusals", Bad, func(t *journal.Tally) int64 { return t.Refusals }},
		}},
	}
	for _, g := range reportedGauges(p.sum()) {
		all = append(all, chart{title: g.title, note: provenance(p.Work, p.sum(), g.of(p.sum())), format: g.format, units: g.units, series: []series{
			{g.title, Accent, func(t *journal.Tally) int64 { return g.of(t).Value }},
		}})
	}
	for _, period := range p.periods() {
		at := slices.IndexFunc(p.Points, func(point journal.Point) bool { return point.Period == period })
		url := p.during(period)
		for i := range all {
			b := bar{period: period, url: url, ahead: period > p.Today}
			if at >= 0 {
				// Whatever is observed at all is observed at the gate, so no Ask and no refusal is a true zero.
				b.values = all[i].measure(&p.Points[at].Tally, i == 1)
			}
			all[i].bars = append(all[i].bars, b)
		}
	}
	return slices.DeleteFunc(all, func(c chart) bool { return c.top == 0 })
}

// measure returns a bar's values, and makes room for them on the scale.
func (c *chart) measure(t *journal.Tally, zeroIsKnown bool) (values []int64) {
	var sum float64
	for _, s := range c.series {
		values = append(values, s.of(t))
		sum += float64(s.of(t))
	}
	if sum == 0 && !zeroIsKnown {
		return nil
	}
	unit := int64(1)
	for _, larger := range c.units {
		if sum >= float64(larger) {
			unit = larger
		}
	}
	c.top = max(c.top, min(roundUp(sum/float64(unit)), math.MaxInt64/unit)*unit)
	return values
}

// roundUp returns the next number with a round half.
func roundUp(n float64) int64 {
	if n <= 0 {
		return 0
	}
	power := math.Pow(10, math.Floor(math.Log10(n)))
	for _, step := range [...]float64{1, 2, 3, 4, 6, 8, 10} {
		if top := step * power; top >= n && math.Mod(top, 2) == 0 {
			return int64(min(top, math.MaxInt64/2))
		}
	}
	return int64(n)
}

// x is a place across the chart, in bars.
func (c chart) x(bars float64) string { return percent(bars / float64(len(c.bars))) }

// block is one series' part of a bar.
type block struct {
	tone      Tone
	y, height string
}

func (c chart) blocks(b bar) (blocks []block) {
	const least = 0.012 // of the height, so that no value looks like none
	below := 0.0
	for i, value := range b.values {
		if value > 0 {
			height := max(float64(value)/float64(c.top), least)
			below += height
			blocks = append(blocks, block{c.series[i].tone, percent(max(1-below, 0)), percent(height)})
		}
	}
	return blocks
}

func (c chart) tip(b bar) string {
	parts := []string{periodTitle(b.period)}
	for i, value := range b.values {
		parts = append(parts, c.series[i].name+": "+c.format(value))
	}
	if b.values == nil {
		parts = append(parts, "Unknown")
	}
	return strings.Join(parts, "\n")
}

// label is the text under a bar. Most have none.
func (c chart) label(i int) string {
	start := c.bars[i].period.Start()
	switch {
	case c.bars[i].period.IsDay() && i%7 == 0:
		return start.Format("2 Jan")
	case !c.bars[i].period.IsDay() && (len(c.bars)-1-i)%((len(c.bars)+3)/4) == 0:
		return start.Format("Jan 2006")
	}
	return ""
}

func (c chart) hasGaps() bool {
	return slices.ContainsFunc(c.bars, func(b bar) bool { return b.values == nil && !b.ahead })
}

func (c chart) headings() []string {
	headings := []string{"Period"}
	for _, s := range c.series {
		headings = append(headings, s.name)
	}
	return headings
}
