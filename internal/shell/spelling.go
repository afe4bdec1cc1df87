package shell

import (
	"slices"
	"strings"
)

// respell adds the flags that a command spells in another way than as an option.
func (c *Command) respell() {
	switch c.Name {
	case "git push":
		c.respellRefspecs()
	case "git checkout":
		if slices.Contains(c.operands, ".") {
			c.imply("--")
		}
	case "git restore":
		if !c.hasFlag("--staged") && len(c.operands) > 0 {
			c.imply("--worktree")
		}
	case "crontab":
		// Installing a table removes the present one.
		if !slices.ContainsFunc(c.flags, func(f flag) bool { return Listed("-l -e -T -V -h --help --version", f.name) }) {
			c.imply("-r")
		}
	case "git update-ref":
		// A new value of all zeros deletes the ref, and so can any line of its input.
		if c.hasFlag("--stdin") || len(c.operands) > 1 && strings.Trim(string(c.operands[1]), "0") == "" {
			c.imply("-d")
		}
	case "terraform apply", "tofu apply":
		if c.hasFlag("-destroy") {
			c.spoken = []positional{{Word: "destroy"}}
		}
	}
}

// respellRefspecs reads what the operands of git push say: "+main" forces, and ":main" deletes.
func (c *Command) respellRefspecs() {
	for i := c.depth; i < len(c.words); i++ {
		w := &c.words[i].Word
		if w.starts("+") {
			*w = (*w)[1:]
			c.imply("--force")
		}
		if w.starts(":") && len(*w) > 1 {
			*w = (*w)[1:]
			c.imply("--delete")
		}
	}
	// "HEAD:refs/heads/main" pushes to main.
	for _, w := range c.words[min(c.depth+1, len(c.words)):] {
		if _, target, ok := w.cut(":"); ok || w.starts("refs/heads/") {
			if !ok {
				target = w.Word
			}
			c.words = append(c.words, positional{Word: Word(strings.TrimPrefix(string(target), "refs/heads/"))})
		}
	}
}

// checksOutFiles adds the "--" that git checkout needs only where a file and a branch share a name.
func (r *reader) checksOutFiles(c *Command) {
	if c.Name != "git checkout" || slices.ContainsFunc([]string{"-b", "-B", "--orphan", "--ours", "--theirs"}, c.hasFlag) {
		return
	}
	if len(c.operands) > 1 || len(c.operands) == 1 && c.names(c.operands[0], r.env.IsFile) {
		c.imply("--")
	}
}

// dropsHooks reports whether a coding agent's options may leave its hooks out.
// Those of Codex set anything, so there the value decides.
func (c *Command) dropsHooks() bool {
	return slices.ContainsFunc(c.values(roleUnhooks), func(value Word) bool {
		return c.Program != "codex" || value.Open() || strings.Contains(string(value), "hooks")
	})
}

// sendsChange reports whether "gh api" or "glab api" makes a request that changes something.
func (c *Command) sendsChange() bool {
	if c.Name != "gh api" && c.Name != "glab api" {
		return false
	}
	if method, ok := c.value("--method"); ok {
		return !Listed("GET HEAD", strings.ToUpper(string(method)))
	}
	graphQL := slices.Contains(c.operands, "graphql")
	return slices.ContainsFunc(c.flags, func(f flag) bool {
		query := graphQL && f.name != "--input" && !f.value.Open() && !strings.Contains(string(f.value), "mutation") && !strings.Contains(string(f.value), "=@")
		return Listed("--field --raw-field --input", f.name) && !query
	})
}

// gitCommands lists the settings of git whose value is a command.
const gitCommands = "core.pager core.editor core.sshcommand core.fsmonitor core.askpass sequence.editor diff.external " +
	"pager.* gpg.program *.textconv filter.*.clean filter.*.smudge filter.*.process *tool.*.cmd credential.helper"

// gitConfig reads the aliases and commands that "git -c" sets.
func (r *reader) gitConfig(c *Command) (reads []func()) {
	for _, f := range c.flags {
		if f.name != "--config" && f.name != "--config-env" {
			continue
		}
		name, value, _ := f.value.cut("=")
		if f.name == "--config-env" {
			value = anyText
		}
		key := strings.ToLower(string(name))
		alias, isAlias := strings.CutPrefix(key, "alias.")
		switch {
		case isAlias && len(c.words) > 0 && strings.EqualFold(string(c.words[0].Word), alias):
			reads = append(reads, func() { r.innerShell(c, c.aliased(value), nil) })
		case Listed(gitCommands, key) && !Listed("cat true false :", string(value)) && value != "":
			reads = append(reads, func() { r.innerShell(c, Word(strings.TrimPrefix(string(value), "!")), nil) })
		case !name.Literal() || Listed("include.path includeif.*", key) || key == "core.hookspath" && value != "/dev/null":
			c.Altered = "git -c " + name.String()
		}
	}
	return reads
}

// aliased returns the line that git runs for the alias that is c's subcommand.
func (c *Command) aliased(definition Word) Word {
	at := slices.Index(c.Argv[1:], c.words[0].Word) + 1
	if definition.starts("!") {
		return definition[1:] + quoted(c.Argv[at+1:])
	}
	return quoted(c.Argv[:at]) + " " + definition + quoted(c.Argv[at+1:])
}
