package settings

import (
	"context"
	"math"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store/db"
)

// Revision describes one saved change.
type Revision struct {
	ID      int64
	Time    time.Time
	Author  string
	Summary string
}

// Revisions lists the changes made in an area to a project, or to the station if
// project is empty, newest first. A before of 0 starts at the newest.
func (s *Settings) Revisions(ctx context.Context, area journal.Area, project string, before int64, limit int) ([]Revision, error) {
	if before <= 0 {
		before = math.MaxInt64
	}
	rows, err := s.store.Read.Revisions(ctx, db.RevisionsParams{Area: string(area), Project: project, ID: before, Limit: int64(limit)})
	revisions := make([]Revision, len(rows))
	for i, r := range rows {
		revisions[i] = Revision{r.ID, time.UnixMicro(r.Time), r.Author, r.Summary}
	}
	return revisions, err
}

// At returns the settings as they were at a revision.
func (s *Settings) At(ctx context.Context, revision int64) (*View, error) {
	present := s.View()
	if revision == present.Revision {
		return present, nil
	}
	if revision < 0 || revision > present.Revision || present.Adopted {
		return nil, fault.New(fault.NotFound, "There is no revision %d.", revision)
	}
	steps, err := s.store.Read.RevisionsToUndo(ctx, db.RevisionsToUndoParams{Target: revision, Present: present.Revision})
	if err != nil {
		return nil, err
	}
	document := slices.Clone(present.document)
	for _, step := range steps {
		document = slices.Replace(document, int(step.KeptHead), len(document)-int(step.KeptTail), step.Replaced...)
	}
	return s.decode(revision, document)
}

// revisionRow keeps only the bytes that the change replaced, so that history
// grows with the changes and not with the number of rules.
func revisionRow(actor account.Actor, change Change, summary string, previous, next *View) db.AddRevisionParams {
	before, after := previous.document, next.document
	shortest, head, tail := min(len(before), len(after)), 0, 0
	for head < shortest && before[head] == after[head] {
		head++
	}
	for head+tail < shortest && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	return db.AddRevisionParams{
		ID: next.Revision, Time: time.Now().UnixMicro(), Author: actor.Label(),
		Area: string(change.Area), Project: change.Project, Summary: summary,
		KeptHead: int64(head), KeptTail: int64(tail), Replaced: before[head : len(before)-tail],
	}
}
