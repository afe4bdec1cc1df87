package hook

import (
	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/provider"
	"interlock/internal/task"
)

// joinRun ties the call to the Task's run whose token it carries. With a token that
// has ended, it is a session like any other.
func (s *Service) joinRun(c *call) {
	if c.token == "" || s.Runner == nil {
		return
	}
	if c.run = s.Runner.Live(c.token); c.run != nil {
		c.headless, c.terminal = c.run.Heard(c.Session, c.SessionFile), false
	}
}

// counted reports whether the run holds the call against what its provider says has run. Even a harmless one must then reach the station.
func (c *call) counted() bool {
	return c.token != "" && c.Provider == capability.Gemini && c.Phase == provider.Before
}

// caller says whose the call is, but for its project.
func (c *call) caller() journal.Caller {
	caller := journal.Caller{Route: journal.RouteHook, Provider: c.Provider, Session: c.Session, Task: task.SessionID(c.Provider, c.Session)}
	if c.run != nil {
		caller.Task, caller.Execution, caller.Message = c.run.Task, c.run.Execution, c.run.Message
	}
	if c.Provider == capability.Cursor {
		caller.Client = c.via
	}
	return caller
}

// callsGivenEndpoint reports whether a server's name is the one under which the run
// was given the endpoint. No file has that entry, so a server that a file does give the name is another.
func (c *call) callsGivenEndpoint(server string) bool {
	return c.headless && c.run.Endpoint && server == provider.EndpointName
}

// denyWidening is the Decide of a run's command that asks for more than its sandbox gives.
func denyWidening(policy.Stack, policy.Action) policy.Verdict {
	return protected("additional_permissions", "A Task's command may not widen the provider's sandbox.")
}

// denyUnjudged is the Decide of a run's tool that nothing else would decide.
func denyUnjudged(policy.Stack, policy.Action) policy.Verdict {
	return protected("tool", "Governance cannot tell what this tool does, so a Task may not use it.")
}
