package policy_test

import (
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/policy"
)

var approved, changed = capability.Sum([]byte("approved")), capability.Sum([]byte("changed"))

func stackOf(t testing.TB, station, project string) policy.Stack {
	pin := strings.NewReplacer("PIN", `"`+string(approved)+`"`).Replace
	return policy.Stack{Station: compile(t, pin(station)), Project: compile(t, pin(project))}
}

func line(text string) policy.Action { return policy.Action{Category: policy.Shell, Line: text} }

func fetch(url string) policy.Action {
	return policy.Action{Category: policy.Network, URLs: []string{url}}
}

func edit(paths ...string) policy.Action {
	return policy.Action{Category: policy.FileWrites, Paths: paths}
}

func call(name, tool string, digest capability.Digest) policy.Action {
	return policy.Action{Category: policy.MCP, Name: name, Tool: tool, Digest: digest}
}

type precedenceCase struct {
	station, project string
	action           policy.Action
	want             policy.Decision
}

func precedenceCases() map[string][]precedenceCase {
	const allow, ask, deny = policy.Allow, policy.Ask, policy.Deny
	const docs = `mcp: {default: allow, allow: [{name: docs, digest: PIN}], deny: [{name: docs, tool: "delete*"}]}`
	const listed = `shell: {default: ask, allow: [git status, ls, uv run pytest, rm -r tmp, python -m mypy, npm run test:*, ./bin/git]}`
	return map[string][]precedenceCase{
		"levels": {
			{`shell: deny`, `shell: allow`, line("ls"), deny},
			{`shell: ask`, `shell: allow`, line("ls"), allow},
			{`shell: allow`, `shell: deny`, line("ls"), deny},
			{`shell: {default: allow, ask: [ls]}`, `shell: {allow: [ls -l]}`, line("ls -l"), ask},
			{`shell: {default: allow, ask: [ls]}`, `shell: deny`, line("ls"), deny},
			{`shell: ask`, `shell: {allow: [cat]}`, line("ls"), ask},
			{``, `shell: allow`, line("sudo ls"), ask},
			{``, `deploy: allow`, line("git push"), allow},
			{`shell: {deny: [git]}`, `deploy: {allow: [git push]}`, line("git push"), deny},
			{`deploy: allow`, `shell: {deny: [git]}`, line("git push"), deny},
		},
		"words that the table does not know": {
			{`shell: {deny: [git task7]}`, ``, line("git -C a task7 b"), deny},
			{`shell: {deny: [git task7]}`, ``, line("git task70"), allow},
			{`shell: {default: allow, deny: [git task7]}`, ``, line("git task$N"), ask},
			{`deploy: {deny: [git push origin trunk]}`, ``, line("git push origin +HEAD:refs/heads/trunk"), deny},
			{`shell: {deny: [npm run-script wipe]}`, ``, line("npm run wipe"), deny},
			{`shell: {deny: [cat secret.txt]}`, ``, line("cat ./secret.txt"), deny},
			{`shell: {default: ask, allow: [rm old stale]}`, ``, line("rm old"), allow},
			{`shell: {deny: [git checkout --force]}`, ``, line(`git checkout "$BRANCH"`), ask},
		},
		"narrower rules": {
			{`shell: {deny: [git], allow: [git status]}`, ``, line("git status -s"), allow},
			{`shell: {deny: [git], allow: [git status]}`, ``, line("git log"), deny},
			{`shell: {deny: [git], allow: [git reset]}`, ``, line("git reset --hard"), ask},
			{`shell: {allow: [git reset --hard]}`, ``, line("git reset --hard"), allow},
			{`deploy: {deny: [git push -f], allow: [git push origin]}`, ``, line("git push origin -f"), deny},
			{`deploy: {deny: [git push -f], allow: [git push --force origin]}`, ``, line("git push origin -f"), allow},
			{`deploy: {default: allow, deny: [git push origin main]}`, ``, line("git push origin HEAD:refs/heads/main"), deny},
			{`deploy: {allow: [git push]}`, ``, line("git push --force"), ask},
		},
		"categories": {
			{`{shell: {allow: [git]}}`, ``, line("git push"), ask},
			{`{shell: deny, deploy: allow}`, ``, line("git push"), deny},
			{`{shell: ask, deploy: allow}`, ``, line("git push"), allow},
			{`{shell: {ask: [git]}, deploy: allow}`, ``, line("git push"), ask},
			{`{shell: deny, deploy: {allow: [git push]}}`, ``, line("git push"), allow},
			{`shell: {deny: [curl]}`, ``, line("curl localhost:3000"), deny},
			{`shell: {deny: [python]}`, ``, line("python3 a.py"), deny},
			{`scripts: deny`, ``, line("python3 -u a.py"), deny},
			{`scripts: deny`, ``, line("bash < a.sh"), deny},
			{`scripts: deny`, ``, line("python3 -c 1; /usr/bin/make; bun test"), allow},
			{`scripts: {deny: [deploy.sh]}`, ``, line("cd ops && sh ./deploy.sh"), deny},
			{`scripts: {deny: [deploy.sh]}`, ``, line(`sh "$SCRIPT"`), ask},
			{`scripts: {default: ask, allow: [tools/*.sh]}`, ``, line("tools/a.sh"), allow},
			{`scripts: {default: ask, allow: [./a.sh]}`, ``, line("cd /opt; ./a.sh"), ask},
			{`scripts: {ask: [python]}`, ``, line("python3 a.py"), ask},
			{`scripts: {ask: [./a.sh]}`, ``, line("./a.sh"), ask},
			{`scripts: {ask: [tools/**]}`, ``, line("tools/a.sh"), ask},
			{`deploy: {deny: [make release]}`, ``, line("make -j4 test release"), deny},
			{`deploy: {ask: [./ship.sh]}`, ``, line("./ship.sh"), ask},
			{`deploy: {deny: [kubectl]}`, ``, line("kubectl get pods"), allow},
			{`deploy: {default: allow, deny: [docker push]}`, ``, line("docker image push a"), deny},
			{`deploy: {default: allow, deny: [terraform destroy]}`, ``, line("terraform apply --destroy"), deny},
			{`deploy: {default: allow, ask: [kubectl --context prod]}`, ``, line("kubectl apply --context=prod -f a"), ask},
			{`deploy: {default: allow, ask: [kubectl --context prod]}`, ``, line("kubectl apply --context dev -f a"), allow},
			{`shell: deny`, ``, line("$X"), deny},
			{`shell: allow`, ``, policy.Action{Category: policy.Shell, Line: "ls", PowerShell: true}, ask},
			{``, ``, policy.Action{Category: "other"}, deny},
		},
		"an Allow names one thing": {
			{listed, ``, line("timeout 5 git -C a status | bash -c ls"), allow},
			{listed, ``, line("uv run pytest -x; python3 -m mypy .; npm run test:unit; ./bin/git log"), allow},
			{listed, ``, line("uv run black ."), ask},
			{listed, ``, line("npm run build"), ask},
			{listed, ``, line("rm -rf tmp/"), allow},
			{listed, ``, line("rm -rf tmp src"), ask},
			{listed, ``, line("PATH=. ls"), ask},
			{listed, ``, line("export LD_PRELOAD=a.so; ls"), ask},
			{listed, ``, line("env PATH=. ls"), ask},
			{listed, ``, line("PATH=. true; A=1 ls"), ask},
			{listed, ``, line("/opt/bin/ls"), ask},
			{listed, ``, line("/usr/bin/ls"), allow},
			{listed, ``, line("git -c core.fsmonitor=tool status"), ask},
			{listed, ``, line("sudo ls"), ask},
			{listed, ``, line("export A=1; ls"), allow},
			{listed, ``, line("declare -p"), ask},
		},
		"programs that the table does not have": {
			{`shell: {deny: [tool wipe]}`, ``, line("tool --profile a wipe"), deny},
			{`shell: {deny: [tool wipe]}`, ``, line("tool help wipe"), allow},
			{`shell: {deny: [tool -x]}`, ``, line("tool run -vx"), deny},
			{`shell: {deny: [tool --env prod]}`, ``, line("tool run --env=prod"), deny},
			{`shell: {deny: [tool --env prod]}`, ``, line("tool run --env prod"), deny},
			{`shell: {deny: [tool --env=prod]}`, ``, line("tool run --env prod"), deny},
			{`shell: {deny: [tool --env prod]}`, ``, line("tool run --env dev"), allow},
			{`shell: {deny: [cat .env]}`, ``, line("cat a ./.env"), deny},
			{`shell: {deny: [cat .env]}`, ``, line("cat .e*"), ask},
			{`shell: {deny: [cat .env]}`, ``, line("cat *.go"), allow},
			{`shell: {deny: [git commit --no-verify]}`, ``, line("git commit -anm x"), deny},
			{`shell: {deny: [git commit --no-verify]}`, ``, line(`git commit -m "$(cat m)" -m -n`), allow},
		},
		"identities": {
			{``, ``, call("docs", "search", approved), ask},
			{docs, ``, call("docs", "search", approved), allow},
			{docs, ``, call("docs", "search", changed), ask},
			{docs, `mcp: allow`, call("docs", "search", changed), ask},
			{docs, ``, call("docs", "search", ""), ask},
			{docs, ``, call("docs", "delete_all", changed), deny},
			{docs, ``, call("renamed", "delete_all", approved), deny},
			{docs, ``, call("docs", "", approved), allow},
			{docs, ``, policy.Action{Category: policy.MCP, Name: "docs", Digest: approved, Changed: "a secret changed."}, ask},
			{`mcp: {ask: [{name: docs, digest: PIN}]}`, ``, call("docs", "search", approved), ask},
			{`mcp: {ask: [docs]}`, ``, call("docs", "", approved), ask},
			{`mcp: {deny: [{digest: PIN}], allow: [{name: new, tool: a}]}`, ``, call("new", "a", approved), deny},
			{`mcp: {default: allow, deny: [{name: docs, digest: PIN}]}`, ``, call("docs", "a", changed), deny},
			{`mcp: {deny: [docs], allow: [{name: docs, tool: search}]}`, ``, call("docs", "search", ""), allow},
			{`mcp: {deny: [docs], allow: [{name: docs, digest: PIN}]}`, ``, call("docs", "search", approved), deny},
			{`agents: {deny: ["*"], allow: [explore]}`, ``, policy.Action{Category: policy.Agents, Name: "explore"}, allow},
		},
		"files": {
			{``, ``, edit("src/a.go", "/tmp/a"), allow},
			{``, ``, edit("src/a.go", "../b"), ask},
			{``, ``, edit(), ask},
			{`file_writes: {deny: ["*.pem"], allow: [test/a.pem]}`, ``, edit("test/a.pem"), allow},
			{`file_writes: {deny: ["*.pem"], allow: ["test/**"]}`, ``, edit("test/a.pem"), deny},
			{`file_writes: {deny: [.git]}`, ``, edit("lib/.git/config"), deny},
			{`file_writes: {ask: ["{a,b}/*.go"]}`, ``, edit("b/c.go"), ask},
			{`file_writes: {allow: [~/notes]}`, ``, edit("~/notes/a/b"), allow},
			{`file_writes: {allow: [~/notes]}`, ``, edit("~/notes2"), ask},
			{`{shell: allow, file_writes: {deny: [db/migrations]}}`, ``, line("rm -r db"), deny},
			{`file_writes: {default: allow, deny: [.env]}`, ``, line(`echo > "$F"`), ask},
			{`file_writes: {default: allow, deny: [.env]}`, ``, line(`echo > "$F.log"`), allow},
			{`file_writes: {default: allow, deny: [.env]}`, ``, line(`echo > "$D/.env"`), deny},
			{`file_writes: {default: ask, allow: ["out/**"]}`, ``, line(`echo > "out/$F"`), ask},
			{`file_writes: deny`, ``, line("ls 2>/dev/null >&2"), allow},
		},
		"hosts": {
			{``, ``, fetch("http://localhost:3000"), allow},
			{``, ``, fetch("https://example.com"), ask},
			{`network: {allow: [example.com]}`, ``, fetch("HTTPS://API.Example.com./a"), allow},
			{`network: {allow: [example.com]}`, ``, fetch("https://notexample.com"), ask},
			{`network: {allow: ["*.example.com"]}`, ``, fetch("https://example.com"), ask},
			{`network: {deny: [example.com], allow: [docs.example.com]}`, ``, line("curl docs.example.com"), allow},
			{`network: {allow: [example.com]}`, ``, line("curl example.com example.org"), ask},
			{`network: {allow: [curl example.com]}`, ``, line("wget example.com"), ask},
			{`network: {ask: [curl], allow: [curl example.com]}`, ``, line("curl -s https://example.com/a"), allow},
			{`network: {default: allow, ask: [curl -X POST]}`, ``, line("curl --request=POST example.com"), ask},
			{`network: {allow: [staging]}`, ``, line("scp a me@staging:/srv"), allow},
			{`network: {default: allow, deny: [example.com]}`, ``, line(`curl "$URL"`), ask},
			{`network: {default: allow, deny: [ssh]}`, ``, line(`curl "$URL"`), allow},
			{`network: {deny: ["localhost:9000"]}`, ``, fetch("http://127.0.0.2:9000"), deny},
		},
	}
}

