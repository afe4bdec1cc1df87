package areas

import (
	"context"
	"time"

	"interlock/internal/capability"
	"interlock/internal/task"
	"interlock/internal/wire"
)

func (s *Service) taskTools() []tool {
	type search struct {
		Text string `json:"text,omitzero" help:"Part of the title"`
	}
	type creation struct {
		Title    string              `json:"title"`
		Provider capability.Provider `json:"provider" enum:"claude,codex,gemini"`
	}
	type draft struct {
		Task string `json:"task" help:"Its id"`
		Text string `json:"text"`
	}
	return []tool{
		define(capability.AreaTasks, "task_list", "List this project's latest Tasks.",
			func(ctx context.Context, c caller, in search) ([]taskSummary, error) {
				list, err := s.Tasks.List(ctx, c.Actor, task.Filter{Text: in.Text, Limit: pageSize})
				summaries := make([]taskSummary, len(list.Tasks))
				for i, t := range list.Tasks {
					summaries[i] = summaryOfTask(t)
				}
				return summaries, err
			}),
		define(capability.AreaTasks, "task_create", "Create a Task in this project. Nothing runs until a person sends a message in it.",
			func(ctx context.Context, c caller, in creation) (taskSummary, error) {
				made, err := s.Tasks.Create(ctx, c.Actor, task.New{Title: in.Title, Host: c.host, Provider: in.Provider})
				return summaryOfTask(made), err
			}),
		define(capability.AreaTasks, "task_draft", "Draft a message in a Task, for a person to read and send.",
			func(ctx context.Context, c caller, in draft) (string, error) {
				_, err := s.Tasks.Draft(ctx, c.Actor, in.Task, in.Text)
				return "The draft waits for a person. Nothing has run.", err
			}),
	}
}

type taskSummary struct {
	ID       string              `json:"id"`
	Title    string              `json:"title"`
	Provider capability.Provider `json:"provider"`
	Origin   task.Origin         `json:"origin"`
	Status   task.Status         `json:"status,omitzero"`
	Drafts   int                 `json:"drafts,omitzero"`
	Updated  time.Time           `json:"updated"`
}

func summaryOfTask(t task.Task) taskSummary {
	return taskSummary{t.ID, t.Title, t.Provider, t.Origin, t.Status, t.Drafts, t.Updated}
}

// Execution implements [wire.Service].
func (s *Service) Execution(token string) (wire.Caller, bool) {
	live := s.Runner.Live(token)
	if live == nil {
		return wire.Caller{}, false
	}
	return wire.Caller{Project: live.Project, Run: wire.Run{Provider: live.Provider, Task: live.Task, Execution: live.Execution, Message: live.Message}}, true
}
