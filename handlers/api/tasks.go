package api

import (
	"context"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/catalog"
	"interlock/internal/gate"
	"interlock/internal/station"
	"interlock/internal/task"
)

// ListTasks returns a page of Tasks.
var ListTasks = Operation[task.Filter, task.Listing]{"/api/tasks",
	func(ctx context.Context, s *station.Station, actor account.Actor, f task.Filter) (task.Listing, error) {
		return s.Tasks.List(ctx, actor, f)
	}}

// CreateTask makes a Task.
var CreateTask = Operation[task.New, task.Task]{"/api/tasks/create",
	func(ctx context.Context, s *station.Station, actor account.Actor, in task.New) (task.Task, error) {
		return s.Tasks.Create(ctx, actor, in)
	}}

// TaskPage names a page of a conversation.
type TaskPage struct {
	Task   string `json:"task"`
	Before int64  `json:"before,omitzero"`
}

// ShowTask returns a page of a conversation.
var ShowTask = Operation[TaskPage, task.Conversation]{"/api/tasks/show",
	func(ctx context.Context, s *station.Station, actor account.Actor, in TaskPage) (task.Conversation, error) {
		return s.Tasks.Conversation(ctx, actor, in.Task, in.Before)
	}}

// SendMessage sends a message. A selection with no digest stands for the identity that the Task's host now publishes.
var SendMessage = Operation[task.Outgoing, task.Message]{"/api/tasks/send",
	func(ctx context.Context, s *station.Station, actor account.Actor, out task.Outgoing) (m task.Message, err error) {
		if slices.ContainsFunc(out.Selections, func(ref catalog.Ref) bool { return ref.Digest == "" }) {
			err = s.Catalog.Refresh(ctx, actor, out.Selections...)
		}
		for i, ref := range out.Selections {
			if err == nil && ref.Digest == "" {
				out.Selections[i], err = s.Tasks.Select(ctx, actor, out.Task, ref.Kind, ref.Name)
			}
		}
		if err != nil {
			return m, err
		}
		return s.Tasks.Send(ctx, actor, out)
	}}

// Seen is the version of a message that a caller has.
type Seen struct {
	Message string `json:"message"`
	Version int64  `json:"version"`
}

// News is a message as it stands, with the Asks that hold it up.
type News struct {
	Message task.Message `json:"message"`
	Asks    []gate.Ask   `json:"asks,omitempty"`
}

// AwaitMessage answers when the message has changed, or after two seconds.
var AwaitMessage = Operation[Seen, News]{"/api/tasks/await",
	func(ctx context.Context, s *station.Station, actor account.Actor, in Seen) (News, error) {
		m, err := s.Tasks.Await(ctx, actor, in.Message, in.Version, 2*time.Second)
		if err != nil {
			return News{}, err
		}
		asks, err := s.Asks.List(actor)
		return News{m, slices.DeleteFunc(asks, func(ask gate.Ask) bool { return ask.Message != m.ID })}, err
	}}

// StopTask ends a Task's run.
var StopTask = Operation[string, None]{"/api/tasks/stop",
	func(ctx context.Context, s *station.Station, actor account.Actor, id string) (None, error) {
		return None{}, s.Tasks.Stop(ctx, actor, id)
	}}

// TaskTitle is a Task's new title.
type TaskTitle struct {
	Task  string `json:"task"`
	Title string `json:"title"`
}

// RenameTask gives a Task another title.
var RenameTask = Operation[TaskTitle, None]{"/api/tasks/rename",
	func(ctx context.Context, s *station.Station, actor account.Actor, in TaskTitle) (None, error) {
		return None{}, s.Tasks.Rename(ctx, actor, in.Task, in.Title)
	}}

// DeleteTask removes a Task and its conversation.
var DeleteTask = Operation[string, None]{"/api/tasks/delete",
	func(ctx context.Context, s *station.Station, actor account.Actor, id string) (None, error) {
		return None{}, s.Tasks.Delete(ctx, actor, id)
	}}

// Handoff asks for a Task to move or, with DryRun, whether it could.
type Handoff struct {
	Task string `json:"task"`
	task.Destination
	DryRun bool `json:"dry_run,omitzero"`
}

// HandOffTask moves a Task if its destination is ready.
var HandOffTask = Operation[Handoff, task.Readiness]{"/api/tasks/handoff",
	func(ctx context.Context, s *station.Station, actor account.Actor, in Handoff) (task.Readiness, error) {
		if in.DryRun {
			return s.Tasks.PreviewHandoff(ctx, actor, in.Task, in.Destination)
		}
		return s.Tasks.Handoff(ctx, actor, in.Task, in.Destination)
	}}
