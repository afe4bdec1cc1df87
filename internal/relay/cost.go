package relay

import (
	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/policy"
)

// Tool is a connected tool as the endpoint has it.
type Tool struct {
	Name        string // at the endpoint
	Server      string
	Own         string // its server's name for it
	Description string
	Area        capability.AreaID
	Project     string          // the id of the only project that has it, if it is limited to one
	Decision    policy.Decision // the station's; a denied tool is not listed
	Tokens      int             // see [Tokens]
}

// Tokens estimates how much of a model's context a definition of that size takes, at four bytes a token.
func Tokens(size int) int { return (size + 3) / 4 }

// Offered returns the approved tools that are not withheld, by server, whatever the switches say.
func (r *Relay) Offered(actor account.Actor) ([]Tool, error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	stack := r.Settings.View().Stack("")
	var tools []Tool
	for _, t := range r.index.Load().tools().ordered {
		tools = append(tools, Tool{
			Name: t.exposed, Server: t.server.Name, Own: t.Name, Description: r.Vault.Redact(t.Description), Area: t.area,
			Project: t.server.Project, Decision: stack.Decide(t.server.subject(t.Name)).Decision, Tokens: Tokens(len(t.legacy)),
		})
	}
	return tools, nil
}

// Cost sums the Tokens of those of the tools that count and that no rule denies.
func Cost(tools []Tool, counts func(Tool) bool) (tokens int) {
	for _, t := range tools {
		if t.Decision != policy.Deny && counts(t) {
			tokens += t.Tokens
		}
	}
	return tokens
}
