package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/gate"
	"interlock/internal/provider"
	"interlock/internal/task"
)

// TasksPageSize is how many Tasks one page of the list has.
const TasksPageSize = 40

const (
	iconSpark  Glyph = "M12 3.5c.6 4.8 3.7 7.9 8.5 8.5-4.8.6-7.9 3.7-8.5 8.5-.6-4.8-3.7-7.9-8.5-8.5 4.8-.6 7.9-3.7 8.5-8.5z"
	iconUp     Glyph = "M12 19V5M6 11l6-6 6 6"
	iconDown   Glyph = "M12 5v14M6 13l6 6 6-6"
	iconSquare Glyph = "M7 6h10a1 1 0 0 1 1 1v10a1 1 0 0 1-1 1H7a1 1 0 0 1-1-1V7a1 1 0 0 1 1-1z"
)

// TaskList is some Tasks, with the Asks that wait anywhere.
type TaskList struct {
	task.Listing
	Asks []gate.Ask
}

func (l TaskList) asks(t task.Task) bool {
	return slices.ContainsFunc(l.Asks, func(ask gate.Ask) bool { return ask.Task == t.ID })
}

// TasksPage is what the Tasks page shows.
type TasksPage struct {
	TaskList
	Filter task.Filter
	Names  Names
}

// TaskPath returns the address of a Task's chat.
func TaskPath(id string) string { return "/tasks/" + id }

// TaskTitle returns what to call a Task, which has no title of its own before its first message.
func TaskTitle(t task.Task) string { return cmp.Or(t.Title, "New Task") }

func (p TasksPage) narrowed() bool { return p.Filter != task.Filter{Limit: p.Filter.Limit} }

func (p TasksPage) steps() (newer, older Step) {
	f := p.Filter
	step := func(label string, by int) Step {
		return Step{label, Link("/tasks", "q", f.Text, "project", f.Project, "origin", string(f.Origin), "page", strconv.Itoa(f.Offset/TasksPageSize+1+by))}
	}
	if f.Offset > 0 {
		newer = step("Newer", -1)
	}
	if p.More {
		older = step("Older", 1)
	}
	return newer, older
}

func (p TasksPage) span() string {
	return fmt.Sprintf("%d–%d, the last active first", p.Filter.Offset+1, p.Filter.Offset+len(p.Tasks))
}

func originTitle(origin task.Origin) string {
	switch origin {
	case task.FromTerminal:
		return "Started in a terminal"
	case task.FromAgent:
		return "Created by an agent"
	default:
		return "Created by a person"
	}
}

func taskGlyph(t task.Task) Glyph {
	if t.Origin == task.FromTerminal {
		return IconTerminal
	}
	return IconChat
}

// taskPlace says where a Task runs. A list within one project does not name it.
func (n Names) taskPlace(t task.Task, withProject bool) string {
	parts := []string{n.runsWith(t.Provider, t.Host)}
	if withProject && t.Project != "" {
		parts = slices.Insert(parts, 0, n.taskProject(t))
	}
	return strings.Join(parts, " · ")
}

func (n Names) taskProject(t task.Task) string {
	if !n.hasProject(t.Project) {
		return "A removed project"
	}
	return n.project(t.Project)
}

// taskState says in a word or two what a Task is doing. Nothing tells whether a terminal session goes on.
func taskState(t task.Task, asks bool) Option {
	switch {
	case asks:
		return Option{"asking", "Needs an answer", Warn}
	case t.Status.Open():
		return Option{string(t.Status), Capital(t.Status), Accent}
	case t.Drafts > 0:
		return Option{string(task.Draft), Plural(t.Drafts, "draft"), Accent}
	case t.Origin == task.FromTerminal:
		return Option{string(t.Origin), "Terminal", Neutral}
	case t.Status == task.Refused || t.Status == task.Failed:
		return Option{string(t.Status), Capital(t.Status), Bad}
	case t.Status == "":
		return Option{"new", "Not started", Neutral}
	}
	return Option{string(t.Status), Capital(t.Status), Neutral}
}

func runnableProviders() []Option { return Options(capability.Provider.Title, provider.Runnable()...) }
