package governance

import (
	"context"
	"strings"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/policy"
)

// Trial is the decision on an action that does not happen.
type Trial struct {
	Verdict policy.Verdict  // under the draft
	Saved   policy.Decision // under what is saved
	Folder  string          // where a command or a path was taken to be
	Unknown bool            // the catalog has no single identity of that name
	// Native lists the providers' own denies that would stop it for their agents.
	Native []string
}

// Try decides an action as a live call would be, under the actor's draft. The text is
// a line, a path, a URL, a name or, for MCP, "server" or "server/tool".
func (s *Service) Try(ctx context.Context, actor account.Actor, project string, category policy.Category, text string) (Trial, error) {
	w, err := s.open(ctx, actor, project)
	if err != nil {
		return Trial{}, err
	}
	known, err := s.known(ctx, actor, w.Level, category)
	if err != nil {
		return Trial{}, err
	}
	var trial Trial
	action, name := policy.Action{Category: category, Env: s.env(w.Level)}, strings.TrimSpace(text)
	switch category {
	case policy.Shell, policy.Scripts, policy.Deploy:
		action.Line, trial.Folder = text, action.Env.Dir
	case policy.FileWrites:
		action.Paths, trial.Folder = []string{name}, action.Env.Dir
	case policy.Network:
		action.URLs = []string{name}
	case policy.MCP, policy.Skills:
		if action.Name = name; category == policy.MCP {
			action.Name, action.Tool = splitTool(name)
		}
		trial.Unknown = !known.identify(&action)
	case policy.Agents:
		action.Name = name
	default:
		return Trial{}, fault.Field("category", "%q is not a category.", category)
	}
	trial.Verdict, trial.Saved = w.stack().Decide(action), w.view.Stack(w.Level.ID).Decide(action).Decision
	action.Native = s.nativeDenies(w.Level)
	for _, step := range w.stack().Decide(action).Steps {
		if step.Level == policy.LevelNative {
			trial.Native = append(trial.Native, step.Reason)
		}
	}
	return trial, nil
}

// splitTool reads a tool as pages show it, or as the endpoint names it.
func splitTool(text string) (server, tool string) {
	server, tool, ok := strings.Cut(text, "/")
	if !ok {
		server, tool, _ = strings.Cut(strings.TrimPrefix(text, "mcp__"), "__")
	}
	return strings.TrimSpace(server), strings.TrimSpace(tool)
}
