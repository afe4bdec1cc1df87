package task

import (
	"cmp"
	"context"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/routine"
	"interlock/internal/settings"
	"interlock/internal/vault"
	"interlock/store"
	"interlock/store/db"
)

// Topic is signalled when a Task or one of its messages changes.
const Topic store.Topic = "tasks"

const (
	defaultPage = 50
	maxPage     = 500
	// maxUnstarted bounds the Tasks that agents have made in a project and nobody has sent a message in.
	maxUnstarted = 20
)

// Service is a station's Tasks. It is safe for concurrent use once its fields are set.
type Service struct {
	Store    *store.Store
	Journal  *journal.Journal
	Vault    *vault.Vault
	Settings *settings.Settings
	Catalog  *catalog.Catalog
	Asks     *gate.Asks
	Local    Host
	// Remote, if set, reaches another host. A fault.NotFound says that it is gone for good.
	Remote func(id string) (Host, error)
	// Identify, if set, returns a host's id and name. What it does not know, it returns as both.
	Identify func(idOrName string) (id, name string)
	// Accepts, if set, returns a fault.Forbidden for a host that takes no Tasks.
	Accepts func(id string) error

	// queue, if set, reports whether it has left telling that host of the Task to the link.
	queue   func(host, task string) bool
	retries routine.Crew
}

// New describes a Task to create.
type New struct {
	ID       string              `json:"id,omitzero"` // from [NewID]; if that Task exists, it is returned
	Project  string              `json:"project"`     // its id or name; an agent's own counts instead
	Title    string              `json:"title,omitzero"`
	Host     string              `json:"host,omitzero"` // its id or name; empty for this one
	Provider capability.Provider `json:"provider"`
	Model    string              `json:"model,omitzero"`
}

// Create makes a Task. It runs nothing.
func (s *Service) Create(ctx context.Context, actor account.Actor, in New) (Task, error) {
	if err := need(actor); err != nil {
		return Task{}, err
	}
	now := time.Now()
	host, _ := s.identify(in.Host)
	t := Task{
		ID: cmp.Or(in.ID, NewID()), Host: host, Provider: in.Provider, Model: strings.TrimSpace(in.Model),
		Origin: FromPerson, Author: actor.Label(), Created: now, Updated: now,
	}
	if actor.IsAgent() {
		t.Origin, in.Project = FromAgent, actor.Project
	}
	project, err := s.Settings.View().Project(in.Project)
	if err != nil {
		return Task{}, fault.Field("project", "%v", err)
	}
	t.Project = project.ID
	if t.Title, err = s.title(in.Title); err != nil {
		return Task{}, err
	}
	if strings.HasPrefix(t.ID, sessionPrefix) {
		return Task{}, fault.Field("id", "Only the id of a terminal session begins with %s.", sessionPrefix)
	}
	if _, err := s.host(t.Host); fault.Is(err, fault.NotFound) {
		return Task{}, err
	}
	if err := cmp.Or(checkID(t.ID), checkProvider(t.Provider), checkModel(t.Model)); err != nil {
		return Task{}, err
	}
	err = s.Store.Write(ctx, func(tx *store.Tx) error {
		if made, err := readTask(ctx, tx.Queries, t.ID); !fault.Is(err, fault.NotFound) {
			t = made
			return cmp.Or(err, t.visibleTo(actor))
		}
		if actor.IsAgent() {
			waiting, err := tx.CountUnstartedTasks(ctx, db.CountUnstartedTasksParams{Project: t.Project, Origin: string(FromAgent)})
			if err != nil || waiting >= maxUnstarted {
				return cmp.Or(err, fault.New(fault.Limit, "%d Tasks from agents wait in this project already. A person must start or delete some first.", maxUnstarted))
			}
		}
		return cmp.Or(putTask(ctx, tx, &t), s.note(tx, actor, &t, "Created a Task for "+t.Provider.Title()))
	})
	return t, err
}

