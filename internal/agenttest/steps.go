package agenttest

import (
	"os"
	"path/filepath"
	"strings"
)

// codexExec is the one tool of Codex's default model: JavaScript that calls the others.
const codexExec = "exec"

// CodexCall returns the step in which Codex calls a tool with a JavaScript value and shows the model the result.
func CodexCall(tool, argument string) Step {
	return Step{Tool: codexExec, Input: "text(await tools." + tool + "(" + argument + "))"}
}

// Shell returns the step that runs a command line.
func (a *Agent) Shell(line string) Step {
	switch a.Name {
	case Codex:
		return CodexCall("exec_command", `{cmd:`+Quote(line)+`}`)
	case Gemini:
		return Step{Tool: "run_shell_command", Input: `{"command":` + Quote(line) + `}`}
	}
	return Step{Tool: "Bash", Input: `{"command":` + Quote(line) + `}`}
}

// Write returns the step that creates a file of one line in the project.
func (a *Agent) Write(name, line string) Step {
	input := `{"file_path":` + Quote(filepath.Join(a.Project, name)) + `,"content":` + Quote(line+"\n") + `}`
	switch a.Name {
	case Codex:
		return CodexCall("apply_patch", Quote("*** Begin Patch\n*** Add File: "+name+"\n+"+line+"\n*** End Patch\n"))
	case Gemini:
		return Step{Tool: "write_file", Input: input}
	}
	return Step{Tool: "Write", Input: input}
}

func (a *Agent) skillFile(name string) string {
	folder := "." + a.Name
	if a.Name == Codex {
		folder = ".agents"
	}
	return folder + "/skills/" + name + "/SKILL.md"
}

// AddSkill installs a skill for the user. Its body reaches the model only if the skill is used.
func (a *Agent) AddSkill(name, body string) {
	a.t.Helper()
	a.Put(a.skillFile(name), "---\nname: "+name+"\ndescription: A skill for a test.\n---\n"+body+"\n")
}

// Skill returns the step that uses a skill installed by AddSkill.
func (a *Agent) Skill(name string) Step {
	switch a.Name {
	case Codex: // it has no tool for skills
		return a.Shell("cat " + filepath.Join(a.Home, a.skillFile(name)))
	case Gemini:
		return Step{Tool: "activate_skill", Input: `{"name":` + Quote(name) + `}`}
	}
	return Step{Tool: "Skill", Input: `{"skill":` + Quote(name) + `}`}
}

// AddServer is Configure, and then Permit.
func (a *Agent) AddServer(name string, target ...string) {
	a.t.Helper()
	a.Configure(name, target...)
	a.Permit(name)
}

// Configure adds an MCP server to the user's settings with the agent's own
// command. The target is a URL, or a program and its arguments.
func (a *Agent) Configure(name string, target ...string) {
	a.t.Helper()
	args, remote := []string{"mcp", "add"}, strings.HasPrefix(target[0], "http://")
	switch {
	case a.Name == Codex && remote:
		args = append(args, name, "--url")
	case a.Name == Codex:
		args = append(args, name, "--")
	case remote:
		args = append(args, "--scope", "user", "--transport", "http", name)
	case a.Name == Gemini:
		args, target = append(args, "--scope", "user", name, target[0], "--"), target[1:]
	default:
		args = append(args, "--scope", "user", name, "--")
	}
	if output, err := a.Command(append(args, target...)...).CombinedOutput(); err != nil {
		a.t.Fatalf("%s mcp add: %v\n%s", a.Name, err, output)
	}
}

// Permit turns off the agent's own prompt for the tools of a server that it has.
func (a *Agent) Permit(server string) {
	a.t.Helper()
	switch a.Name {
	case Claude:
		a.Flags = append(a.Flags, "--allowedTools", "mcp__"+server)
	case Codex:
		config, err := os.ReadFile(filepath.Join(a.Home, ".codex", "config.toml"))
		if err != nil {
			a.t.Fatal(err)
		}
		table := "[mcp_servers." + server + "]\n"
		a.Put(".codex/config.toml", strings.Replace(string(config), table, table+"default_tools_approval_mode = \"approve\"\n", 1))
	}
}

// MCP returns the step that calls a server's tool with a JSON object. Both
// names must hold only letters, digits and underscores.
func (a *Agent) MCP(server, tool, arguments string) Step {
	switch a.Name {
	case Codex:
		return CodexCall("mcp__"+server+"__"+tool, arguments)
	case Gemini:
		return Step{Tool: "mcp_" + server + "_" + tool, Input: arguments}
	}
	return Step{Tool: "mcp__" + server + "__" + tool, Input: arguments}
}
