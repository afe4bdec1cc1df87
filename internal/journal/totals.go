package journal

import (
	"cmp"
	"context"

	"interlock/internal/capability"
	"interlock/store/db"
)

// Work is what a tally counts. A run is made of calls and model requests, so they are never summed.
type Work string

// The sorts of work.
const (
	Calls         Work = "calls"
	Runs          Work = "runs"
	ModelRequests Work = "model"
)

// Works lists the sorts of work.
var Works = []Work{Calls, Runs, ModelRequests}

func (r Route) work() Work {
	switch r {
	case RouteTask:
		return Runs
	case RouteModel:
		return ModelRequests
	default:
		return Calls
	}
}

// Dimension is what totals can be broken down by.
type Dimension string

// The dimensions. A capability is a kind and a name, whatever the digest.
const (
	ByCapability Dimension = "capability"
	ByIdentity   Dimension = "identity"
	ByProject    Dimension = "project"
	ByTask       Dimension = "task"
	ByHost       Dimension = "host"
	ByProvider   Dimension = "provider"
)

// Dimensions lists the dimensions.
var Dimensions = []Dimension{ByCapability, ByIdentity, ByProject, ByTask, ByHost, ByProvider}

var fieldsOf = map[Dimension]cube{
	ByCapability: {byKind, byName}, ByIdentity: {byKind, byName, byDigest},
	ByProject: {byProject}, ByTask: {byTask}, ByHost: {byHost}, ByProvider: {byProvider},
}

// Scope selects actions. An empty field selects all.
type Scope struct {
	Kind     capability.Kind     `json:"kind,omitzero"`
	Name     string              `json:"name,omitzero"`
	Digest   capability.Digest   `json:"digest,omitzero"`
	Project  string              `json:"project,omitzero"`
	Task     string              `json:"task,omitzero"`
	Host     string              `json:"host,omitzero"`
	Provider capability.Provider `json:"provider,omitzero"`
}

func (s Scope) cell(work Work) cell {
	return cell{
		byWork: string(work), byKind: string(s.Kind), byName: s.Name, byDigest: string(s.Digest),
		byProject: s.Project, byTask: s.Task, byHost: s.Host, byProvider: string(s.Provider),
	}
}

func (c *cell) scope() Scope {
	return Scope{
		Kind: capability.Kind(c[byKind]), Name: c[byName], Digest: capability.Digest(c[byDigest]),
		Project: c[byProject], Task: c[byTask], Host: c[byHost], Provider: capability.Provider(c[byProvider]),
	}
}

// Slice is a part of the totals.
type Slice struct {
	Work   Work
	Period Period
	Scope
}

func (s Slice) check() error {
	return cmp.Or(oneOf("sort of work", cmp.Or(s.Work, " "), Works), s.Period.check())
}

// Sum returns the slice's tally. What was not observed is not in it, which is not to say that it did not happen.
func (j *Journal) Sum(ctx context.Context, s Slice) (Tally, error) {
	if err := s.check(); err != nil {
		return Tally{}, err
	}
	j.flushToRead(ctx)
	return j.sum(ctx, s)
}

func (j *Journal) sum(ctx context.Context, s Slice) (sum Tally, err error) {
	err = j.scan(ctx, s.Period, s.cell(s.Work), nil, func(_ *cell, stored string) { sum.addStored(stored) })
	return sum, err
}

// Point is the tally of one period.
type Point struct {
	Period Period
	Tally
}

// Series breaks a month down by day, or all time by month. It leaves out the periods in which
// nothing was observed, and the days that have been folded.
func (j *Journal) Series(ctx context.Context, s Slice) ([]Point, error) {
	if err := s.check(); err != nil || s.Period.IsDay() {
		return nil, err
	}
	j.flushToRead(ctx)
	progress, err := j.store.Read.JournalProgress(ctx)
	if err != nil || s.Period != AllTime && string(s.Period) < progress.Folded {
		return nil, err
	}
	var points []Point
	for whole, after := s.Period, s.Period; ; {
		next, err := j.store.Read.PeriodAfter(ctx, db.PeriodAfterParams{Period: string(after)})
		if s.Period = Period(next); err != nil || whole != AllTime && s.Period.Month() != whole {
			return points, unlessAbsent(err)
		}
		sum, err := j.sum(ctx, s)
		if err != nil {
			return nil, err
		}
		if sum != (Tally{}) {
			points = append(points, Point{s.Period, sum})
		}
		if after = s.Period; whole == AllTime {
			after += "~" // past the month's days
		}
	}
}
