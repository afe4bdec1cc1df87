package provider_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"interlock/internal/capability"
	"interlock/internal/provider"
)

func TestAScanForOneNameAgreesWithAWholeScan(t *testing.T) {
	for _, name := range []string{"claude", "managed", "codex", "gemini", "editors", "broken"} {
		t.Run(name, func(t *testing.T) {
			c, _ := archived(t, name)
			c.put("home/.claude/skills/kit:greet/SKILL.md", "---\nname: other\n---\n")
			c.put("home/.claude/skills/notes.md/SKILL.md", "---\nname: greet\n---\n")
			c.put("home/.agents/skills/deep/below/SKILL.md", "---\nname: greet\n---\n")
			whole := c.ScanKnown(c.path("home"))
			for _, skill := range whole.Skills {
				focus := provider.Focus{}.Add(capability.Skill, skill.Name)
				want := slices.DeleteFunc(slices.Clone(whole.Skills), func(s provider.Skill) bool { return !focus.Has(s.Kind, s.Name) })
				if got := c.ScanFor(focus, c.path("home")).Skills; !reflect.DeepEqual(got, want) {
					t.Errorf("the skill %s:\ngot  %+v\nwant %+v", skill.Name, got, want)
				}
			}
			for i, server := range whole.Servers {
				got := c.ScanFor(provider.Focus{}.Add(capability.MCP, server.Name), c.path("home"))
				if len(got.Skills) > 0 || !reflect.DeepEqual(got.Servers[i], server) || !reflect.DeepEqual(got.Folders, whole.Folders) {
					t.Errorf("the server %s:\n%s", server.Name, c.report(got))
				}
			}
		})
	}
}

func TestALookupNoticesASkillThatTakesAName(t *testing.T) {
	c := newComputer(t, "")
	c.put("home/.gemini/skills/greet/SKILL.md", "---\nname: greet\n---\n")
	c.put("home/.agents/skills/quiet/SKILL.md", "---\nname: quiet\n---\n")
	c.put("app/.claude/skills/greet/SKILL.md", "---\nname: greet\n---\n")
	c.put("home/.claude/skills/quiet/SKILL.md", "---\nname: quiet\n---\n")
	time.Sleep(100 * time.Millisecond) // what has just been written is not remembered
	c.Scan(c.path("app"))
	expect := func(p capability.Provider, source string) {
		t.Helper()
		if skill, _ := c.In(p, c.path("app")).Skill("greet"); skill.Source != c.path(source) || skill.Digest == "" {
			t.Errorf("%s: got %+v, want %s", p, skill, source)
		}
	}
	expect(capability.Gemini, "home/.gemini/skills/greet")
	expect(capability.Claude, "app/.claude/skills/greet")
	c.put("home/.agents/skills/quiet/SKILL.md", "---\nname: greet\n---\n")
	c.put("home/.claude/skills/greet/SKILL.md", "---\nname: other\n---\n")
	expect(capability.Gemini, "home/.agents/skills/quiet")
	expect(capability.Claude, "home/.claude/skills/greet")
}

func TestAFileBelongsToTheSkillThatLinksToItsFolder(t *testing.T) {
	c := newComputer(t, "")
	c.put("store/v1/SKILL.md", "---\nname: written\n---\n")
	c.put("store/v2/SKILL.md", "---\nname: written\n---\n")
	c.link("home/.claude/skills/alias", "store/v1")
	c.link("home/.codex/skills/team/alias", "store/v1")
	c.link("home/.gemini/skills/alias", "store/v1")
	for p, name := range map[capability.Provider]string{capability.Claude: "alias", capability.Codex: "written", capability.Gemini: "written"} {
		if skill, _ := c.In(p, "").SkillAt(c.path("store/v1/SKILL.md")); skill.Name != name || skill.Digest == "" {
			t.Errorf("%s: got %+v", p, skill)
		}
		if skill, found := c.In(p, "").SkillAt(c.path("store/v2/SKILL.md")); found {
			t.Errorf("%s loads %+v", p, skill)
		}
	}
}

func TestAFileOfSeveralAliasesBelongsToTheOneInUse(t *testing.T) {
	c := newComputer(t, "")
	c.put("store/v1/SKILL.md", "---\nname: written\n---\n")
	c.put("home/.claude/skills/first/SKILL.md", "---\nname: rival\n---\n")
	c.link("app/.claude/skills/first", "store/v1")
	c.link("app/.claude/skills/second", "store/v1")
	if skill, _ := c.In(capability.Claude, c.path("app")).SkillAt(c.path("store/v1/SKILL.md")); skill.Name != "second" {
		t.Errorf("got %+v", skill)
	}
}
