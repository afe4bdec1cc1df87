package provider

import (
	"errors"
	"strings"

	"interlock/internal/shell"
)

// codexPayload is what only Codex sends.
type codexPayload struct {
	Turn      string `json:"turn_id"`
	Workspace string `json:"workspace_cwd"`
}

func codexTool(name string) UseKind {
	switch {
	case name == "Bash":
		return nativeShell()
	case name == "view_image":
		return ReadsFiles
	case name == "read_mcp_resource":
		return CallsMCP
	case strings.HasSuffix(name, "spawn_agent"): // after its namespace, with no separator
		return StartsAgent
	}
	return Ungoverned
}

func (p *payload) readCodex(e *HookEvent) error {
	e.Root = p.Workspace
	if e.Phase == Prompted {
		e.Use = mentioned(p.Prompt, '$')
		e.Use.Paths = linkedSkills(p.Prompt)
		return nil
	}
	if joined, ok := strings.CutPrefix(p.Tool, "mcp__"); ok {
		e.Use, e.Result = Use{Kind: CallsMCP, Joined: joined}, resultOfMCP(p.Response)
		return nil
	}
	if p.Tool == "apply_patch" {
		return p.readPatch(e)
	}
	_, err := e.describe(codexTool(p.Tool))
	return err
}

// linkedSkills returns the files of the mentions written as "[$name](path)", which Codex finds by path.
func linkedSkills(prompt string) []string {
	var paths []string
	for _, rest := range strings.Split(prompt, "](")[1:] {
		if target, _, ok := strings.Cut(rest, ")"); ok && strings.HasSuffix(strings.TrimSpace(target), "SKILL.md") {
			paths = append(paths, strings.TrimPrefix(strings.TrimSpace(target), "skill://"))
		}
	}
	return paths
}

// readPatch finds every file that a patch adds, changes, moves or deletes.
func (p *payload) readPatch(e *HookEvent) error {
	if _, err := e.describe(RunsShell); err != nil {
		return err
	}
	e.Use = Use{Kind: WritesFiles, Paths: shell.PatchedFiles(e.Use.Line)}
	if len(e.Use.Paths) == 0 {
		return errors.New("the patch names no file")
	}
	if response := string(p.Response); strings.HasPrefix(response, `"Exit code: 0`) {
		e.Result = Succeeded
	} else if strings.HasPrefix(response, `"Exit code: `) {
		e.Result = Failed
	}
	return nil
}

// codexReply is Claude Code's, except that Codex takes an explicit "allow"
// before a tool for a failed hook. Its prompt is settled when it comes up.
func codexReply(phase Phase, stance Stance, reason []byte) []byte {
	if phase == Before && stance == Settle {
		return nil
	}
	return claudeReply(phase, stance, reason)
}
