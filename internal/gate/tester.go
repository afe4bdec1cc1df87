package gate

import "interlock/internal/policy"

// AnsweredByTester is the Decide of a person's test call. Their wish answers an Ask, but a Deny holds.
func AnsweredByTester(stack policy.Stack, subject policy.Action) policy.Verdict {
	verdict := stack.Decide(subject)
	if verdict.Decision == policy.Ask {
		verdict.Decision, verdict.Reason = policy.Allow, "A person made this test call."
	}
	return verdict
}
