package environment_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/environment"
	"interlock/internal/journal"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
	"interlock/internal/vault"
)

func TestAnExecutionGetsOnlyWhatNamesIt(t *testing.T) {
	w := newWorld(t)
	shop, blog := w.project("shop"), w.project("blog")
	w.set("", "ALL", environment.Variable, "station", tasks("", "", ""))
	w.set("shop", "ALL", environment.Variable, "shop", tasks("", "", ""))
	w.set("", "CODEX", environment.Secret, planted, tasks("blog", capability.Codex, environment.EveryHost))
	refused(t, w.try("", "ELSEWHERE", environment.Variable, "x", tasks("", "", "laptop")), "laptop")
	w.set("", "NOBODY", environment.Variable, "x")
	w = w.restart()
	w.wantExecution(shop, capability.Codex, "ALL=shop")
	w.wantExecution(blog, capability.Claude, "ALL=station")
	w.wantExecution(blog, capability.Codex, "ALL=station CODEX="+planted)

	refused(t, w.Environment.Grant(t.Context(), Admin, environment.Ref{Project: "shop", Name: "ALL"}, tasks("blog", "", "")), "belongs to shop")
	refused(t, w.Environment.Revoke(t.Context(), Admin, environment.Ref{Name: "CODEX"}, tasks("shop", "", "")), "no such grant")
	Must(t, w.Environment.Revoke(t.Context(), Admin, environment.Ref{Name: "CODEX"}, tasks("", "", "")))
	Must(t, w.Environment.Remove(t.Context(), Admin, environment.Ref{Project: "shop", Name: "ALL"}))
	w.wantExecution(blog, capability.Codex, "ALL=station")
	w.wantExecution(shop, capability.Codex, "ALL=station")
	w.wantStoredNowhere()
}

func TestAUseOnlySecretReachesOnlyTheBroker(t *testing.T) {
	w := newWorld(t)
	shop, ref := w.project("shop"), environment.Ref{Name: "KEY"}
	w.set("", "KEY", environment.Secret, planted, tasks("", "", ""))
	refused(t, w.Environment.Guard(t.Context(), Admin, ref, environment.UseOnly), "Take it from them")
	Must(t, w.Environment.Revoke(t.Context(), Admin, ref, tasks("", "", "")))
	Must(t, w.Environment.Guard(t.Context(), Admin, ref, environment.UseOnly))
	refused(t, w.Environment.Grant(t.Context(), Admin, ref, tasks("", "", "")), "use-only")
	for _, kind := range environment.Kinds {
		refused(t, w.Environment.Guard(t.Context(), Admin, ref, kind), "Enter the new value")
	}
	w.set("shop", "KEY", environment.UseOnly, "the shop's own")
	for project, want := range map[string]string{"": planted, "other": planted, shop: "the shop's own"} {
		if got, err := w.Environment.Credential(project, "KEY"); got != want {
			t.Errorf("the credential of %q is %q, %v", project, got, err)
		}
	}
	has(t, fmt.Sprint(w.list()), "use-only", "!"+planted)
}

func TestRefusedValues(t *testing.T) {
	w := newWorld(t)
	w.set("", "REGION", environment.Variable, "north")
	for _, name := range []string{"PATH", "Path", "LD_PRELOAD", "DYLD_INSERT_LIBRARIES", "NODE_OPTIONS", "npm_config_script_shell", "BASH_ENV", "PYTHONPATH", "GIT_SSH_COMMAND", "CODEX_HOME", "INTERLOCK_TOKEN"} {
		refused(t, w.try("", name, environment.Variable, "x"), "can change what a process runs")
	}
	for _, name := range []string{"NODE_ENV", "LD_SDK_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "PYTHONUNBUFFERED", "GITHUB_PATH"} {
		Must(t, w.try("", name, environment.Variable, "x"))
	}
	for _, name := range []string{"1A", "A B", "A=B", "ghp_" + strings.Repeat("a1", 18)} {
		err := w.try("", name, environment.Variable, "x")
		refused(t, err, "letters, digits and underscores")
		has(t, fmt.Sprint(err), "!"+name)
	}
	refused(t, w.try("", "REGION", "", "a/[secret]"), "Enter the whole value")
	refused(t, w.try("", "region", environment.Variable, "x"), "has REGION already")
	refused(t, w.try("", "A", environment.Secret, " "), "Give the secret's value")
	refused(t, w.try("", "A", environment.UseOnly, "1234"), "at least 6")
	refused(t, w.try("", "A", environment.Secret, "12345\n"), "at least 6")
	refused(t, w.Environment.Guard(t.Context(), Admin, environment.Ref{Name: "REGION"}, environment.Secret), "at least 6")
	refused(t, w.try("", "A", environment.Secret, "a\x00b"), "null character")
	refused(t, w.try("", "A", environment.Secret, strings.Repeat("a", environment.MaxValue+1)), "32 KiB")
	refused(t, w.try("", "A", "hidden", "x"), "kind must be")
	refused(t, w.try("nowhere", "A", environment.Secret, planted), "no project")
	refused(t, w.try("", "A", environment.Secret, planted, server("absent")), "No server")
	refused(t, w.Environment.Set(t.Context(), Manager, environment.Setting{Ref: environment.Ref{Name: "A"}, Value: planted}), "may not")
	seen, err := w.Environment.List(Reviewer)
	Must(t, err)
	has(t, fmt.Sprint(seen), "REGION", "!north", "!{ A}")
}

