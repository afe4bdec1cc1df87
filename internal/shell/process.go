package shell

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Process is Interlock's running server, as the commands that find and end processes see it.
type Process struct {
	ID    int    `json:"id"`
	Group int    `json:"group,omitzero"`
	Name  string `json:"name"` // of its program
	Line  string `json:"line"` // its command line
}

// What a command prints, where that may lead to the server. Like anyText, each could be any text.
const (
	ownProcess  Word = anyText + "interlock" + anyText // the server's id, or its line in a list
	processList Word = anyText + "processes" + anyText // a line for each process, or for each port
)

func (w Word) isAboutProcesses() bool { return w == ownProcess || w == processList }

// Administers reports whether the command is one of Interlock's that change it,
// or one that stops or changes Interlock's service or process by name.
func (c *Command) Administers() bool {
	if c.node != nil && c.node.inherits(controls) {
		return !c.Far && !c.node.has(harmless) && !c.onlyLooks() && slices.ContainsFunc(c.Argv, namesInterlock)
	}
	help := len(c.flags) == 1 && c.Argv[len(c.Argv)-1] == "--help"
	return c.Program == "interlock" && !c.Far && (len(c.words) > 0 || c.openFlags) && !c.node.has(harmless) && !help
}

// namesInterlock reports whether w is Interlock's unit, label, task or process, or starts with it as "interlock serve" does.
func namesInterlock(w Word) bool {
	first, _, _ := strings.Cut(strings.ToLower(string(w)), " ")
	return isOwnProcess(w) ||
		Listed("interlock interlock.exe interlock.service local.interlock local.interlock.plist", first[strings.LastIndexAny(first, `/\`)+1:])
}

func isOwnProcess(w Word) bool { return strings.Contains(string(w.single()), string(ownProcess)) }

// onlyLooks reports whether a command that can stop something only asks whether it runs.
func (c *Command) onlyLooks() bool {
	switch c.Program {
	case "schtasks":
		return slices.ContainsFunc(c.Argv, func(w Word) bool { return strings.EqualFold(string(w), "/query") })
	case "fuser":
		return !c.hasFlag("--kill")
	}
	return len(c.Argv) > 1 && c.Argv[1] == "-0" && !slices.ContainsFunc(c.Argv[2:], func(w Word) bool { return w.starts("-") && w != "-f" && w != "-x" })
}

// endsServer reports whether the command signals the running server: by its id, by a port, or by a pattern that fits it.
func (r *reader) endsServer(c *Command) bool {
	if !c.node.has(controls) || c.Far || c.onlyLooks() {
		return false
	}
	server, running := r.server()
	if !running {
		return false
	}
	args := c.Argv[1:]
	switch c.Program {
	case "kill":
		if len(args) > 1 && args[0].starts("-") { // the signal
			args = args[1:]
		}
		return slices.ContainsFunc(args, server.isAmong)
	case "taskkill":
		return slices.ContainsFunc(args, server.isAmong)
	case "pkill":
		return r.selects(parse(slices.Concat([]Word{"pgrep"}, slices.DeleteFunc(slices.Clone(args), isSignal))), server)
	case "killall":
		fits := func(w Word) bool {
			return string(w) == server.Name || c.hasFlag("-regexp") && r.finds(w, server.Name, true)
		}
		return slices.ContainsFunc(c.operands, fits) || c.operands == nil && r.namesOwnUser(c)
	case "killall5":
		return true
	case "fuser":
		return r.namesOwnPort(args)
	case "kill-port", "fkill":
		return r.namesOwnPort(args) || slices.ContainsFunc(args, server.isAmong)
	}
	return false
}

func (r *reader) server() (Process, bool) {
	if r.env.Server == nil {
		return Process{}, false
	}
	return r.env.Server()
}

// isAmong reports whether an operand of kill stands for the process: its id, its group, or every process.
func (p Process) isAmong(w Word) bool {
	id, err := strconv.Atoi(string(w))
	return err == nil && id != 0 && (id == p.ID || id == -p.Group || id == -1)
}

// isSignal reports whether an option of pkill is a signal, such as -9 or -TERM.
func isSignal(w Word) bool {
	name, ok := strings.CutPrefix(string(w), "-")
	return ok && (isNumber(name) || len(name) > 2 && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ12") == "")
}

// selects reports whether a pgrep finds the server.
func (r *reader) selects(pgrep *Command, server Process) bool {
	if slices.ContainsFunc([]string{"--parent", "--pgroup", "--session", "--terminal", "--pidfile"}, pgrep.hasFlag) {
		return false // the caller's own processes, most likely
	}
	if len(pgrep.operands) == 0 {
		return r.namesOwnUser(pgrep)
	}
	pattern, text := pgrep.operands[0], server.Name
	if pgrep.hasFlag("--full") {
		text = server.Line
	}
	if pgrep.hasFlag("--exact") {
		pattern = "^(" + pattern + ")$"
	}
	return pattern.Literal() && r.finds(pattern, text, pgrep.hasFlag("-i")) != pgrep.hasFlag("--inverse")
}

// regexpWork is what compiling a pattern costs of the line's budget, however short it is: "a{999}" is not small.
const regexpWork = 4096

// finds reports whether a regular expression, extended or with grep's "\|", matches in text.
func (r *reader) finds(pattern Word, text string, anyCase bool) bool {
	expression := strings.ReplaceAll(pattern.String(), `\|`, "|")
	if anyCase {
		expression = "(?i)" + expression
	}
	if !r.spend(regexpWork + len(expression)) {
		return false
	}
	found, _ := regexp.MatchString(expression, text) // a malformed one finds nothing
	return found
}

func (r *reader) namesOwnUser(c *Command) bool {
	user, given := c.value("-u")
	return given && (!user.Literal() || string(user) == path.Base(r.env.Home))
}

// namesOwnPort reports whether one of Interlock's ports is a number in words such as ":7480" and "7480/tcp".
func (r *reader) namesOwnPort(words []Word) bool {
	numbers := strings.FieldsFunc(string(join(words)), func(r rune) bool { return r < '0' || r > '9' })
	return slices.ContainsFunc(r.env.Ports, func(port int) bool { return slices.Contains(numbers, strconv.Itoa(port)) })
}

// printedProcesses knows the commands that look up processes, and those that pass on what they
// found. It returns ownProcess, processList, or "" for anything else.
func (r *reader) printedProcesses(c *Command) Word {
	listed := r.stdin.lines.isAboutProcesses()
	switch {
	case c.Far:
	case Listed("pgrep pidof ps lsof fuser ss netstat systemctl launchctl", c.Program):
		if slices.ContainsFunc(c.Argv, namesInterlock) || r.looksUpServer(c) {
			return ownProcess
		}
		if Listed("ps lsof ss netstat", c.Program) {
			return processList
		}
	case listed && Listed("grep rg", c.Program) && len(c.operands) == 1:
		return r.filtered(c.operands[0], c.hasFlag("-i"), c.hasFlag("-v"))
	case listed && c.Program == "awk" && len(c.operands) > 0 && c.operands[0].starts("/"):
		pattern, _, _ := c.operands[0][1:].cut("/")
		return r.filtered(pattern, false, false)
	case listed && Listed("awk cut sed tr head tail sort uniq", c.Program):
		return r.stdin.lines
	}
	return ""
}

func (r *reader) looksUpServer(c *Command) bool {
	server, running := r.server()
	switch {
	case !running:
		return false
	case c.Program == "pgrep":
		return r.selects(c, server)
	}
	return Listed("lsof fuser ss", c.Program) && r.namesOwnPort(c.Argv)
}

// filtered returns what is left of a list of processes once its lines are searched for a pattern.
func (r *reader) filtered(pattern Word, anyCase, inverted bool) Word {
	line := "interlock serve"
	if server, running := r.server(); running {
		line = strconv.Itoa(server.ID) + " " + server.Line
		for _, port := range r.env.Ports {
			line += " 127.0.0.1:" + strconv.Itoa(port)
		}
	}
	switch {
	case r.finds(pattern, line, anyCase) == inverted:
		return ""
	case inverted:
		return r.stdin.lines
	}
	return ownProcess
}
