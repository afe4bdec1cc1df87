//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"interlock/internal/account"
)

func TestFirstRunLinkWorksOnce(t *testing.T) {
	s := newStation(t)
	s.Serve()
	p := s.Browser()
	p.Go("/")
	p.WaitText("This station has no admin yet")
	p.Go("/setup?key=guess")
	p.WaitText("This link is not the one")

	p.Go(s.Link)
	p.SubmitName("admin", "short", "Create the admin")
	p.WaitFor(`[name=password][aria-invalid="true"]`)
	p.WaitText("Use a password of 8 to 256 characters.")
	p.Review("setup")
	p.SubmitName("admin", password, "Create the admin")
	p.Press("Finish later")
	p.WaitText("The first run is not finished")
	p.Review("home-new")

	p.Go(s.Link)
	p.WaitText("This station already has an admin.")
	p.Go("/no-such-page")
	p.WaitFor("#nav")
	p.Review("not-found")
}

func TestSignInLeadsBackAndRolesLimitThePages(t *testing.T) {
	s := start(t)
	s.AddUser(account.Reviewer)
	p := s.Browser()
	p.Go("/events?area=accounts")
	p.SubmitName("reviewer", "not the password", "Sign in")
	p.WaitText("The name or the password is wrong.")
	p.Review("login")
	p.SubmitName("reviewer", password, "Sign in")
	p.Wait(`location.pathname + location.search === "/events?area=accounts"`)
	p.WaitText("Wrong name or password")
	if nav := p.Text("#nav"); !strings.Contains(nav, "Catalog") || strings.Contains(nav, "Agent") || strings.Contains(nav, "Approvals") || strings.Contains(nav, "Users") {
		t.Errorf("a reviewer's navigation is %q", nav)
	}
	p.Go("/agent")
	p.WaitText("The Reviewer role may not manage agents.")
	p.Press("Sign out")
	p.Wait(`location.pathname === "/login"`)
	p.Go("/events")
	p.Wait(`location.pathname === "/login"`)
}

func TestUsersAndTokens(t *testing.T) {
	s := start(t)
	p := s.SignIn("admin")
	p.Go("/users")
	p.Press("Add user")
	p.SubmitName("admin", password, "Add user")
	p.WaitText("There is already a user called admin.")

	// A change from elsewhere leaves the dialog and what is typed in it alone.
	s.AddUser(account.Reviewer)
	p.WaitFor("#user-reviewer")
	p.Review("user-add")
	p.Type("[name=name]", "manager")
	p.Press("Add user")
	p.Click(`#user-manager [value="manager"]`)
	p.WaitText("Role changed.")

	p.Click(`#user-admin [value="reviewer"]`)
	p.WaitText("admin is the only admin.")
	p.WaitFor(`#user-admin [value="admin"]:checked`)
	p.Review("users")
	p.Click("#user-reviewer .danger")
	p.Wait(`!document.querySelector("#user-reviewer")`)
	if users := strings.Join(strings.Fields(s.Run("user", "list")), " "); users != "NAME ROLE admin Admin manager Agent manager" {
		t.Errorf("the users are %q", users)
	}

	p.Go("/account")
	p.Press("New token")
	p.Type("[name=label]", "Nightly report\r")
	s.Token = p.Text("#new-token pre")
	s.Run("events")
	p.WaitText("Nightly report")
	p.Review("account")
	p.Press("Revoke")
	p.WaitNoText("Nightly report")
	if output, err := s.Command("events").CombinedOutput(); err == nil || !strings.Contains(string(output), "revoked") {
		t.Errorf("with a revoked token: %v, %s", err, output)
	}
}

func TestLostConnectionAndEndedSignInAreShown(t *testing.T) {
	s := start(t)
	s.AddUser(account.Reviewer)
	p := s.SignIn("admin")
	p.Go("/users")
	p.WaitLive()

	s.Stop()
	p.WaitText("Interlock is not answering")
	p.Click(`#user-reviewer [value="admin"]`)
	p.WaitText("this may not have been saved")
	p.WaitFor(`#user-reviewer [value="reviewer"]:checked`)
	p.Review("connection-lost")
	s.Serve()
	s.AddUser(account.Manager)
	p.WaitFor("#user-manager")
	p.WaitNoText("Interlock is not answering")

	s.Feed("another password", "user", "recover", "admin", "--password-stdin")
	p.Click(`#user-reviewer [value="admin"]`)
	p.WaitText("so nothing was changed")
	p.WaitText("Sign in again in a new tab")
	p.NewTab("/login").SubmitName("admin", "another password", "Sign in")
	p.WaitLive()
	p.Click(`#user-reviewer [value="admin"]`)
	p.WaitText("Role changed.")
}

func TestMoreTabsThanConnectionsAllStayLive(t *testing.T) {
	s := start(t)
	first := s.SignIn("admin")
	var tabs []*Page
	for range 7 {
		tabs = append(tabs, first.NewTab("/users"))
	}
	first.Go("/healthz") // it held the stream, which another must take over
	s.AddUser(account.Manager)
	for _, tab := range tabs {
		tab.WaitFor("#user-manager")
	}
}

func TestTheCookieThatAnotherLocalPortGetsOpensNothing(t *testing.T) {
	s := start(t)
	p := s.SignIn("admin")
	cookies := make(chan string, 1)
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			cookies <- r.Header.Get("Cookie")
		}
	}))
	defer other.Close()
	p.do(chromedp.Navigate(other.URL))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+"/users", nil)
	must(t, err)
	request.Header.Set("Cookie", <-cookies)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "open.js") || strings.Contains(string(page), "admin") {
		t.Errorf("with the cookie alone, the page is %s", page)
	}

	p.Go("/governance")
	p.Wait(`document.documentElement.lang === "en" && document.compatMode === "CSS1Compat" && document.title.startsWith("Governance")`)
	saved := t.TempDir()
	_, err = chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: saved})
	must(t, err)
	p.Press("Export")
	var files []string
	for deadline := time.Now().Add(patience); len(files) == 0 && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		files, _ = filepath.Glob(filepath.Join(saved, "*.yaml"))
	}
	if len(files) != 1 {
		t.Fatalf("Export saved %q", files)
	}
	if file, _ := os.ReadFile(files[0]); strings.TrimSpace(string(file)) != s.Run("policy", "export") {
		t.Errorf("Export saved %s", file)
	}

	// A browser that has lost its proof signs in again.
	p.Wait(`(localStorage.clear(), true)`)
	p.Go("/users")
	p.Wait(`location.pathname === "/login"`)
	p.SubmitName("admin", password, "Sign in")
	p.WaitFor("#user-admin")
}
