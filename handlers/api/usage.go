package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/internal/station"
	"interlock/internal/usage"
)

// ListUsage returns a breakdown of the totals. The project and the host may be given by their names.
var ListUsage = Operation[usage.Query, []usage.Row]{"/api/usage",
	func(ctx context.Context, s *station.Station, actor account.Actor, in usage.Query) ([]usage.Row, error) {
		if in.Project != "" {
			project, err := s.Settings.View().Project(in.Project)
			if err != nil {
				return nil, err
			}
			in.Project = project.ID
		}
		if err := resolveHost(s, &in.Host); err != nil {
			return nil, err
		}
		return s.Usage.Rows(ctx, actor, in)
	}}

// VerifyJournal checks the journal, and the marks of earlier checks.
var VerifyJournal = Operation[[]string, journal.Check]{"/api/journal/verify",
	func(ctx context.Context, s *station.Station, _ account.Actor, marks []string) (journal.Check, error) {
		return s.Journal.Verify(ctx, marks)
	}}

// ShowRetention returns what the journal keeps.
var ShowRetention = Operation[None, settings.Retention]{"/api/journal/retention",
	func(_ context.Context, s *station.Station, _ account.Actor, _ None) (settings.Retention, error) {
		return s.Settings.View().Retention.Filled(), nil
	}}

// SetRetention changes what the journal keeps.
var SetRetention = Operation[settings.Retention, None]{"/api/journal/retention/set",
	func(ctx context.Context, s *station.Station, actor account.Actor, in settings.Retention) (None, error) {
		return None{}, s.Settings.SetRetention(ctx, actor, in)
	}}