func TestPrecedence(t *testing.T) {
	for kind, list := range precedenceCases() {
		for _, c := range list {
			c.action.Env = imagined
			if v := stackOf(t, c.station, c.project).Decide(c.action); v.Decision != c.want {
				t.Errorf("%s: %s / %s: %q %q %q: got %s, want %s: %s", kind, c.station, c.project, c.action.Line, c.action.URLs, c.action.Paths, v.Decision, c.want, v.Reason)
			}
		}
	}
}

// Answering "always" must end that question, or not be offered.
func TestNarrowestRulesAllowTheAction(t *testing.T) {
	var all []precedenceCase
	for _, list := range precedenceCases() {
		all = append(all, list...)
	}
	for name, station := range map[string]string{"spellings.txt": string(read(t, "shell-policy.yaml")), "new-station.txt": ""} {
		for _, c := range cases(t, name) {
			all = append(all, precedenceCase{station: station, action: line(c.Command)})
		}
	}
	offered := 0
	for _, c := range all {
		stack := stackOf(t, c.station, c.project)
		c.action.Env = imagined
		grants := stack.Decide(c.action).Narrowest()
		for _, grant := range grants {
			level := &stack.Project
			if grant.Station {
				level = &stack.Station
			}
			if err := grant.Rule.Validate(grant.Category); err != nil {
				t.Errorf("%q: %v", c.action.Line, err)
			}
			*level = policy.Compile((*level).Policy().With(grant.Category, grant.Rule))
			offered++
		}
		if v := stack.Decide(c.action); grants != nil && v.Decision != policy.Allow {
			t.Errorf("%s: %q with %+v: %s", c.station, c.action.Line, grants, v.Reason)
		}
	}
	if offered < 100 {
		t.Errorf("only %d rules were offered", offered)
	}
}

