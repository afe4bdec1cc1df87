package api

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/policy"
	"interlock/internal/station"
)

// ExportPolicy returns the policy file of the project with that name, or of the station.
var ExportPolicy = Operation[string, string]{"/api/policy/export",
	func(_ context.Context, s *station.Station, actor account.Actor, project string) (string, error) {
		file, err := s.Governance.Export(actor, project)
		return string(file), err
	}}

// PolicyFile is a policy file for a project, or for the station.
type PolicyFile struct {
	Project string `json:"project,omitzero"`
	Content []byte `json:"content"`
	DryRun  bool   `json:"dry_run,omitzero"`
}

// ApplyPolicy saves a policy file, and returns what it changed.
var ApplyPolicy = Operation[PolicyFile, []policy.Change]{"/api/policy/apply",
	func(ctx context.Context, s *station.Station, actor account.Actor, in PolicyFile) ([]policy.Change, error) {
		return s.Governance.Apply(ctx, actor, in.Project, in.Content, in.DryRun)
	}}
