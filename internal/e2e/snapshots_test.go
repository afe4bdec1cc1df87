//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/account"
)

func TestASnapshotIsComparedAndRestored(t *testing.T) {
	s := start(t)
	p := s.SignIn("admin")
	p.Go("/snapshots")
	p.WaitText("No snapshots yet")
	p.Review("snapshots-empty")

	s.Run("project", "add", filepath.Dir(s.Write("code/shop/README", "")))
	s.Run("policy", "apply", "--project", "shop", s.Write("policy.yaml", "deploy: deny\n"))
	s.Run("policy", "apply", s.Write("policy.yaml", "shell: {default: allow, deny: [terraform destroy], ask: [chmod]}\n"))
	p.Press("Take a snapshot")
	p.Type("[name=name]", "<b>Release day\r")
	p.WaitText("By hand")
	s.Run("policy", "apply", s.Write("policy.yaml", "shell: {default: allow, allow: [chmod], deny: [make]}\n"))
	s.Run("project", "remove", "shop")
	s.OpenEndpoint()
	p.WaitText("Before: Removed shop")
	p.Review("snapshots")

	s.AddUser(account.Reviewer)
	reader := s.SignIn(string(account.Reviewer))
	reader.Go("/snapshots/1")
	reader.WaitText("terraform destroy")
	reader.Wait(`!document.querySelector("main [hx-post]")`)

	p.Go("/snapshots/1")
	p.WaitText("<b>Release day")
	p.WaitText("Policy of shop")
	p.Review("snapshot")
	p.Press("Restore")
	p.WaitText("Before: Restored snapshot 1")
	if got := s.Run("check", "--json", "--", "terraform destroy"); !strings.Contains(got, `"decision":"deny"`) {
		t.Errorf("after the restore: %s", got)
	}
	reader.WaitText("Nothing to restore")
}
