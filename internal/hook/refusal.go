package hook

import (
	"log/slog"

	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/internal/provider"
)

// refusal tells the agent why, and what it may do instead.
func refusal(reason string, verdict policy.Verdict) answer {
	advice := " Do not try to do the same in another way. Go on without it, or "
	switch level := verdict.Deciding().Level; {
	case verdict.Decision == policy.Allow: // the gate failed, and its reason says what to do
		advice = ""
	case level == policy.LevelProtection:
		advice += "ask the person to do it themselves."
	case level == policy.LevelNative:
		advice += "tell the person, who can change that file."
	case verdict.Decision == policy.Deny:
		advice += "tell the person, who can change the rule on Interlock's Governance page."
	case level == policy.LevelReader:
		advice = " A plainer command, with nothing computed or piped into a shell, may need no approval."
	default:
		advice = " Until it is approved, do not try to do the same in another way."
	}
	return answer{provider.Refuse, "Interlock blocked this. " + reason + advice}
}

// failure is the reply to a call that could not be decided.
func (c *call) failure(err error) []byte {
	cause := fault.Public(err)
	if cause.Kind == fault.Internal || c.Phase == provider.After || c.Phase == provider.Started {
		slog.Error("cannot answer a hook", "provider", c.Provider, "event", c.Name, "error", err)
	}
	return c.Reply(provider.Refuse, "Interlock blocked this, because it could not check it. "+cause.Message+
		" If this happens again, tell the person: `interlock doctor` looks for the cause, and `interlock disconnect "+
		string(c.Provider)+"` removes the hook.")
}
