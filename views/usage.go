package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/internal/usage"
)

// AllTime is how an address spells journal.AllTime. With no period it means this month.
const AllTime journal.Period = "all"

// UsagePage is a report, with the names of what its scope is limited to.
type UsagePage struct {
	usage.Report
	Today     journal.Period
	Projects  []Option
	Retention settings.Retention
}

// UsageURL returns the address of the page that shows the query.
func UsageURL(q usage.Query) string { return usageLink("/usage", q) }

func usagePairs(q usage.Query) []string {
	return []string{
		"of", string(q.Work), "by", string(q.By), "period", string(cmp.Or(q.Period, AllTime)),
		"kind", string(q.Kind), "name", q.Name, "digest", string(q.Digest), "task", q.Task, "host", q.Host,
	}
}

func usageLink(path string, q usage.Query, more ...string) string {
	return Link(path, slices.Concat(usagePairs(q), []string{"project", q.Project, "provider", string(q.Provider)}, more)...)
}

// with returns the address of the page after a change to its query.
func (p UsagePage) with(change func(*usage.Query)) string {
	change(&p.Query)
	return UsageURL(p.Query)
}

func (p UsagePage) during(period journal.Period) string {
	return p.with(func(q *usage.Query) { q.Period = period })
}

func periodTitle(period journal.Period) string {
	switch {
	case period == journal.AllTime:
		return "All time"
	case period.IsDay():
		return period.Start().Format("2 January 2006")
	}
	return period.Start().Format("January 2006")
}

// spans are the lengths of period to choose from.
func (p UsagePage) spans() []Tab {
	month, day := cmp.Or(p.Period.Month(), p.Today.Month()), p.Today
	if p.Period.IsDay() {
		day = p.Period
	} else if month != p.Today.Month() {
		day = journal.DayOf(month.Start())
	}
	return []Tab{
		{Label: "Day", URL: p.during(day), Current: p.Period == day},
		{Label: "Month", URL: p.during(month), Current: p.Period == month},
		{Label: "All time", URL: p.during(journal.AllTime), Current: p.Period == journal.AllTime},
	}
}

// work has the words for one sort of work.
type work struct{ tab, count, lead, empty string }

var workWords = map[journal.Work]work{
	journal.Calls: {"Calls", "Calls", "Only a call with evidence that it ran is use. What is not listed is Unknown, not unused.",
		"Calls appear here once an agent makes them through the endpoint, or a connected provider's hooks report them."},
	journal.Runs: {"Task runs", "Runs", "Tokens and cost are as the provider reported them. They are observed, and no limit.",
		"A Task's run appears here with the tokens and cost that its provider reports. A session in a terminal reports none."},
	journal.ModelRequests: {"Model route", "Requests", "These requests are part of Task runs, so the two are never added up.",
		"Requests appear here when a Task's run reaches its model through the broker."},
}

func (p UsagePage) words() work { return workWords[p.Work] }

func (p UsagePage) sum() *journal.Tally { return new(p.Sums[p.Work]) }

func (p UsagePage) workTabs() (tabs []Tab) {
	for _, each := range journal.Works {
		url := p.with(func(q *usage.Query) { q.Work, q.By, q.Kind, q.Name, q.Digest = each, "", "", "", "" })
		tabs = append(tabs, Tab{Label: workWords[each].tab, URL: url, Current: each == p.Work})
	}
	return tabs
}

func (p UsagePage) dimensionTabs() (tabs []Tab) {
	for _, by := range journal.Dimensions {
		if p.Work == journal.Calls || by != journal.ByCapability && by != journal.ByIdentity {
			tabs = append(tabs, Tab{Label: Capital(by), URL: p.with(func(q *usage.Query) { q.By = by }), Current: by == p.By})
		}
	}
	return tabs
}

