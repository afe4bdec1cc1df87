package handlers

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/task"
	"interlock/views"
)

// choicesListed is how many rows the capability browser lists, besides those that the project wants.
const choicesListed = 200

// Chat shows a Task's conversation.
func (h *Handlers) Chat(c echo.Context) error {
	before, _ := strconv.ParseUint(c.QueryParam("before"), 10, 63) // anything else is the newest page
	conversation, err := h.station.Tasks.Conversation(ctx(c), actor(c), c.Param("id"), int64(before))
	if err != nil {
		return err
	}
	page := views.ChatPage{Conversation: conversation, Before: int64(before), Names: h.names()}
	if !IsNavigation(c) {
		page.Held = strings.Fields(c.QueryParam("held"))
	}
	if project, err := h.station.Settings.View().Project(page.Task.Project); err == nil {
		page.Folder = project.Folders[page.Task.Host]
	}
	for work, total := range map[journal.Work]*journal.Tally{journal.Calls: &page.CallTotal, journal.Runs: &page.RunTotal} {
		if *total, err = h.station.Journal.Sum(ctx(c), journal.Slice{Work: work, Period: journal.AllTime, Scope: journal.Scope{Task: page.Task.ID}}); err != nil {
			return err
		}
	}
	if len(page.Asks) > 0 {
		page.Changed = h.changedCards(c, page.Asks[0])
	}
	return h.page(c, views.PlainText(views.TaskTitle(page.Task)), views.Chat(page))
}

// ChatSend sends a message, or a draft, with its selections.
func (h *Handlers) ChatSend(c echo.Context) error {
	form, err := c.FormParams()
	if err != nil {
		return err
	}
	out := task.Outgoing{ID: form.Get("message"), Task: c.Param("id"), Text: form.Get("text")}
	for _, selection := range form["selection"] {
		shown, _ := url.ParseQuery(selection) // Send refuses what cannot be read as incomplete
		out.Selections = append(out.Selections, refOf(shown.Get("kind"), shown))
	}
	_, err = h.station.Tasks.Send(ctx(c), actor(c), out)
	return outcome(c, err, "")
}

// ChatStop ends a Task's run.
func (h *Handlers) ChatStop(c echo.Context) error {
	return outcome(c, h.station.Tasks.Stop(ctx(c), actor(c), c.Param("id")), "")
}

// ChatDiscard removes a draft.
func (h *Handlers) ChatDiscard(c echo.Context) error {
	return outcome(c, h.station.Tasks.Discard(ctx(c), actor(c), c.Param("id"), c.Param("draft")), "Draft discarded.")
}

// ChatCall shows a call's arguments and what became of it.
func (h *Handlers) ChatCall(c echo.Context) error {
	id, err := pathID(c)
	if err != nil {
		return err
	}
	call, err := h.station.Journal.Get(ctx(c), id)
	if err != nil {
		return err
	}
	return fragment(c, views.CallDetail(call))
}

// ChatChoices lists the servers and skills of a Task's project.
func (h *Handlers) ChatChoices(c echo.Context) error {
	t, err := h.station.Tasks.Get(ctx(c), actor(c), c.Param("id"))
	if err != nil {
		return err
	}
	page := views.ChoicesPage{Task: t, Search: c.QueryParam("q"), Names: h.names()}
	page.Choices, page.More, err = h.station.Tasks.Choices(ctx(c), actor(c), t.ID, catalog.Filter{Text: page.Search, Limit: choicesListed})
	if err != nil {
		return err
	}
	return fragment(c, views.Choices(page))
}

// ChatChoice shows one card in the capability browser. It selects nothing.
func (h *Handlers) ChatChoice(c echo.Context) error {
	card, err := h.card(c)
	if err != nil {
		return err
	}
	choices, _, err := h.station.Tasks.Choices(ctx(c), actor(c), c.Param("id"), catalog.Filter{Text: card.Name + " " + string(card.Digest), Limit: choicesListed})
	if err != nil {
		return err
	}
	choice := task.Choice{Row: card.Row, Obstacle: "No host publishes this version for the project now."}
	if i := slices.IndexFunc(choices, func(each task.Choice) bool { return each.Ref == card.Ref }); i >= 0 {
		choice = choices[i]
	}
	page, err := h.cardPage(c, card)
	if err != nil {
		return err
	}
	return fragment(c, views.ChoiceCard(choice, page))
}
