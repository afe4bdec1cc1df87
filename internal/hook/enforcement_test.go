package hook_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/hook"
	"interlock/internal/policy"
	"interlock/internal/station/stationtest"
)

// connect installs the hooks without the test run, which needs the real program.
func (r *rig) connect(p capability.Provider) { r.connectWith(p, hook.Options{}) }

func (r *rig) connectWith(p capability.Provider, options hook.Options) {
	preview, err := r.Hooks.PreviewConnect(p, options, r.Settings.View().Access)
	must(r.t, err)
	must(r.t, preview.Apply())
	r.put("../data/bin/interlock", "")
}

func (r *rig) stands(p capability.Provider, project string, category policy.Category, state hook.State, why string) {
	r.t.Helper()
	standings, err := r.Hooks.Enforcement(r.t.Context(), stationtest.Reviewer, project)
	must(r.t, err)
	standing := standings[slices.IndexFunc(standings, func(s hook.Standing) bool { return s.Provider == p })]
	if got := standing.Categories[slices.Index(policy.Categories, category)]; got.State != state || !strings.Contains(got.Why, why) {
		r.t.Errorf("%s in %s is %s (%s), want %s (%s)", category, p, got.State, got.Why, state, why)
	}
}

func TestEnforcementFollowsTheEvidence(t *testing.T) {
	r := newRig(t)
	r.stands(codex, "", policy.Shell, hook.Unknown, "Connect it")
	r.connect(codex)
	r.stands(codex, "", policy.Shell, hook.Unknown, "/hooks")
	r.connectWith(codex, hook.Options{Trust: true})
	r.stands(codex, "", policy.Shell, hook.Unknown, "has not run yet")
	r.passes(codex, r.payload(codex, "SessionStart", `"source":"startup"`))
	r.stands(codex, "", policy.Shell, hook.Enforced, "")
	r.stands(codex, "", policy.Network, hook.Enforced, "web search reaches no hook")
	r.stands(claude, "", policy.Shell, hook.Unknown, "Connect it")

	r.passes(codex, after(r.shell(codex, "touch a")))
	r.stands(codex, "", policy.Deploy, hook.ObservedOnly, "ran unchecked")
	r.stands(codex, "", policy.FileWrites, hook.Enforced, "")
	r.passes(codex, r.shell(codex, "touch b"))
	r.passes(codex, after(r.shell(codex, "touch b")))
	r.stands(codex, "", policy.Deploy, hook.Enforced, "")

	project, err := r.Settings.AddProject(t.Context(), stationtest.Admin, "app", r.project)
	must(t, err)
	file := r.put("project/.codex/config.toml", "[features]\nhooks = false\n")
	r.stands(codex, project.ID, policy.Shell, hook.Unknown, "features.hooks = false on line 2 of "+file)

	must(t, os.Remove(r.Hooks.StableProgram()))
	r.stands(codex, "", policy.Shell, hook.Unknown, "program is gone")
}

func TestEnforcementClaimsNoMoreThanAHookCanDo(t *testing.T) {
	r := newRig(t)
	r.put(".copilot/mcp-config.json", "{}")
	r.stands(capability.Copilot, "", policy.Shell, hook.Unsupported, "")

	r.put(".claude/settings.json", `{"hooks":{"PostToolUse":[{"hooks":[{"type":"command","command":"interlock hook claude"}]}]}}`)
	r.passes(claude, after(r.shell(claude, "ls")))
	r.stands(claude, "", policy.MCP, hook.ObservedOnly, "not before")
	r.connect(claude)
	r.stands(claude, "", policy.MCP, hook.ObservedOnly, "only after")

	r.connect(cursor)
	r.passes(cursor, r.shell(cursor, "ls"))
	r.stands(cursor, "", policy.Shell, hook.Enforced, "")
	r.stands(cursor, "", policy.Skills, hook.Unknown, "no event for skills")
}

func TestConnectChangesNothingUnlessAllIsWell(t *testing.T) {
	r := newRig(t)
	preview, err := r.Hooks.PreviewConnect(claude, hook.Options{}, r.Settings.View().Access)
	must(t, err)
	refused := func(program string, err func() error, kind fault.Kind) {
		t.Helper()
		r.Hooks.Program = r.put("program", "#!/bin/sh\n"+program)
		if err := err(); !fault.Is(err, kind) || r.Machine.HookSetup(claude).Line != "" {
			t.Errorf("got %v, and the hook %q", err, r.Machine.HookSetup(claude).Line)
		}
	}
	const works = `echo "Interlock's hook works."`
	refused("true", func() error {
		return r.Hooks.Connect(t.Context(), stationtest.Manager, claude, hook.Options{}, preview.Stamp)
	}, fault.Unavailable)
	refused(works, func() error {
		return r.Hooks.Connect(t.Context(), stationtest.Reviewer, claude, hook.Options{}, preview.Stamp)
	}, fault.Forbidden)
	refused(works, func() error {
		return r.Hooks.Connect(t.Context(), stationtest.Manager, claude, hook.Options{Terminal: true}, preview.Stamp)
	}, fault.Conflict)
}

func TestAnotherCommandDoesNotInheritTheEvidence(t *testing.T) {
	r := newRig(t)
	r.connect(claude)
	r.passes(claude, r.shell(claude, "ls"))
	r.stands(claude, "", policy.Shell, hook.Enforced, "")
	file := r.put(".claude/settings.json", `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"interlock hook claude --data /other"}]}]}}`)
	must(t, os.Chtimes(file, time.Time{}, time.Now()))
	r.stands(claude, "", policy.Shell, hook.Unknown, "has not run yet")
}
