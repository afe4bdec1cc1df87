//go:build e2e

package e2e

import (
	"strconv"
	"testing"
)

func TestEventsFilterPageAndFollow(t *testing.T) {
	s := start(t)
	for i := range 52 {
		s.Run("user", "token", "<b>job "+strconv.Itoa(i))
	}
	const rows = `document.querySelectorAll("#events tbody tr").length`
	p := s.SignIn("admin")
	p.Go("/events")
	p.WaitLive()
	p.Shortcut("/")
	p.Keys("<b>job")
	p.Wait(`new URLSearchParams(location.search).get("q") === "<b>job"`)
	p.Press("Older")
	p.Wait(rows + ` === 2 && document.querySelector("#search").value === "<b>job"`)

	p.Type("#search", "latest")
	p.WaitText("No event matches")
	s.Run("user", "token", "latest")
	p.Wait(rows + ` === 1 && document.activeElement.value === "latest"`)
}

func TestGuideSearchFromAnyPage(t *testing.T) {
	p := start(t).SignIn("admin")
	p.Keys("/")
	p.WaitFor("#search:focus")
	p.Keys("forgotten password")
	p.WaitText("Users and sign-in › A forgotten password")
	p.Review("guide-search")
	p.Click(".row-link")
	p.WaitFor("#a-forgotten-password:target")
	p.Review("guide")
}