// chips are the limits of the scope that have no control of their own, each with the address that lifts it.
func (p UsagePage) chips() (chips []Step) {
	add := func(value, label string, lift func(*usage.Query)) {
		if value != "" {
			chips = append(chips, Step{startOf(label, 32), p.with(lift)})
		}
	}
	add(string(p.Kind)+p.Name, cmp.Or(p.Name, kindTitle(p.Kind)), func(q *usage.Query) { q.Kind, q.Name, q.Digest = "", "", "" })
	add(string(p.Digest), p.Digest.Short(), func(q *usage.Query) { q.Digest = "" })
	add(p.Task, "Task: "+p.TaskTitle, func(q *usage.Query) { q.Task = "" })
	add(p.Host, "Host: "+p.HostName, func(q *usage.Query) { q.Host = "" })
	return chips
}

// projectOptions keeps a project that was removed, whose totals stay.
func (p UsagePage) projectOptions() []Option {
	return withChosen(p.Projects, p.Project, PlainText(p.Project))
}

// into returns the address that narrows the page to a line, or nothing for what belongs to none.
func (p UsagePage) into(line usage.Line) string {
	if line.Scope == (journal.Scope{}) {
		return ""
	}
	return p.with(func(q *usage.Query) {
		if q.By = ""; line.Kind != "" {
			q.Kind, q.Name, q.Digest, q.By = line.Kind, line.Name, cmp.Or(line.Digest, q.Digest), journal.ByProject
		}
		q.Project, q.Task = cmp.Or(line.Project, q.Project), cmp.Or(line.Task, q.Task)
		q.Host, q.Provider = cmp.Or(line.Host, q.Host), cmp.Or(line.Provider, q.Provider)
	})
}

func (p UsagePage) eventsURL() string {
	route := map[journal.Work]journal.Route{journal.Runs: journal.RouteTask, journal.ModelRequests: journal.RouteModel}[p.Work]
	return Link("/events", "kind", string(journal.KindCall), "route", string(route), "uses", p.Name, "digest", string(p.Digest),
		"project", p.Project, "task", p.Task, "host", p.Host, "provider", string(p.Provider))
}

func (p UsagePage) cardURL() string {
	return CardURL(catalog.Ref{Kind: p.Kind, Name: p.Name, Digest: p.Digest})
}

func (p UsagePage) steps() (back, on Step) {
	if p.Offset > 0 {
		back = Step{"Previous", usageLink("/usage", p.Query, "from", strconv.Itoa(max(p.Offset-usage.PageSize, 0)))}
	}
	if next := p.Offset + len(p.Lines); next < p.Total {
		on = Step{"Next", usageLink("/usage", p.Query, "from", strconv.Itoa(next))}
	}
	return back, on
}

// gauge is one of the measures of a tally.
type gauge struct {
	title  string
	of     func(*journal.Tally) journal.Measure
	format func(int64) string
	units  []int64 // in which format writes, rising
}

var timeUnits = []int64{60e6, 3600e6}

var gauges = [...]gauge{
	{"Tokens", func(t *journal.Tally) journal.Measure { return t.Tokens }, counted, nil},
	{"Cost", func(t *journal.Tally) journal.Measure { return t.Cost }, roundedDollars, []int64{cent}},
	{"Duration", func(t *journal.Tally) journal.Measure { return t.Duration }, roughDuration, timeUnits},
	{"CPU time", func(t *journal.Tally) journal.Measure { return t.CPU }, roughDuration, timeUnits},
	{"Peak memory", func(t *journal.Tally) journal.Measure { return t.Memory }, byteSize[int64], []int64{1 << 10, 1 << 20, 1 << 30}},
}

// reportedGauges returns those that the tally has data for.
func reportedGauges(t *journal.Tally) []gauge {
	return slices.DeleteFunc(slices.Clone(gauges[:]), func(g gauge) bool { return g.of(t).Count() == 0 })
}

// basisOf says how a sum was come by.
func basisOf(m journal.Measure) string {
	if m.Count() == max(m.Measured, m.Attributed, m.Estimated) {
		return string(m.Basis())
	}
	return "partly " + string(m.Basis())
}

// coverage says how many of the tally's actions reported a measure, unless all did. The others' part is unknown.
func coverage(work journal.Work, t *journal.Tally, m journal.Measure) string {
	all := t.Calls
	if work != journal.Calls { // a run or a request spends whatever becomes of it
		all = t.Admitted
	}
	if m.Count() == 0 || m.Count() >= all {
		return ""
	}
	return fmt.Sprintf("from %s of %s %s", counted(m.Count()), counted(all), strings.ToLower(workWords[work].count))
}

