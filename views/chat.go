package views

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/task"
	"interlock/internal/usage"
)

// callsInView is how many of a long run of calls stay unfolded.
const callsInView = 6

// ChatPage is what a Task's page shows.
type ChatPage struct {
	task.Conversation
	Before              int64          // 0 on the newest page
	Held                []string       // the stamps of the turns that the browser has
	Changed             []catalog.Card // what the first Ask uses that differs from its approved copy
	CallTotal, RunTotal journal.Tally  // the Task's totals
	Folder              string         // the project's, on the Task's host
	Names               Names
}

func (p ChatPage) path(part string, pairs ...string) string {
	return Link(TaskPath(p.Task.ID)+part, pairs...)
}

func (p ChatPage) paged() bool { return p.Before != 0 }

// stamp changes with all that an ended turn shows. Evidence of its calls can come late, and they expire.
func stamp(turn task.Turn) string {
	sum := fnv.New64a()
	_, _ = fmt.Fprint(sum, turn.ID, turn.Version, turn.Status, turn.MoreCalls)
	for _, item := range turn.Items {
		if call := item.Call; call != nil {
			_, _ = fmt.Fprintln(sum, call.ID, call.Result, call.Decision, call.Actor)
		}
	}
	return strconv.FormatUint(sum.Sum64(), 36)
}

// source is where the page gets its updates. It names the ended turns as they are shown,
// so that a reply which streams in does not bring the whole conversation each time.
func (p ChatPage) source() string {
	var before string
	if p.paged() {
		before = decimal(p.Before)
	}
	var held []string
	for _, turn := range p.Turns {
		if turn.Status.Ended() {
			held = append(held, stamp(turn))
		}
	}
	return p.path("", "before", before, "held", strings.Join(held, " "))
}

func (p ChatPage) held(turn task.Turn) bool { return slices.Contains(p.Held, stamp(turn)) }

func (p ChatPage) terminal() bool { return p.Task.Origin == task.FromTerminal }

func (p ChatPage) state() Option { return taskState(p.Task, len(p.Asks) > 0) }

func (p ChatPage) eventsURL() string { return Link("/events", "task", p.Task.ID) }

func (p ChatPage) usageURL() string {
	q := usage.Query{}
	q.Task = p.Task.ID
	return UsageURL(q)
}

// execution returns where a message ran. One that has not left the station will run where the Task is.
func (p ChatPage) execution(id string) task.Execution {
	if i := slices.IndexFunc(p.Task.Executions, func(e task.Execution) bool { return e.ID == id }); i >= 0 {
		return p.Task.Executions[i]
	}
	return task.Execution{Host: p.Task.Host, Provider: p.Task.Provider}
}

// movedBefore says where the Task went ahead of the turn at that index, or is empty if it stayed. The index past the
// last turn stands for the next message.
func (p ChatPage) movedBefore(i int) string {
	to := p.execution("")
	if i < len(p.Turns) {
		if to = p.execution(p.Turns[i].Execution); to.ID == "" {
			return ""
		}
	}
	for _, earlier := range slices.Backward(p.Turns[:i]) {
		if from := p.execution(earlier.Execution); from.ID != "" {
			if from.Host == to.Host && from.Provider == to.Provider {
				return ""
			}
			return "Handed to " + p.Names.runsWith(to.Provider, to.Host)
		}
	}
	return ""
}

// delivery says how far a message has come. Saved, sent and delivered are different things.
func delivery(m task.Message) (string, Glyph) {
	switch {
	case m.Status == task.Queued:
		return "Queued", IconClock
	case m.Status == task.Sent && m.Held:
		return "Saved, still at the station", IconClock
	case m.Status == task.Sent:
		return "Sent, not confirmed", IconClock
	case m.Status == task.Refused:
		return "Refused", IconStop
	case m.Status == task.Stopped && m.Started.IsZero():
		return "Withdrawn", IconCross
	case m.Started.IsZero():
		return "No start was reported", IconQuestion
	}
	return "Delivered", IconCheck
}

// causeLead says what a message's cause did to it.
func causeLead(status task.Status) (string, Tone) {
	switch status {
	case task.Refused:
		return "Nothing ran", Bad
	case task.Failed:
		return "The run failed", Bad
	case task.Queued, task.Sent:
		return "Held up", Warn
	default:
		return "", Warn
	}
}

