package catalog

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/fault"
)

// Cause names why an identity is not ready on a host.
type Cause string

// The causes.
const (
	Absent         Cause = "not there"
	OtherVersion   Cause = "another version"
	OtherOS        Cause = "another OS"
	MissingProgram Cause = "missing program"
	Disabled       Cause = "disabled integration"
	Unset          Cause = "unset credential"
	Unapproved     Cause = "not approved"
	FailedStart    Cause = "failed to start"
)

// Obstacle is what stands in the way of an identity on a host. The zero value is none.
type Obstacle struct {
	Cause  Cause  `json:"cause,omitzero"`
	Detail string `json:"detail,omitzero"`
	Fix    string `json:"fix,omitzero"`
	// Likely marks what was found in Interlock's environment, where a provider has its own.
	Likely bool `json:"likely,omitzero"`
}

// obstacle looks at one of this host's places, and starts nothing.
func (c *Catalog) obstacle(x *index, p *place) Obstacle {
	switch {
	case p.Off != "":
		return Obstacle{Cause: Disabled, Detail: p.Off, Fix: "Change that one setting in " + p.Provider.Title() + "."}
	case p.Server == nil:
		return Obstacle{}
	}
	if found := c.startObstacle(p); found.Cause != "" {
		return found
	}
	if status := c.signInStatus(p); p.Connected() && status != nil && status.Needed && !status.SignedIn {
		return Obstacle{Cause: Unset, Detail: "It asks for a sign-in, and this host has none.", Fix: "Sign in to it, or give it a header with a secret that is granted to this host."}
	}
	if p.Connected() && !x.view.Access.On {
		return Obstacle{Cause: Disabled, Detail: "Agent access is off, so the endpoint is closed.", Fix: "Switch on agent access on the Agent page."}
	}
	return Obstacle{}
}

// startObstacle says why a server's program could not be started here.
func (c *Catalog) startObstacle(p *place) Obstacle {
	if found := c.foreignPath(*p.Server); found.Cause != "" {
		return found
	}
	return c.programObstacle(p)
}

// Obstacle says why a served server certainly cannot start here. It starts nothing. An argument
// that is spelled for another system is none, since it may be a path in a container.
func (s *Server) Obstacle() Obstacle {
	return cmp.Or(s.catalog.foreignPath(capability.Server{Command: s.place.Server.Command}), s.catalog.programObstacle(s.place))
}

func (c *Catalog) programObstacle(p *place) Obstacle {
	spec, written, err := c.spec(p)
	if err != nil {
		return Obstacle{Unset, c.vault.Redact(fault.Public(err).Message), "Check it again once that is set.", !p.Connected()}
	}
	command, shown := spec.Config.Command, p.Server.Command
	program, err := exec.LookPath(command)
	switch bare := !strings.ContainsAny(command, `/\`); {
	case command == "" || bare && spec.Config.Env["PATH"] != "" || !bare && !filepath.IsAbs(command):
	case err != nil && bare:
		return Obstacle{MissingProgram, shown + " is not on the PATH.", "Install the program, or give its full path.", !p.Connected()}
	case err != nil:
		return Obstacle{Cause: MissingProgram, Detail: "There is no program at " + shown + ".", Fix: "Install the program, or correct its path."}
	default:
		if system := builtFor(program); system != "" && system != c.machine.OS {
			return c.otherOS(shown+" is a program", system)
		}
	}
	if script := c.site(p).Missing(written); script != "" {
		return Obstacle{Cause: MissingProgram, Detail: "There is no script at " + script + ".", Fix: "Put the script there, or correct its path."}
	}
	return Obstacle{}
}

func (c *Catalog) otherOS(what, system string) Obstacle {
	return Obstacle{
		Cause: OtherOS, Detail: what + " for " + OSTitle(system) + ", and this host runs " + OSTitle(c.machine.OS) + ".",
		Fix: "Configure it for this system. That is another identity, with its own approval.",
	}
}

// OSTitle returns an operating system's name for people.
func OSTitle(system string) string {
	return cmp.Or(map[string]string{"linux": "Linux", "darwin": "macOS", "windows": "Windows"}[system], system)
}

// foreignPath finds a program or a path that is missing here, and is spelled as only another system spells one.
func (c *Catalog) foreignPath(masked capability.Server) Obstacle {
	if masked.Command == "" {
		return Obstacle{}
	}
	for i, word := range append([]string{masked.Command}, masked.Args...) {
		system := spelledFor(word, i == 0)
		if system == "" || system == c.machine.OS {
			continue
		}
		if _, err := os.Stat(word); err != nil && (i > 0 || !runnable(word)) {
			return c.otherOS(word+" is written", system)
		}
	}
	return Obstacle{}
}

func spelledFor(word string, isCommand bool) string {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
	}
	lower := strings.ToLower(word)
	switch {
	case len(word) > 2 && word[1] == ':' && word[2] == '\\',
		isCommand && (lower == "cmd" || lower == "powershell" || slices.Contains([]string{".exe", ".cmd", ".bat"}, filepath.Ext(lower))):
		return "windows"
	case starts("/Applications/", "/Users/", "/Library/", "/opt/homebrew/"), isCommand && word == "osascript":
		return "darwin"
	case starts("/home/", "/snap/"):
		return "linux"
	}
	return ""
}

// builtFor returns the system of a compiled program, or "". Windows is not among them, since Linux can run its programs under WSL.
func builtFor(program string) string {
	file, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }() // it was only read
	var magic [4]byte
	_, _ = io.ReadFull(file, magic[:]) // a shorter file matches nothing
	switch string(magic[:]) {
	case "\x7fELF":
		return "linux"
	case "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe":
		return "darwin"
	}
	return ""
}

func runnable(command string) bool {
	_, err := exec.LookPath(command)
	return err == nil
}
