package handlers

import (
	"net/http"
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"interlock/internal/fault"
	"interlock/internal/governance"
	"interlock/internal/policy"
	"interlock/views"
)

// policyLevel returns the project whose policy a request is about, or "" for the station.
func policyLevel(c echo.Context) string { return c.FormValue("project") }

// policyPage renders one of the Governance tabs, with a reminder of drafts at other levels.
func (h *Handlers) policyPage(c echo.Context, editor governance.Editor, tab string, content templ.Component) error {
	unsaved, err := h.station.Governance.Unsaved(ctx(c), actor(c))
	if err != nil {
		return err
	}
	return h.page(c, "Governance", views.Governance(views.GovernanceFrame{Editor: editor, Tab: tab, Unsaved: unsaved}, content))
}

// Governance shows a level's eight categories, or the rules drafted from an event.
func (h *Handlers) Governance(c echo.Context) error {
	if event := c.QueryParam("event"); event != "" {
		return h.governanceEvent(c, event)
	}
	editor, err := h.station.Governance.Open(ctx(c), actor(c), policyLevel(c))
	if err != nil {
		return err
	}
	proposals, err := h.station.Governance.Proposals(ctx(c), actor(c))
	if err != nil {
		return err
	}
	return h.policyPage(c, editor, "", views.Categories(editor, proposals))
}

func (h *Handlers) governanceEvent(c echo.Context, event string) error {
	id, err := strconv.ParseInt(event, 10, 64)
	if err != nil {
		return fault.New(fault.NotFound, "There is no such event.")
	}
	lesson, err := h.station.Governance.Learn(ctx(c), actor(c), id)
	if err != nil {
		return err
	}
	return h.page(c, "Draft a rule", views.Lesson(lesson))
}

// GovernanceRules is the Custom editor of one category.
func (h *Handlers) GovernanceRules(c echo.Context) error {
	offset, _ := strconv.Atoi(c.QueryParam("offset")) // anything else is the first page
	query := governance.RuleQuery{Category: policy.Category(c.Param("category")), Text: c.QueryParam("q"), Offset: offset}
	rules, err := h.station.Governance.Rules(ctx(c), actor(c), policyLevel(c), query)
	if err != nil {
		return err
	}
	return h.policyPage(c, rules.Editor, "/"+string(query.Category), views.Rules(rules))
}

// GovernanceTests shows a policy's own tests with their results.
func (h *Handlers) GovernanceTests(c echo.Context) error {
	editor, results, err := h.station.Governance.Tests(ctx(c), actor(c), policyLevel(c))
	if err != nil {
		return err
	}
	return h.policyPage(c, editor, "/tests", views.PolicyTests(editor, results))
}

// GovernanceTry shows the decision on an action that does not happen.
func (h *Handlers) GovernanceTry(c echo.Context) error {
	category, text := policy.Category(c.FormValue("category")), c.FormValue("text")
	if text == "" {
		return fragment(c, views.NoPolicyTrial())
	}
	trial, err := h.station.Governance.Try(ctx(c), actor(c), policyLevel(c), category, text)
	if err != nil {
		return err
	}
	return fragment(c, views.PolicyTrial(trial))
}

// GovernanceHistory lists a level's revisions.
func (h *Handlers) GovernanceHistory(c echo.Context) error {
	before, _ := strconv.ParseInt(c.QueryParam("before"), 10, 64) // anything else is the first page
	history, err := h.station.Governance.History(ctx(c), actor(c), policyLevel(c), before)
	if err != nil {
		return err
	}
	return h.policyPage(c, history.Editor, "/history", views.PolicyHistory(history, before > 0))
}

// GovernanceEnforcement shows where a level's rules are enforced.
func (h *Handlers) GovernanceEnforcement(c echo.Context) error {
	editor, err := h.station.Governance.Open(ctx(c), actor(c), policyLevel(c))
	if err != nil {
		return err
	}
	standings, err := h.station.Hooks.Enforcement(ctx(c), actor(c), editor.Level.ID)
	if err != nil {
		return err
	}
	return h.policyPage(c, editor, "/enforcement", views.PolicyEnforcement(standings, h.names()))
}

// GovernanceRevision shows what one revision changed.
func (h *Handlers) GovernanceRevision(c echo.Context) error {
	id, err := pathID(c)
	if err != nil {
		return err
	}
	revision, err := h.station.Governance.Revision(ctx(c), actor(c), policyLevel(c), id)
	if err != nil {
		return err
	}
	return h.page(c, "Revision "+c.Param("id"), views.PolicyRevision(revision))
}

// GovernanceReview shows what saving the draft would do.
func (h *Handlers) GovernanceReview(c echo.Context) error {
	review, err := h.station.Governance.Review(ctx(c), actor(c), policyLevel(c))
	if err != nil {
		return err
	}
	return h.page(c, "Review changes", views.PolicyReview(review))
}

// GovernanceExport downloads a level's saved policy.
func (h *Handlers) GovernanceExport(c echo.Context) error {
	file, err := h.station.Governance.Export(actor(c), policyLevel(c))
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentDisposition, `attachment; filename="policy.yaml"`)
	return c.Blob(http.StatusOK, "application/yaml", file)
}
