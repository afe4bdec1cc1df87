package task

import (
	"cmp"
	"context"
	"strings"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/store/db"
)

// Filter selects Tasks. An empty field selects all.
type Filter struct {
	Project string `json:"project,omitzero"` // its id or name
	Origin  Origin `json:"origin,omitzero"`
	Text    string `json:"text,omitzero"` // anywhere in the title, in any case
	Offset  int    `json:"offset,omitzero"`
	Limit   int    `json:"limit,omitzero"` // 50 unless set; 500 at most
}

// Listing is one page of Tasks, the last active first.
type Listing struct {
	Tasks []Task `json:"tasks"`
	More  bool   `json:"more,omitzero"`
}

// List returns the Tasks that the filter selects. An agent gets only its project's.
func (s *Service) List(ctx context.Context, actor account.Actor, f Filter) (_ Listing, err error) {
	if err := need(actor); err != nil {
		return Listing{}, err
	}
	if f.Limit < 0 || f.Limit > maxPage || f.Offset < 0 {
		return Listing{}, fault.Field("limit", "The limit must be between 1 and %d, and the offset not negative.", maxPage)
	}
	if f.Project, err = s.Settings.View().ProjectID(cmp.Or(actor.Project, f.Project)); err != nil {
		return Listing{}, err
	}
	s.catchUp(ctx)
	limit := cmp.Or(f.Limit, defaultPage)
	bodies, err := s.Store.Read.ListTasks(ctx, db.ListTasksParams{
		Project: f.Project, Origin: string(f.Origin), Text: strings.ToLower(strings.TrimSpace(f.Text)), Take: int64(limit + 1), Skip: int64(f.Offset),
	})
	list := Listing{Tasks: make([]Task, min(len(bodies), limit)), More: len(bodies) > limit}
	for i := 0; i < len(list.Tasks) && err == nil; i++ {
		list.Tasks[i], err = decode[Task](bodies[i])
	}
	return list, err
}