// neverBegan reports whether a message with a cause ended before a model could have had it, so that it may be offered again.
func neverBegan(turn task.Turn) bool {
	unprepared := slices.Contains([]task.Code{task.CauseSignedOut, task.CauseUntrusted, task.CauseEnvironment, task.CauseWithdrawn}, turn.Cause.Code)
	worked := turn.Spent.Tokens.Total() > 0 || slices.ContainsFunc(turn.Items, func(i task.Item) bool { return i.Call != nil || !i.Part.Note })
	return turn.Status == task.Refused || unprepared && !worked
}

// selectionUse never calls a selection used without an observed call.
func selectionUse(turn task.Turn, ref catalog.Ref) Option {
	switch {
	case turn.WasUsed(ref):
		return Option{"used", "Used", Good}
	case turn.Status.Ended() && !turn.Started.IsZero():
		return Option{"selected", "Selected, no call observed", Unsure}
	}
	return Option{"selected", "Selected", Unsure}
}

// passage is a part of a reply, or else the calls between two parts.
type passage struct {
	part  *task.Part
	calls []journal.Entry
}

func passages(items []task.Item) (list []passage) {
	for _, item := range items {
		if item.Call == nil {
			if strings.TrimSpace(item.Part.Text) != "" {
				list = append(list, passage{part: item.Part})
			}
			continue
		}
		if len(list) == 0 || list[len(list)-1].part != nil {
			list = append(list, passage{})
		}
		last := &list[len(list)-1]
		last.calls = append(last.calls, *item.Call)
	}
	return list
}

// folded returns how many calls to fold away at the start of a long run.
func (p passage) folded() int {
	if len(p.calls) <= callsInView+2 {
		return 0
	}
	return len(p.calls) - callsInView
}

// troubled reports whether a call was refused, or got past the gate.
func troubled(call journal.Entry) bool {
	return call.Decision == policy.Deny || call.Result.Unadmitted()
}

// foldSummary counts folded calls, so that no refusal is out of sight.
func foldSummary(calls []journal.Entry) string {
	denied, unchecked := 0, 0
	for _, call := range calls {
		if call.Result.Unadmitted() {
			unchecked++
		} else if call.Decision == policy.Deny {
			denied++
		}
	}
	summary := Plural(len(calls), "earlier call")
	if denied > 0 {
		summary += fmt.Sprintf(" · %d denied", denied)
	}
	if unchecked > 0 {
		summary += fmt.Sprintf(" · %d ran without being allowed", unchecked)
	}
	return summary
}

// callWords says a call in one line, without saying anything twice.
func callWords(call journal.Entry) (name, detail string) {
	switch structured := strings.HasPrefix(call.Preview, "{"); {
	case call.Category == policy.FileWrites && (structured || strings.HasPrefix(call.Preview, "***")):
		if inside, is := strings.CutPrefix(call.Name, call.Dir+"/"); is && call.Dir != "" {
			return inside, ""
		}
		return call.Name, ""
	case call.Category == policy.Skills && structured:
		return call.Name, ""
	case strings.HasPrefix(call.Preview, call.Name+" ") || call.Preview == call.Name:
		return "", call.Preview
	}
	return call.Name, call.Preview
}

func callGlyph(call journal.Entry) Glyph {
	if call.Category == "" {
		return IconExchange
	}
	return textOf(call.Category).glyph
}

// spending says what a run took, as far as its provider reported it.
func spending(m task.Message) string {
	var parts []string
	if !m.Started.IsZero() && m.Ended.After(m.Started) {
		parts = append(parts, m.Ended.Sub(m.Started).Round(100*time.Millisecond).String())
	}
	switch tokens := m.Spent.Tokens.Total(); {
	case tokens == 0:
		parts = append(parts, "tokens not reported")
	case m.Spent.Partial:
		parts = append(parts, "at least "+counted(tokens)+" tokens")
	default:
		parts = append(parts, counted(tokens)+" tokens")
	}
	if m.Spent.CostMicros > 0 {
		parts = append(parts, roundedDollars(m.Spent.CostMicros))
	}
	return strings.Join(parts, " · ")
}

func replyText(m task.Message) string {
	return strings.TrimSpace(strings.Join(m.Said(), "\n\n"))
}

// activity says what an open message waits for.
func (p ChatPage) activity(m task.Message) string {
	switch {
	case m.StoppedBy != "":
		return "Stopping…"
	case m.Status == task.Sent, m.Cause != nil: // nothing is known of a run whose host is away
		return "Waiting for " + p.Names.host(p.execution(m.Execution).Host) + "…"
	case len(p.Asks) > 0:
		return "Waiting for your answer"
	}
	return "Working…"
}