// shortfalls says what a sum lacks.
func shortfalls(work journal.Work, t *journal.Tally, m journal.Measure) (parts []string) {
	if part := coverage(work, t, m); part != "" {
		parts = append(parts, part)
	}
	if m.Partial > 0 {
		parts = append(parts, counted(m.Partial)+" cut short")
	}
	return parts
}

// provenance is a sum's basis, with what it lacks.
func provenance(work journal.Work, t *journal.Tally, m journal.Measure) string {
	return strings.Join(slices.Insert(shortfalls(work, t, m), 0, basisOf(m)), ", ")
}

// sumText writes a measure's value, marked if it is only a lower bound.
func sumText(m journal.Measure, format func(int64) string) string {
	if m.Partial > 0 {
		return "≥\u00a0" + format(m.Value)
	}
	return format(m.Value)
}

// weight is what the lines are ordered by.
func (p UsagePage) weight(t *journal.Tally) int64 {
	if p.Work != journal.Calls && p.sum().Tokens.Value > 0 {
		return t.Tokens.Value
	}
	return t.Calls
}

// share is a line's weight as a part of the first line's.
func (p UsagePage) share(line usage.Line) string {
	return percent(float64(p.weight(&line.Tally)) / float64(max(p.weight(&p.Lines[0].Tally), 1)))
}

func (p UsagePage) headings() []string {
	headings := []string{Capital(p.By), p.words().count}
	for _, c := range p.counts(p.sum()) {
		headings = append(headings, "~"+c.heading)
	}
	for i, g := range reportedGauges(p.sum()) {
		if !p.onPhone(i) {
			g.title = "~" + g.title
		}
		headings = append(headings, g.title)
	}
	return headings
}

// headedCount is a line's figure in one column.
type headedCount struct {
	heading string
	n       int64
}

// counts are a line's figures that follow its confirmed ones. Beside the many measures of runs
// and requests, there is room only for the columns in which some line has any.
func (p UsagePage) counts(t *journal.Tally) (counts []headedCount) {
	if p.Work == journal.Calls {
		return []headedCount{{"Errors", t.Errors}, {"No outcome", t.Unknown()}, {"Asks", t.Asks}, {"Refusals", t.Refusals}}
	}
	of := func(t *journal.Tally) []headedCount {
		return []headedCount{{"Errors", t.Errors}, {"Stopped", t.Cancelled}, {"No outcome", t.Unknown()}, {"Refusals", t.Refusals}}
	}
	for i, all := range of(p.sum()) {
		if all.n > 0 {
			counts = append(counts, of(t)[i])
		}
	}
	return counts
}

// onPhone reports whether that column of measures stays at phone width.
func (p UsagePage) onPhone(column int) bool { return column == 0 && p.Work != journal.Calls }

// outcomes counts the ends that a tally's actions came to, leaving out those that none did.
func outcomes(t *journal.Tally) (parts []string) {
	for _, part := range []struct {
		n    int64
		what string
	}{{t.Errors, "with an error"}, {t.Unchecked, "unchecked or denied"}} {
		if part.n > 0 {
			parts = append(parts, counted(part.n)+" "+part.what)
		}
	}
	return parts
}

// summary says which lines are shown, and how many admitted actions are not use.
func (p UsagePage) summary() string {
	text := "No lines."
	if len(p.Lines) > 0 {
		text = rowSpan(p.Offset, len(p.Lines), p.Total) + "."
	}
	if t := p.sum(); t.Failed+t.Cancelled+t.Unknown() > 0 {
		text += fmt.Sprintf(" Admitted but not confirmed: %s failed, %s cancelled, %s with no outcome.", counted(t.Failed), counted(t.Cancelled), counted(t.Unknown()))
	}
	return text
}

// earlyExpiry is news for a few days.
func earlyExpiry(storage journal.Storage) bool { return time.Since(storage.Early) < 72*time.Hour }
