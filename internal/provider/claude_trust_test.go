package provider

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"interlock/internal/capability"
)

func putter(t *testing.T, m Machine) func(name, content string) {
	return func(name, content string) {
		if path := m.home(name); os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
}

func TestAProjectsSkillWithHooksNeedsTrust(t *testing.T) {
	const own, hooked = "shop/.claude/skills/x/SKILL.md", "---\nhooks: {Stop: []}\n---\n"
	for _, c := range []struct {
		file, content string
		needs         bool
	}{
		{own, "---\ndescription: About React's hooks\n---\nhooks: none\n", false},
		{own, "---\ndescription: Use when: asked\n---\nhooks\n", false},
		{own, "Only words, about hooks", false},
		{".claude/skills/x/SKILL.md", hooked, false},
		{own, hooked, true},
		{own, "\ufeff---\r\n\"\\u0068ooks\": {}\r\n---\r\n", true},
		{own, "---\na: &a {hooks: {}}\n<<: *a\n---\n", true},
		{own, "---\ndescription: Use when: asked\nhooks: {}\n---\n", true},
		{own, "---\nhooks: {}---\n", true},
		{"shop/.claude/commands/x.md", hooked, true},
		{"shop/below/.claude/skills/x/SKILL.md", hooked, true},
	} {
		m := MachineAt(realPath(t.TempDir()))
		put := putter(t, m)
		put("shop/.git/HEAD", "")
		put(c.file, c.content)
		if why := NewScanner(m).In(capability.Claude, m.home("shop")).SkillNeedsTrust("x"); (why != "") != c.needs {
			t.Errorf("%s with %q: %q", c.file, c.content, why)
		}
	}
}

func TestClaudesTrustInAFolder(t *testing.T) {
	const hooks, repository = `{"hooks": {}}`, "code/shop/.git/HEAD"
	for name, c := range map[string]struct {
		files   map[string]string
		trusted string
		want    string // "given", or a part of what needs trust
	}{
		"no settings":               {nil, "", ""},
		"harmless settings":         {map[string]string{"code/shop/.claude/settings.json": "\ufeff" + `{"model": "m", "permissions": {"deny": ["Bash"]}}`}, "", ""},
		"a helper":                  {map[string]string{"code/shop/.claude/settings.local.json": "{\r\n\"apiKeyHelper\": \"x\"}"}, "", "`apiKeyHelper` on line 2"},
		"an escaped name":           {map[string]string{"code/shop/.claude/settings.json": `{"\u0068ooks": {}}`}, "", "`hooks`"},
		"a mode":                    {map[string]string{"code/shop/.claude/settings.json": `{"permissions": {"defaultMode": "auto"}}`}, "", "permissions.defaultMode"},
		"servers that agree for us": {map[string]string{"code/shop/.claude/settings.json": `{"enableAllProjectMcpServers": true}`}, "", "enableAll"},
		"grants in a local file":    {map[string]string{"code/shop/.claude/settings.local.json": `{"permissions": {"allow": ["Read(//**)"]}}`}, "", "permissions.allow"},
		"grants that it ignores":    {map[string]string{"code/shop/.claude/settings.json": `{"permissions": {"allow": ["Read(//**)"]}}`}, "", ""},
		"a broken file":             {map[string]string{"code/shop/.claude/settings.json": `{"hooks"`}, "", "cannot read"},
		"the repository's root":     {map[string]string{"code/.git/HEAD": "", "code/.claude/settings.local.json": hooks}, "", "`hooks`"},
		"the user's own":            {map[string]string{".git/HEAD": "", ".claude/settings.json": hooks}, "", ""},
		"trusted":                   {map[string]string{repository: "", "code/shop/.claude/settings.json": hooks}, "code/shop", "given"},
		"in a trusted folder":       {map[string]string{"code/shop/.claude/settings.json": hooks}, "code", "given"},
		"a clone in one":            {map[string]string{repository: "", "code/shop/.claude/settings.json": hooks}, "code", "`hooks`"},
		"a worktree": {map[string]string{
			"code/shop/.git": "gitdir: ../main/.git/worktrees/shop\n", "code/main/.git/worktrees/shop/gitdir": "../../../../shop/.git\n",
		}, "code/main", "given"},
		"a bare repository's worktree": {map[string]string{
			"code/shop/.git": "gitdir: ../main.git/worktrees/shop\n", "code/main.git/worktrees/shop/gitdir": "../../../shop/.git\n",
		}, "code/main.git", "given"},
		"a repository in one": {map[string]string{"code/.git/HEAD": "", repository: "", "code/shop/.claude/settings.json": hooks}, "code", "`hooks`"},
		"a claim to be one":   {map[string]string{"code/shop/.git": "gitdir: ../main/.git/worktrees/shop\n", "code/main/.git/HEAD": ""}, "code/main", ""},
	} {
		m := MachineAt(realPath(t.TempDir()))
		put := putter(t, m)
		put("code/shop/README", "")
		put(".claude.json", `{"projects": {`+strconv.Quote(m.home(c.trusted))+`: {"hasTrustDialogAccepted": `+strconv.FormatBool(c.trusted != "")+`}}}`)
		for name, content := range c.files {
			put(name, content)
		}
		trust := m.ClaudeTrust(m.home("code", "shop"))
		got := trust.Needed
		if trust.Given {
			got = "given"
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: %+v, want %q", name, trust, c.want)
		}
	}
}