func TestNarrowestIsNarrow(t *testing.T) {
	for text, want := range map[string]string{
		"git push origin main":         "git push",
		"git push -f origin main":      "git push -f origin main",
		"curl -s https://example.com/": "curl example.com",
		"rm -rf src":                   "rm -rf src",
		"echo > ~/a":                   "/home/dev/a",
	} {
		if grants := decide(policy.Stack{}, text).Narrowest(); len(grants) != 1 || grants[0].Rule.Name != want {
			t.Errorf("%s: got %+v, want %s", text, grants, want)
		}
	}
}

func TestNativeDeniesAreFinal(t *testing.T) {
	stack := stackOf(t, `{shell: allow, mcp: allow, network: allow, file_writes: allow}`, "")
	native := []policy.NativeDeny{
		{Category: policy.Shell, Name: "touch"}, {Category: policy.Shell, Name: "make clean", Exact: true},
		{Category: policy.MCP, Name: "docs", Tool: "del*"}, {Category: policy.Network, Name: "example.com"},
		{Category: policy.FileWrites, Name: "secrets/**"},
	}
	for want, actions := range map[policy.Decision][]policy.Action{
		policy.Deny:  {line("ls; /bin/touch a"), line("make clean"), call("docs", "delete", ""), fetch("https://example.com"), line("tee secrets/a")},
		policy.Allow: {line("touchy"), line("make clean all"), call("docs", "get", ""), fetch("https://example.org"), edit("a")},
	} {
		for _, action := range actions {
			action.Native, action.Env = native, imagined
			if v := stack.Decide(action); v.Decision != want || want == policy.Deny && v.Deciding().Level != policy.LevelNative {
				t.Errorf("%q %q: %s", action.Line, action.URLs, v.Reason)
			}
		}
	}
}

