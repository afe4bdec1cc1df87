package areas

import (
	"context"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/governance"
	"interlock/internal/policy"
)

const proposeTool = "governance_propose"

func (s *Service) governanceTools() []tool {
	return []tool{
		define(capability.AreaGovernance, "governance_deny", "Add a Deny rule to this project's policy, or to the station's on the bare URL. Only a person can remove it.", s.deny),
		define(capability.AreaGovernance, proposeTool, "Propose a rule. It does nothing until a person accepts it.", s.propose),
	}
}

type denial struct {
	Category policy.Category `json:"category" enum:"mcp,skills,shell,scripts,file_writes,deploy,network,agents"`
	Name     string          `json:"name" help:"A server, skill, command (git push), script, path glob, host or sub-agent"`
	Tool     string          `json:"tool,omitzero" help:"One tool of an MCP server"`
	Reason   string          `json:"reason,omitzero"`
}

func (s *Service) deny(ctx context.Context, c caller, in denial) (string, error) {
	exceptions, err := s.Governance.AddDeny(ctx, c.Actor, governance.Wish(in))
	if err != nil || len(exceptions) == 0 {
		return "The Deny is in force.", err
	}
	labels := make([]string, min(len(exceptions), pageSize))
	for i := range labels {
		labels[i] = exceptions[i].Decision.Title() + " " + exceptions[i].Label()
	}
	return "The Deny is in force, except where a narrower rule wins: " + strings.Join(labels, "; ") + ".", nil
}

type proposal struct {
	Category policy.Category `json:"category" enum:"mcp,skills,shell,scripts,file_writes,deploy,network,agents"`
	Name     string          `json:"name" help:"As for governance_deny"`
	Tool     string          `json:"tool,omitzero"`
	Decision policy.Decision `json:"decision" enum:"allow,ask,deny"`
	Reason   string          `json:"reason" help:"Why the person should accept it"`
}

func (s *Service) propose(ctx context.Context, c caller, in proposal) (string, error) {
	wish := governance.Wish{Category: in.Category, Name: in.Name, Tool: in.Tool, Reason: in.Reason}
	return "The rule waits for an admin on Interlock's Governance page. Nothing has changed yet.", s.Governance.Propose(ctx, c.Actor, wish, in.Decision)
}
