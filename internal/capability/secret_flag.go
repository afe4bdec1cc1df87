package capability

import (
	"slices"
	"strings"
)

// login follows the words of a command to find a password behind a one-letter flag.
// Such a flag also means a port, a package or a profile, so it counts only with
// further evidence: the program, a user's name just before it, or the value's looks.
type login struct {
	guess bool // looks are evidence enough

	flag      string // under which a program seen so far takes a password
	joined    bool   // only as -pVALUE: apart, it prompts
	launching bool   // the flags are those of npx or the like, whose -p names code
	finding   bool   // the flags are those of find: -print, -path
	before    [3]string
}

// password returns where in the next word a password starts, or -1.
func (l *login) password(word string) int {
	start := l.find(word)
	l.before = [3]string{word, l.before[0], l.before[1]}
	if start >= 0 || strings.HasPrefix(word, "-") {
		return start
	}
	switch Program(word) {
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump":
		l.flag, l.joined = "-p", true
	case "sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "cypher-shell":
		l.flag, l.joined = "-p", false
	case "redis-cli", "valkey-cli":
		l.flag, l.joined = "-a", false
	case "sqlcmd", "bcp":
		l.flag, l.joined = "-P", false
	case "find":
		l.finding = true
	case "npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "uv", "uvx", "cargo", "nix-shell":
		l.launching = true
	case "run", "exec", "x", "dlx", "tool":
	default:
		l.launching = l.launching && l.before[1] == "-p"
	}
	return -1
}

func (l *login) find(word string) int {
	switch flag := l.before[0]; {
	case l.finding || word == "":
	case len(word) > 2 && word[:2] == l.flag && (l.joined || !isPort(word[2:])):
		return 2
	case word[0] == '-' || isPort(word) || isPath(word):
	case flag == l.flag && flag != "" && !l.joined:
		return 0
	case flag == "-k" && l.guess && looksLikePassword(word):
		return 0
	case flag != "-p" && flag != "-P" || l.launching || l.joined:
	case slices.Contains([]string{"-u", "-U", "--user", "--username"}, l.before[2]) && !strings.ContainsAny(l.before[1], `/\`),
		l.guess && looksLikePassword(word):
		return 0
	}
	return -1
}

// isPort reports whether a word is a port, a mapping of ports or a version.
func isPort(word string) bool {
	word = strings.TrimSuffix(strings.TrimSuffix(word, "/tcp"), "/udp")
	return strings.Trim(word, "0123456789.:") == "" && (len(word) <= 5 || !isNumber(word))
}

// looksLikePassword is false of an address, a file and a name such as my-project-12.
func looksLikePassword(word string) bool {
	return len(word) >= 6 && !strings.ContainsAny(word, `/\.: `) &&
		slices.ContainsFunc(strings.FieldsFunc(word, func(r rune) bool { return r == '-' || r == '_' }), func(part string) bool {
			return !isNumber(part) && strings.Trim(part, "abcdefghijklmnopqrstuvwxyz") != ""
		})
}

// logins finds the passwords behind one-letter flags in a shell line.
func (f *finder) logins() {
	if !strings.Contains(f.text, " -p") && !strings.Contains(f.text, " -P") && !strings.Contains(f.text, " -a") {
		return
	}
	var command login
	done := 0
	for start, end := range runs(f.text, func(c byte) bool { return c > ' ' && !strings.ContainsRune(`"';&|()`, rune(c)) }) {
		if start < done {
			continue
		}
		if gap := f.text[done:start]; strings.ContainsAny(gap, ";&|(\n") {
			command = login{}
		}
		word := f.text[start:end]
		if done = end; word == `\` {
			continue
		}
		at := command.password(word)
		switch quoted := end < len(f.text) && strings.ContainsRune(`"'`, rune(f.text[end])); {
		case quoted && command.flag != "" && !command.finding && strings.TrimSuffix(word, `\`) == command.flag:
			start, command.before[0] = start+len(command.flag), ""
		case at < 0:
			continue
		case at == 0 && start > 1 && f.text[start-2:start] == `\"`:
			start -= 2
		case at == 0 && start > 0 && strings.ContainsRune(`"'`, rune(f.text[start-1])):
			start--
		default:
			start += at
		}
		from, to := f.value(start, start)
		f.named("--password", from, to)
		done = max(done, to)
	}
}
