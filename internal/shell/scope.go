package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxValues is how many possible values of a variable are told apart.
const maxValues = 8

// Entries of scope.vars that are not variables.
const (
	alteredKey   = " altered" // the variable that changes which programs run
	pushedKey    = " pushed"  // pushd's stack, each folder followed by a NUL
	argsKey      = " args"    // the positional parameters, each followed by a NUL
	proxyKey     = " proxy"   // the host that transfers go through
	agentHomeKey = " agent"   // set once a coding agent may look elsewhere for its settings
	blindKey     = " blind"   // set once no variable's value can be trusted
	errexitKey   = " errexit" // "on" while a failure ends the shell
	functionKey  = " function "
)

// variable holds the values that a name may have at this point of the line.
type variable struct {
	values []Word
	era    int // the scope.era in which it was set
}

// scope is what is known of the shell's state. Every change is logged, so that
// leaving a subshell costs only as much as was changed in it.
type scope struct {
	vars map[string]variable
	log  []change
	// era changes in an inner shell and after a sourced script, where the
	// variables set before may have any value.
	era, eras int
}

type change struct {
	name string
	was  variable
}

func (s *scope) set(name string, values ...Word) {
	s.log = append(s.log, change{name, s.vars[name]})
	s.vars[name] = variable{values, s.era}
}

// values returns what a name may hold, or nil if the line has not set it.
func (s *scope) values(name string) []Word {
	v := s.vars[name]
	if v.values != nil && v.era != s.era && !Listed("PWD HOME TMPDIR", name) && name != alteredKey && name != proxyKey && name != agentHomeKey {
		return nil
	}
	return v.values
}

// get returns a name's value, with a mark if it is not known.
func (s *scope) get(name string) Word {
	if values := s.values(name); len(values) == 1 && s.values(blindKey) == nil {
		return values[0]
	}
	return anyText
}

func (s *scope) list(name string) ([]Word, bool) {
	value := s.get(name)
	var list []Word
	for item := range strings.SplitSeq(string(value), "\x00") {
		list = append(list, Word(item))
	}
	return list[:len(list)-1], value != anyText
}

func (s *scope) setList(name string, list []Word) {
	var b strings.Builder
	for _, item := range list {
		b.WriteString(string(item) + "\x00")
	}
	s.set(name, Word(b.String()))
}

func (s *scope) newEra() {
	s.eras++
	s.era = s.eras
}

func (s *scope) undo(mark int) {
	for _, c := range slices.Backward(s.log[mark:]) {
		s.vars[c.name] = c.was
	}
	s.log = s.log[:mark]
}

// merge makes the changes since mark possible instead of certain, and reports
// whether anything is now less known than it was then. With widen, a changed
// variable becomes unknown at once, so that a loop soon settles.
func (s *scope) merge(mark int, widen bool) (changed bool) {
	if mark == len(s.log) {
		return false
	}
	seen := map[string]bool{}
	kept := s.log[:mark]
	for _, c := range s.log[mark:] {
		if seen[c.name] {
			continue
		}
		seen[c.name], kept = true, append(kept, c)
		now := s.vars[c.name]
		if now.values == nil && c.was.values == nil {
			continue
		}
		merged, grew := union(c, now, widen)
		s.vars[c.name], changed = variable{merged, now.era}, changed || grew
	}
	s.log = kept
	return changed
}

// union returns the values of a name that may or may not have been changed, and
// whether they say more than was possible before.
func union(c change, now variable, widen bool) (values []Word, grew bool) {
	ordinary := c.name[0] != ' '
	before := c.was.values
	if before == nil || c.was.era != now.era && c.name != "PWD" {
		before = []Word{anyText}
	}
	values = slices.Clone(before)
	for _, value := range now.values {
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	grew = len(values) > len(before) && !slices.Contains(before, anyText)
	if len(values) > maxValues || grew && widen {
		if ordinary {
			return []Word{anyText}, grew
		}
		values = append(values[max(0, len(values)-maxValues+1):], anyText)
	}
	return values, grew || !ordinary && c.was.values == nil
}

// altering lists the variables that change which program a name starts, or
// load code into it.
const altering = "PATH LD_* DYLD_* BASH_ENV ZDOTDIR BASH_FUNC_* NODE_OPTIONS NODE_PATH PYTHONPATH PYTHONHOME " +
	"PYTHONSTARTUP PERL5OPT PERL5LIB RUBYOPT RUBYLIB JAVA_TOOL_OPTIONS _JAVA_OPTIONS GIT_EXEC_PATH GIT_CONFIG* " +
	"GIT_SSH GIT_TEMPLATE_DIR RUSTC RUSTC_WRAPPER npm_config_script_shell"

// commandVariables lists the variables whose value is run as a command.
const commandVariables = "PAGER GIT_PAGER MANPAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_SSH_COMMAND " +
	"GIT_EXTERNAL_DIFF GIT_ASKPASS SSH_ASKPASS SUDO_ASKPASS PROMPT_COMMAND RSYNC_RSH"

// assign sets a variable, and notes what that does beyond giving it a value.
func (r *reader) assign(name string, value Word) {
	if syntax.ValidName(name) {
		r.set(name, value)
	} else { // such as "X+" or "X[0]", given to export in quotes
		r.set(blindKey, "")
	}
	switch {
	case len(name) < 3:
	case name == "PWD":
		r.set(name, anyText)
	case Listed(altering, name):
		r.set(alteredKey, Word(name))
	case Listed("HOME CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME", name):
		r.set(agentHomeKey, Word(name))
	case Listed(commandVariables, name) && value != "" && value != "cat" && value != "true" && value != ":":
		r.innerShell(nil, value, nil)
	case Listed("http_proxy https_proxy all_proxy", strings.ToLower(name)) && value != "":
		r.set(proxyKey, value)
	}
}

// last returns the latest value of an entry that stays once it may have been set.
func (s *scope) last(key string) Word {
	values := s.values(key)
	for _, value := range slices.Backward(values) {
		if value != anyText || len(values) == 1 {
			return value
		}
	}
	return ""
}