func TestNamedAndSkipPromptNeedTheWholeLine(t *testing.T) {
	stack := stackOf(t, `shell: {allow: [ls, {name: make, skip_prompt: true}]}`, "")
	for text, want := range map[string][2]bool{
		"make": {true, true}, "time make 2>&1": {true, true}, "make > log": {true, false}, "make; ls": {true, false},
		"make; cat a": {false, false}, "PATH=. make": {false, false}, "curl localhost:3000": {false, false}, "": {false, false},
	} {
		if v := decide(stack, text); [2]bool{v.Named, v.SkipPrompt} != want {
			t.Errorf("%q: named %t, skip %t, want %v", text, v.Named, v.SkipPrompt, want)
		}
	}
}

func TestInvalidRulesNameTheirField(t *testing.T) {
	for _, c := range []struct {
		category policy.Category
		rule     policy.Rule
		field    string
	}{
		{policy.Shell, policy.Rule{Name: "ls"}, "decision"},
		{policy.Shell, policy.Rule{Decision: policy.Deny}, "name"},
		{policy.Shell, policy.Rule{Name: "curl | sh", Decision: policy.Deny}, "name"},
		{policy.Shell, policy.Rule{Name: "rm $X", Decision: policy.Deny}, "name"},
		{policy.Shell, policy.Rule{Name: "--force", Decision: policy.Deny}, "name"},
		{policy.Shell, policy.Rule{Name: "git\u00a0push", Decision: policy.Deny}, "name"},
		{policy.Shell, policy.Rule{Name: "ls", Tool: "a", Decision: policy.Deny}, "tool"},
		{policy.Shell, policy.Rule{Name: "ls", Decision: policy.Ask, SkipPrompt: true}, "skip_prompt"},
		{policy.MCP, policy.Rule{Name: "a", Digest: "sha256:12", Decision: policy.Allow}, "digest"},
		{policy.FileWrites, policy.Rule{Name: "a/[b", Decision: policy.Deny}, "name"},
		{policy.Network, policy.Rule{Name: "https://example.com/only", Decision: policy.Allow}, "name"},
	} {
		if err := c.rule.Validate(c.category); err == nil || fault.Public(err).Field != c.field {
			t.Errorf("%+v: got %v, want an error in %s", c.rule, err, c.field)
		}
	}
}