func TestALostKeyKeepsTheDataAndTheRest(t *testing.T) {
	w := newWorld(t)
	shop, blog := w.project("shop"), w.project("blog")
	w.set("", "REGION", environment.Variable, "north", tasks("", "", ""))
	w.set("", "TOKEN", environment.Secret, planted, tasks("shop", "", ""))
	key, aside := filepath.Join(w.Data, vault.SecretKeyFile), filepath.Join(t.TempDir(), "key")
	Must(t, os.Rename(key, aside))
	w = w.restart()

	w.wantExecution(blog, capability.Claude, "REGION=north")
	_, err := w.Environment.ForExecution(shop, capability.Claude)
	refused(t, err, "TOKEN cannot be decrypted")
	refused(t, w.try("", "OTHER", environment.Secret, "another one"), "secrets.key, which leads to the secrets' key, is missing")
	refused(t, w.Environment.Unlock(Admin), "encrypted secrets are kept")
	has(t, w.Vault.Redact("echo "+planted), "echo [secret]")
	w.set("", "REGION", "", "south")

	Must(t, os.Rename(aside, key))
	Must(t, w.Environment.Unlock(Admin))
	w.wantExecution(shop, capability.Claude, "REGION=south TOKEN="+planted)
	refused(t, w.Environment.NewKey(t.Context(), Admin), "not lost")

	Must(t, os.Remove(key))
	w = w.restart()
	Must(t, w.Environment.NewKey(t.Context(), Admin))
	if token := w.list()[1]; !token.Unreadable {
		t.Errorf("under a new key it is %+v", token)
	}
	w.set("", "TOKEN", "", "entered again")
	w.restart().wantExecution(shop, capability.Claude, "REGION=south TOKEN=entered again")
}

func TestAHookMasksSecretsWithoutTheirKey(t *testing.T) {
	w := newWorld(t)
	w.set("", "DATABASE_URL", environment.Secret, "postgres://postgres:"+planted+"@db/app")
	Must(t, os.Remove(filepath.Join(w.Data, vault.KeyFile))) // the marks are made again under the next one
	w = w.restart()
	Must(t, w.Environment.Unlock(Admin))
	Must(t, w.Close())
	Must(t, os.WriteFile(filepath.Join(w.Data, vault.SecretKeyFile), []byte("00 keyring out-of-reach\n"), 0o600))
	hook, err := station.OpenExisting(t.Context(), w.Config)
	Must(t, err)
	entry, err := hook.Journal.Append(t.Context(), journal.Event{Area: journal.AreaAgent, Kind: journal.KindCall, Preview: "echo postgres " + planted})
	Must(t, err)
	Must(t, hook.Close())
	has(t, entry.Preview, "echo postgres [secret]")
	w.wantStoredNowhere()
}

func TestAJoinedHostKeepsOnlyWhatIsGrantedToIt(t *testing.T) {
	w, host := newWorld(t).withAnyHost(), newWorld(t)
	shop := w.project("shop")
	w.set("", "HERE", environment.Secret, "only at the station", tasks("", "", ""))
	w.set("", "OTHER", environment.Secret, "only on the desktop", tasks("", "", "desktop"))
	w.set("", "BROKERED", environment.UseOnly, "only for the broker")
	w.set("", "REGION", environment.Variable, "north", tasks("", "", environment.EveryHost))
	w.set("shop", "TOKEN", environment.Secret, planted, tasks("", capability.Claude, "laptop"), tasks("", capability.Codex, ""))
	host.set("", "REGION", environment.Variable, "its own", tasks("", "", ""))
	has(t, fmt.Sprint(w.Environment.GrantedTo("laptop")), planted, "!only")

	changes := 0
	host.Environment.Subscribe(func() { changes++ })
	keep := func() { Must(t, host.Environment.Keep(t.Context(), w.Environment.GrantedTo("laptop"))) }
	keep()
	if keep(); changes != 1 {
		t.Errorf("the same parcel twice made %d changes", changes)
	}
	host = host.restart()
	host.wantExecution(shop, capability.Claude, "REGION=north TOKEN="+planted)
	host.wantExecution(shop, capability.Codex, "REGION=north")
	host.wantStoredNowhere()

	w.wantExecution(shop, capability.Claude, "HERE=only at the station REGION=north")
	Must(t, os.Remove(filepath.Join(w.Data, vault.SecretKeyFile)))
	w = w.restart()
	keep()
	host.wantExecution(shop, capability.Claude, "REGION=north TOKEN="+planted)
	Must(t, host.Environment.Keep(t.Context(), environment.Parcel{}))
	host.wantExecution(shop, capability.Claude, "REGION=its own")
}

