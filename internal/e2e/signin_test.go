//go:build e2e

package e2e

import (
	"testing"

	"interlock/internal/oauth/oauthtest"
)

func TestSignInToARemoteServerFromItsCard(t *testing.T) {
	s := start(t)
	server := oauthtest.Start(t, oauthtest.Options{})
	s.Run("server", "add", "docs", "--url", server.URL)
	p := s.SignIn("admin")
	p.Go("/catalog/mcp?name=docs")
	inspect := func() {
		p.Press("Inspect")
		p.Press("Start it and list its tools")
	}
	inspect()
	p.WaitText("(initialization): Sign-in needed")
	p.Press("Cancel")
	p.WaitFor("#sign-in .tone-warn")
	p.Review("card-sign-in-needed")
	p.Press("Sign in…")
	p.Review("card-sign-in-dialog")
	p.Press("Continue")
	p.Press("Allow this app")
	p.WaitFor("#sign-in .tone-good")
	inspect()
	p.WaitFor(`[data-tool="search"]`)
	p.Review("card-signed-in")
	issued, _ := server.Tokens()
	for _, token := range issued {
		p.Wait(`!document.documentElement.outerHTML.includes(%s)`, token)
	}
	p.Click("#sign-in button")
	p.WaitText("the tokens are revoked")
	p.WaitText("Not signed in")
}
