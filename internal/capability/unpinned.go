package capability

import (
	"slices"
	"strings"
)

// Unpinned is a package that a launcher fetches anew, so that the code can
// change while the digest stays the same.
type Unpinned struct {
	Launcher string `json:"launcher"`
	Package  string `json:"package"` // as written
	Pinned   string `json:"pinned"`  // the spelling that would fix it, with the part to fill in between < and >
}

type launcher struct {
	words    []string
	names    []string // flags whose value is the package
	valued   []string // other flags that take a value
	pinnedAs func(spec string) string
}

func launchers() []launcher {
	npmNames, npmValued := []string{"-p", "--package"}, []string{"--registry", "--cache", "--prefix", "--node-options"}
	pyNames, pyValued := []string{"--from", "--spec"}, []string{"--with", "-w", "--python", "-p", "--index", "--index-url",
		"--extra-index-url", "--default-index", "--directory", "--env-file"}
	runValued := []string{"-e", "--env", "--env-file", "-v", "--volume", "--mount", "-p", "--publish", "--name", "--network",
		"--net", "-w", "--workdir", "-u", "--user", "--entrypoint", "--platform", "--pull", "-l", "--label", "--add-host",
		"-m", "--memory", "--cpus", "--cap-add", "--cap-drop", "--security-opt", "--tmpfs", "--device", "--gpus", "-h", "--hostname", "--dns"}
	return []launcher{
		{[]string{"npx"}, npmNames, npmValued, pinNPM},
		{[]string{"bunx"}, npmNames, npmValued, pinNPM},
		{[]string{"npm", "exec"}, npmNames, npmValued, pinNPM},
		{[]string{"pnpm", "dlx"}, npmNames, npmValued, pinNPM},
		{[]string{"yarn", "dlx"}, npmNames, npmValued, pinNPM},
		{[]string{"uvx"}, pyNames, pyValued, pinPython},
		{[]string{"uv", "tool", "run"}, pyNames, pyValued, pinPython},
		{[]string{"pipx", "run"}, pyNames, pyValued, pinPython},
		{[]string{"docker", "run"}, nil, runValued, pinImage},
		{[]string{"podman", "run"}, nil, runValued, pinImage},
	}
}

// Unpinned returns the package that the server fetches without an exact version, if any.
func (s Server) Unpinned() *Unpinned {
	words, known := s.Masked().Words(), launchers()
	for i, word := range words {
		for _, l := range known {
			end := i + len(l.words)
			if end > len(words) || Program(word) != l.words[0] || !slices.Equal(words[i+1:end], l.words[1:]) {
				continue
			}
			spec := l.spec(words[end:])
			if spec == "" || spec == "." || isPath(spec) {
				return nil
			}
			if pinned := l.pinnedAs(spec); pinned != spec {
				return &Unpinned{strings.Join(l.words, " "), spec, pinned}
			}
			return nil
		}
	}
	return nil
}

func (l launcher) spec(args []string) string {
	for i := 0; i < len(args); i++ {
		switch {
		case slices.Contains(l.names, args[i]) && i+1 < len(args):
			return args[i+1]
		case slices.Contains(l.valued, args[i]):
			i++
		case !strings.HasPrefix(args[i], "-"):
			return args[i]
		}
	}
	return ""
}

func pinNPM(spec string) string {
	if strings.Contains(spec, ":") {
		return pinCommit(spec, "#")
	}
	name, version := spec, ""
	if at := strings.LastIndexByte(spec, '@'); at > 0 {
		name, version = spec[:at], spec[at+1:]
	}
	if parts := strings.SplitN(version, ".", 3); len(parts) == 3 && isNumber(parts[0]) && isNumber(parts[1]) && parts[2] != "" && isDigit(parts[2][0]) {
		return spec
	}
	return name + "@<version>"
}

func pinPython(spec string) string {
	if strings.Contains(spec, "://") {
		return pinCommit(spec, "@")
	}
	end := strings.IndexAny(spec+"@", "@=<>~!")
	version := strings.TrimPrefix(strings.TrimPrefix(spec[end:], "=="), "@")
	if version != "" && isDigit(version[0]) && !strings.Contains(version, "*") {
		return spec
	}
	return spec[:end] + "==<version>"
}

func pinCommit(spec, mark string) string {
	if at := strings.LastIndex(spec, mark); at > strings.LastIndexByte(spec, '/') {
		if revision := spec[at+1:]; len(revision) >= 40 && isHex(revision) {
			return spec
		}
		spec = spec[:at]
	}
	return spec + mark + "<commit>"
}

// pinImage wants a digest, since any tag can be moved.
func pinImage(spec string) string {
	if strings.Contains(spec, "@sha256:") {
		return spec
	}
	return strings.TrimSuffix(spec, ":latest") + "@sha256:<digest>"
}
