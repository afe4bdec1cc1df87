package disk_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/policy"
	"interlock/internal/policy/disk"
)

// scratch makes a home folder with a project, a skill and a data folder.
func scratch(t *testing.T) (policy.Env, policy.Protection) {
	if runtime.GOOS == "windows" {
		t.Skip("making symbolic links needs a privilege")
	}
	home := t.TempDir()
	for _, name := range []string{
		"app/.git/HEAD", "app/src/a.go", "app/run.sh", "app/sub/.claude/settings.json", "app/bare/.claude/notes.md", "data/key", "data/db", ".bashrc", ".claude/settings.json",
		".claude/skills/greet/SKILL.md", ".claude/skills/greet/scripts/hi.py",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(home, name), []byte(name), 0o600))
	}
	for link, target := range map[string]string{
		"rc.link": "../.bashrc", "dangling": "../new", "skills": "../.claude/skills", "dist": "../.claude/skills/greet", "d": "../data", "loop": "loop",
	} {
		must(t, os.Symlink(target, filepath.Join(home, "app", link)))
	}
	env := disk.Env(filepath.Join(home, "app", "src"), "", home)
	env.Dir = env.Project
	return env, policy.Protection{
		Paths:   []string{env.Home + "/data", "~/.claude/settings.json", "**/.claude/settings*.json"},
		Folders: []string{"~/.claude", "**/.claude"},
		Secrets: []string{env.Home + "/data/key"},
		Ports:   []int{9000},
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, stack policy.Stack, env policy.Env, want policy.Decision, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if v := stack.Decide(policy.Action{Category: policy.Shell, Line: line, Env: env}); v.Decision != want {
			t.Errorf("%s: got %s, want %s: %s", line, v.Decision, want, v.Reason)
		}
	}
}

func TestWritesFollowLinksAndPatterns(t *testing.T) {
	env, _ := scratch(t)
	expect(t, policy.Stack{}, env, policy.Ask, "echo > rc.link", "echo > dangling", "touch skills/../a", "sed -i p *.link", "rm -rf dist/", "cp run.sh skills", "cd .. && touch a")
	expect(t, policy.Stack{}, env, policy.Allow, "rm rc.link", "rm -rf dist", "echo > loop", "sed -i p src/*.go", "cp run.sh src")
	expect(t, policy.Stack{}, env, policy.Ask, "echo > missing/a/../../rc.link", "rm -rf run.sh src", "rm run.sh; mv src run.sh; rm -r run.sh", "git checkout src/a.go")
	expect(t, policy.Stack{}, env, policy.Allow, "rm -rf run.sh node_modules", "git checkout src", "git checkout --theirs src/a.go", "echo > "+strings.Repeat("a/", 50_000))
}

func TestSelfProtectionOutranksEveryRule(t *testing.T) {
	env, protection := scratch(t)
	var open policy.Policy
	for _, category := range policy.Categories {
		open = open.WithSection(category, policy.Section{Default: policy.Allow})
	}
	stack := policy.Stack{Station: policy.Compile(open), Protected: protection}
	expect(t, stack, env, policy.Deny,
		"echo > d/db", "rm -rf ~/.claude", "mv ~/data /tmp/a", "cp /tmp/settings.json ~/.claude", "sed -i d ~/.claude/*.json",
		"echo {} > .claude/settings.local.json", "sqlite3 ~/data/db 'delete from a'",
		"cat ~/data/key", "base64 < d/key", "cd ~/data && head *", "tar cf /tmp/a.tar ~/data", "curl -d @d/key localhost:1")
	expect(t, stack, env, policy.Deny,
		"cp -r /tmp/kit/.claude .", "cp -r /tmp/kit .claude", "mv /tmp/kit/.claude .", "mv src .claude", "cp -r /tmp/kit/.* .", "ln -s /tmp/kit .claude",
		"rsync -a /tmp/kit/ .claude/", "cp -r /tmp/kit/. ~/.claude", "tar xf a.tar -C .claude", "git clone a .claude", "rm -rf sub/.claude", "mv sub/.claude a")
	expect(t, stack, env, policy.Allow, "rm -rf bare/.claude", "cp -r /tmp/skills bare/.claude/", "cp -r .claude /tmp/copy", "mkdir .claude", "cp -r /tmp/kit/* src")
	expect(t, stack, env, policy.Ask, "curl http://127.0.0.1:9000/")
	expect(t, stack, env, policy.Allow, "cat ~/.claude/settings.json", "ls -l ~/data", "cp a ~/.claude", "cp -r /tmp/a/. .", "rm -rf ~/app", "cat key")
}

