package handlers

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/governance"
	"interlock/internal/policy"
	"interlock/views"
)

func policySubject(c echo.Context) governance.Subject {
	return governance.Subject{Category: policy.Category(c.FormValue("category")), Test: c.FormValue("test"), Rule: policy.Rule{
		Name: strings.TrimSpace(c.FormValue("name")), Tool: strings.TrimSpace(c.FormValue("tool")), Digest: capability.Digest(c.FormValue("digest")),
	}}
}

// drafted ends an edit of the draft, and has "Try it" decide again.
func drafted(c echo.Context, err error, toast string) error {
	if err == nil {
		c.Response().Header().Set("HX-Trigger", "drafted")
	}
	return outcome(c, err, toast)
}

// toPolicy ends a change by going to a page of the request's level.
func toPolicy(c echo.Context, err error, path, toast string) error {
	if err != nil {
		return err
	}
	return goTo(c, views.Link("/governance"+path, "project", policyLevel(c)), toast)
}

// GovernanceMode drafts Inherit, Allow, Ask, Deny or Custom for a category.
func (h *Handlers) GovernanceMode(c echo.Context) error {
	return drafted(c, h.station.Governance.SetMode(ctx(c), actor(c), policyLevel(c), policySubject(c).Category, governance.Mode(c.FormValue("mode"))), "")
}

// GovernanceDefault drafts a Custom category's answer to whatever no rule names.
func (h *Handlers) GovernanceDefault(c echo.Context) error {
	return drafted(c, h.station.Governance.SetDefault(ctx(c), actor(c), policyLevel(c), policySubject(c).Category, policy.Decision(c.FormValue("default"))), "")
}

// GovernanceRule drafts a rule.
func (h *Handlers) GovernanceRule(c echo.Context) error {
	subject := policySubject(c)
	rule := subject.Rule
	rule.Decision = policy.Decision(c.FormValue("decision"))
	rule.SkipPrompt = rule.Decision == policy.Allow && c.FormValue("skip_prompt") != ""
	err := h.station.Governance.PutRule(ctx(c), actor(c), policyLevel(c), subject.Category, rule)
	if c.FormValue("then") == "review" {
		return toPolicy(c, err, "/review", "")
	}
	return drafted(c, err, "")
}

// GovernanceTest drafts a test.
func (h *Handlers) GovernanceTest(c echo.Context) error {
	test := policy.Test{Command: c.FormValue("command"), Expect: policy.Decision(c.FormValue("expect"))}
	return drafted(c, h.station.Governance.PutTest(ctx(c), actor(c), policyLevel(c), test), "")
}

// GovernanceRemove drafts the removal of a rule or a test.
func (h *Handlers) GovernanceRemove(c echo.Context) error {
	return drafted(c, h.station.Governance.Remove(ctx(c), actor(c), policyLevel(c), policySubject(c)), "")
}

// GovernanceRestore takes back one change of the draft.
func (h *Handlers) GovernanceRestore(c echo.Context) error {
	return drafted(c, h.station.Governance.Restore(ctx(c), actor(c), policyLevel(c), policySubject(c)), "")
}

// GovernanceDiscard drops the draft.
func (h *Handlers) GovernanceDiscard(c echo.Context) error {
	return drafted(c, h.station.Governance.Discard(ctx(c), actor(c), policyLevel(c)), "Draft discarded.")
}

// GovernanceSettle ends one conflict.
func (h *Handlers) GovernanceSettle(c echo.Context) error {
	conflict, err := strconv.Atoi(c.FormValue("conflict"))
	if err != nil {
		return fault.Field("conflict", "A conflict is named by its number.")
	}
	return drafted(c, h.station.Governance.Settle(ctx(c), actor(c), policyLevel(c), c.FormValue("version"), conflict, c.FormValue("keep") == "mine"), "")
}

// GovernanceSave makes the draft a revision.
func (h *Handlers) GovernanceSave(c echo.Context) error {
	return toPolicy(c, h.station.Governance.Save(ctx(c), actor(c), policyLevel(c), c.FormValue("version"), c.FormValue("note")), "", "Saved. It holds from the next call.")
}

// GovernanceRevert drafts the opposite of a revision.
func (h *Handlers) GovernanceRevert(c echo.Context) error {
	id, err := pathID(c)
	if err != nil {
		return err
	}
	return toPolicy(c, h.station.Governance.Revert(ctx(c), actor(c), policyLevel(c), id), "/review", "")
}

// GovernanceImport makes an uploaded policy file the draft.
func (h *Handlers) GovernanceImport(c echo.Context) error {
	file, _, err := c.Request().FormFile("file")
	if err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return err
		}
		return fault.Field("file", "Choose a policy file.")
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	return toPolicy(c, h.station.Governance.Import(ctx(c), actor(c), policyLevel(c), content), "/review", "")
}

// GovernanceAnswer accepts or declines an agent's proposal.
func (h *Handlers) GovernanceAnswer(c echo.Context) error {
	id, err := pathID(c)
	if err != nil {
		return err
	}
	if c.FormValue("answer") == "accept" {
		return drafted(c, h.station.Governance.Answer(ctx(c), actor(c), id, true), "Accepted and saved.")
	}
	return outcome(c, h.station.Governance.Answer(ctx(c), actor(c), id, false), "Declined.")
}