func TestAnAgentsRequestDoesNothingUntilAccepted(t *testing.T) {
	w := newWorld(t)
	shop := w.project("shop")
	w.project("blog")
	w.set("blog", "BLOG_ONLY", environment.Variable, "x")
	w.set("", "TOKEN", environment.Secret, planted)
	agent, env := account.Actor{Name: "claude", Role: account.Agent, Project: shop}, w.Environment
	waiting := func() []environment.Request {
		requests, err := w.Environment.Requests(Admin)
		Must(t, err)
		return requests
	}
	refused(t, env.Propose(t.Context(), agent, "NODE_OPTIONS", "--require ./x.js", "speed"), "can change what a process runs")
	refused(t, env.Propose(t.Context(), agent, "API_KEY", "hunter2", "tests"), "looks like a secret")
	refused(t, env.Set(t.Context(), agent, environment.Setting{Ref: environment.Ref{Project: shop, Name: "A"}, Value: planted}), "may not")
	Must(t, env.Propose(t.Context(), agent, "REGION", "north", "tests"))
	shown := waiting()[0]
	Must(t, env.Propose(t.Context(), agent, "REGION", "south", "tests"))
	Must(t, env.AskFor(t.Context(), agent, "TOKEN", "deploys"))
	Must(t, env.AskFor(t.Context(), agent, "ROOT_KEY", "curiosity"))
	refused(t, env.Accept(t.Context(), Admin, shown.ID, ""), "replaced meanwhile")
	w = w.restart()
	env = w.Environment
	w.wantExecution(shop, capability.Claude, "")

	requests := waiting()
	refused(t, env.Accept(t.Context(), agent, requests[0].ID, ""), "may not")
	refused(t, env.Accept(t.Context(), Admin, requests[2].ID, ""), "Give the secret's value")
	Must(t, env.Accept(t.Context(), Admin, requests[0].ID, "", tasks(shop, "", "")))
	Must(t, env.Accept(t.Context(), Admin, requests[1].ID, "", tasks(shop, "", "")))
	Must(t, env.Decline(t.Context(), Admin, requests[2].ID))
	w.wantExecution(shop, capability.Claude, "REGION=south TOKEN="+planted)
	briefs, err := env.Briefs(agent)
	if got, want := fmt.Sprint(briefs), "[{REGION variable true [] accepted} {ROOT_KEY secret false [] declined} {TOKEN secret true [] accepted}]"; got != want {
		t.Errorf("the agent sees %s, %v", got, err)
	}

	for i := 0; err == nil && i < 100; i++ {
		err = env.AskFor(t.Context(), agent, fmt.Sprint("KEY_", i), "a loop")
	}
	refused(t, err, "50 requests are waiting")
}

func TestImport(t *testing.T) {
	w := newWorld(t)
	shop := w.project("shop")
	w.set("shop", "PORT", environment.Variable, "80")
	w.set("shop", "MODE", environment.Secret, "not for reading")
	in := environment.Import{Project: "shop", DryRun: true, Grants: []environment.Grant{tasks("", "", "")}, Kinds: map[string]environment.Kind{"STRIPE": environment.UseOnly}, File: []byte(`
REGION=eu-west-1
REGION=https://s3.us-east-1.example.com/v2
DB_PASSWORD=` + planted + `
DSN=db/${DB_PASSWORD}
MAPS=Zx81kQp0
STRIPE=for the broker
API_KEY=
NODE_OPTIONS=--inspect
app.name=shop
PORT=3000
MODE=faster
PIN=x7k2q
`)}
	wantReport := func(want string) {
		t.Helper()
		report, err := w.Environment.Import(t.Context(), Admin, in)
		Must(t, err)
		var got []string
		for _, row := range report {
			if row.Effect != environment.Skipped {
				got = append(got, fmt.Sprint(row.Name, " ", row.Kind, " ", row.Effect))
			}
		}
		if has(t, fmt.Sprint(report), "!"+planted, "Line 3 sets it again", "secret with no value", "can change what"); strings.Join(got, ", ") != want {
			t.Errorf("the report is %q", got)
		}
	}
	const short = ", PIN variable added"
	const fresh = "REGION variable added, DB_PASSWORD secret added, DSN secret added, MAPS secret added, STRIPE use-only added"
	wantReport(fresh + short)
	w.wantExecution(shop, capability.Claude, "")
	in.DryRun = false
	wantReport(fresh + short)
	in.Replace = true
	wantReport(strings.ReplaceAll(fresh, "added", "unchanged") + ", PORT variable replaced, MODE secret replaced, PIN variable unchanged")
	w.wantExecution(shop, capability.Claude, "DB_PASSWORD="+planted+" DSN=db/"+planted+" MAPS=Zx81kQp0 MODE=faster PIN=x7k2q PORT=3000 REGION=https://s3.us-east-1.example.com/v2")
	w.wantStoredNowhere()
}
