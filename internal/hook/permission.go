package hook

import (
	"context"
	"time"

	"interlock/internal/gate"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/provider"
)

const (
	// promptDelay is the longest that a provider's own prompt is taken to follow the call's first hook.
	promptDelay = time.Minute
	// recentCalls is how many of a provider's calls are searched for that hook's.
	recentCalls = 100
)

// permission answers for the provider's own prompt, if a person has just allowed
// this call or the rules say to skip it. The call was counted at its first hook.
func (s *Service) permission(ctx context.Context, c *call, action gate.Action) (answer, error) {
	verdict := s.judge(action)
	switch {
	case verdict.Decision == policy.Deny:
		return refusal(s.Vault.Redact(verdict.Reason), verdict), nil
	case c.run != nil && c.Use.Kind != provider.CallsMCP: // it asks only to leave its sandbox
		return answer{}, nil
	case verdict.Decision == policy.Allow && (verdict.SkipPrompt || c.headless):
		return answer{stance: provider.Settle}, nil
	}
	page, err := s.Journal.Query(ctx, journal.Filter{
		Kind: journal.KindCall, Host: s.Journal.Host(), Route: journal.RouteHook, Provider: action.Provider, Limit: recentCalls,
	})
	for _, earlier := range page.Entries {
		if fingerprintOf(earlier.Key) != fingerprintOf(action.Key) {
			continue
		}
		answered := earlier.Decision == policy.Allow && earlier.Actor != ""
		if answered && earlier.Result == journal.Unknown && time.Since(earlier.Time) < promptDelay {
			return answer{stance: provider.Settle}, nil
		}
		break
	}
	return answer{}, err
}