// need admits those who may run Tasks, and an agent that has a project.
func need(actor account.Actor) error {
	if actor.IsAgent() && actor.Project == "" {
		return fault.New(fault.Forbidden, "Tasks belong to a project, and this connection has none. Use the project's endpoint URL.")
	}
	return actor.NeedOrAgent(account.ManageAgent)
}

func (t *Task) visibleTo(actor account.Actor) error {
	if actor.IsAgent() && actor.Project != t.Project {
		return noTask(t.ID)
	}
	return nil
}

// note journals a change. More roles read events than conversations, so it quotes nothing of one.
func (s *Service) note(tx *store.Tx, actor account.Actor, t *Task, summary string) error {
	return s.Journal.Add(tx, journal.Event{
		Area: journal.AreaTasks, Kind: journal.KindChange, Name: "Task", Preview: summary, Actor: actor.Label(),
		Caller: journal.Caller{Provider: t.Provider, Project: t.Project, Task: t.ID},
	})
}

// change edits a Task in one commit.
func (s *Service) change(ctx context.Context, id string, edit func(*store.Tx, *Task) error) error {
	return s.Store.Write(ctx, func(tx *store.Tx) error {
		t, err := readTask(ctx, tx.Queries, id)
		if err != nil {
			return err
		}
		if err := edit(tx, &t); err != nil {
			return err
		}
		return putTask(ctx, tx, &t)
	})
}

// Get returns one Task.
func (s *Service) Get(ctx context.Context, actor account.Actor, id string) (Task, error) {
	if err := need(actor); err != nil {
		return Task{}, err
	}
	t, err := s.find(ctx, id)
	if err = cmp.Or(err, t.visibleTo(actor)); err != nil {
		return Task{}, err
	}
	return t, nil
}

// Titles returns, by id, the titles of those of the Tasks that still exist.
func (s *Service) Titles(ctx context.Context, ids []string) (map[string]string, error) {
	list, err := encode(ids)
	if err != nil {
		return nil, err
	}
	rows, err := s.Store.Read.TaskTitles(ctx, string(list))
	titles := make(map[string]string, len(rows))
	for _, row := range rows {
		titles[row.ID] = row.Title
	}
	return titles, err
}

// Rename gives a Task another title.
func (s *Service) Rename(ctx context.Context, actor account.Actor, id, title string) error {
	title, err := s.title(title)
	if err := cmp.Or(actor.Need(account.ManageAgent), err); err != nil {
		return err
	}
	if title == "" {
		return fault.Field("title", "Give it a title.")
	}
	return s.change(ctx, id, func(tx *store.Tx, t *Task) error {
		t.Title = title
		return s.note(tx, actor, t, "Renamed a Task")
	})
}

// Delete removes a Task and its conversation. Its events and totals stay.
func (s *Service) Delete(ctx context.Context, actor account.Actor, id string) error {
	if err := actor.Need(account.ManageAgent); err != nil {
		return err
	}
	err := s.Store.Write(ctx, func(tx *store.Tx) error {
		t, err := readTask(ctx, tx.Queries, id)
		if err := cmp.Or(err, t.idle()); err != nil {
			return err
		}
		tx.Signal(Topic)
		return cmp.Or(tx.DeleteMessagesOfTask(ctx, id), tx.DeleteTask(ctx, id), s.note(tx, actor, &t, "Deleted a Task"))
	})
	if err != nil {
		return err
	}
	return s.Store.Scrub()
}

func (t *Task) idle() error {
	if t.Status.Open() {
		return fault.New(fault.Conflict, "A message of this Task has not ended. Wait for it, or stop it first.")
	}
	return nil
}

func (t *Task) takesMessages() error {
	if t.Origin == FromTerminal {
		return fault.New(fault.Conflict, "This session belongs to the terminal or editor that started it. Continue it there, or create a Task.")
	}
	return nil
}