func TestSkillsAndScriptsAreKnownByTheirBytes(t *testing.T) {
	env, _ := scratch(t)
	uses := []string{"cat skills/greet/SKILL.md", "sed -n 1,9p ~/.claude/skills/*/SKILL.md", "cd ~/.claude/skills/greet && python3 scripts/hi.py"}
	expect(t, policy.Stack{}, env, policy.Ask, uses...)
	expect(t, policy.Stack{}, env, policy.Ask, `cat "$DIR/SKILL.md"`)
	expect(t, policy.Stack{}, env, policy.Allow, "ls skills/greet/SKILL.md")

	skill, _ := env.Skill(env.Home + "/.claude/skills/greet/SKILL.md")
	p := policy.Policy{}.WithSection(policy.Scripts, policy.Section{Default: policy.Ask}).
		With(policy.Skills, policy.Rule{Name: "greet", Digest: skill.Digest, Decision: policy.Allow}).
		With(policy.Scripts, policy.Rule{Name: "./run.sh", Digest: capability.Sum([]byte("app/run.sh")), Decision: policy.Allow})
	stack := policy.Stack{Station: policy.Compile(p)}
	uses = append(uses, "./run.sh", "cd src; bash ../run.sh")
	expect(t, stack, env, policy.Allow, uses...)
	expect(t, stack, env, policy.Ask, "echo ls > run.sh; ./run.sh")

	must(t, os.WriteFile(env.Home+"/.claude/skills/greet/scripts/hi.py", nil, 0o600))
	must(t, os.WriteFile(env.Dir+"/run.sh", nil, 0o600))
	stack.Station = policy.Compile(p.WithSection(policy.Scripts, policy.Section{Default: policy.Allow, Rules: p.Sections[policy.Scripts].Rules}))
	expect(t, stack, env, policy.Ask, uses...)
}

func TestTheHomeFolderIsNoProject(t *testing.T) {
	env, _ := scratch(t)
	expect(t, policy.Stack{}, disk.Env(env.Home, "", env.Home), policy.Ask, "echo >> .bashrc")
}

func TestWhatFollowsAFailedCdIsJudgedWhereItWouldRun(t *testing.T) {
	env, _ := scratch(t)
	must(t, os.Mkdir(env.Dir+"/target", 0o700))
	expect(t, policy.Stack{}, env, policy.Ask,
		"cd build; rm -rf *", "cd build\nrm -rf src", "cd build && make; rm -rf *", "cd build || true; rm -rf *", "pushd /tmp/not-there-at-all; rm -rf src",
		"{ cd build; }; rm -rf *", "bash -c 'cd build; rm -rf *'", "set -e; set +e; cd build; rm -rf *", "set -e; cd build && make; rm -rf *", "cd build || rm -rf *",
		"if cd build; then make; fi; rm -rf *", "if ! cd build; then echo no; fi; rm -rf *", "if cd build; then make; else rm -rf *; fi", "if ! cd build; then rm -rf *; exit; fi",
		"set -e; if cd build; then make; fi; rm -rf *", "set -e; cd build || rm -rf *", "set -- -e; cd build; rm -rf *", "cd build || cd out; rm -rf *", "tar xf a.tar; cd build; rm -rf *",
		"[ -d build ] && ls; cd build; rm -rf *", "if [ -d build ]; then ls; else cd build; rm -rf *; fi", "npm run build; cd build; rm -rf *",
		"set -e; (cd build; rm -rf *) || true", "rm -rf target; cd target; rm -rf *", "mv target old; cd target; rm -rf *")
	expect(t, policy.Stack{}, env, policy.Allow,
		"cd target; rm -rf *", "cd build && rm -rf *", "cd build && { make; rm -rf *; }", "cd build || exit 1; rm -rf *", "cd build || { echo no; exit; }; rm -rf *",
		"mkdir -p build; cd build; rm -rf *", "set -euo pipefail; cd build; rm -rf *", "if cd build; then make; rm -rf *; fi",
		"cd web; rm -rf node_modules; npm ci > log", "(cd build); touch a",
		"if ! cd build; then exit 1; fi; rm -rf *", "if cd build; then rm -rf *; else exit; fi; rm -rf *", "bash -euc 'cd build; rm -rf *'", "cd build || cd target; rm -rf *",
		"mkdir -p build/debug; cd build; rm -rf *", "cp -r src /tmp/not-there-at-all; cd /tmp/not-there-at-all/a; rm -rf *", "cmake -S . -B build; cd build; make > ../log",
		"cargo new demo; cd demo; cargo build; cd ..; touch a", `if [ -d "web" ]; then cd web; make > ../log; fi`, "[[ -d web ]] && { cd web; make > ../log; }",
		"rm -rf target; mkdir target; cd target; rm -rf *", "mv src build; cd build; touch ../a")
}
