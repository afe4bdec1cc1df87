package policy

import (
	"interlock/internal/capability"
	"interlock/internal/shell"
)

// Action is something that an agent wants to do. Which fields count depends on
// the category.
type Action struct {
	Category Category

	// MCP, Skills and Agents.
	Name    string
	Tool    string            // MCP: the tool; empty for the server as a whole
	Digest  capability.Digest // the present identity, if known
	Changed string            // if not empty, why an approval no longer covers it

	// Shell. A line may yield steps in other categories too.
	Line       string
	PowerShell bool // the line is PowerShell, which cannot be read

	Paths []string // FileWrites: absolute, or relative to Env.Dir
	URLs  []string // Network: URLs or hosts; none when the destination is unknown

	Native []NativeDeny // the calling provider's own denies
	Env    Env
}

// Env is where an action happens. Paths are absolute, have forward slashes and
// hold no symbolic link. Every field may be left out; package disk fills them
// from the real file system.
type Env struct {
	Dir      string   // the working folder
	Project  string   // the working project's folder
	Home     string   // the user's home folder
	Temp     []string // the temporary folders; the first is $TMPDIR
	FoldCase bool     // file names differing only in case are the same

	// Resolve follows the symbolic links in a path, whose end need not exist.
	Resolve func(path string) string
	// IsDir and IsFile tell whether a path is a folder, or a file, now.
	IsDir, IsFile func(path string) bool
	// Tracked tells whether git tracks files in a folder.
	Tracked func(dir string) bool
	// Glob lists what a shell pattern matches now.
	Glob func(pattern string) []string
	// HashScript returns the digest of a file's bytes, or "" if it cannot be read.
	HashScript func(path string) capability.Digest
	// Skill names the skill that a file belongs to.
	Skill func(path string) (Skill, bool)
}

// Skill is the present identity of a skill that a shell line uses.
type Skill struct {
	Name    string
	Digest  capability.Digest
	Changed string // as in Action
}

// NativeDeny is a deny in a provider's own settings. In Name and Tool, "*"
// stands for any text, and an empty one for everything.
//
//	Shell       Name is the first words of a command, or all of it if Exact
//	Skills      Name is a skill
//	Agents      Name is a sub-agent
//	MCP         Name is a server, and Tool one of its tools
//	FileWrites  Name is a path glob, as in a rule
//	Network     Name is a host, as in a rule
type NativeDeny struct {
	Category Category `json:"category"`
	Name     string   `json:"name,omitempty"`
	Tool     string   `json:"tool,omitempty"`
	Exact    bool     `json:"exact,omitempty"`
	Source   string   `json:"source"` // the file that holds it
}

// Protection is what Interlock keeps agents away from, whatever the rules say.
// Its administering commands are always protected.
type Protection struct {
	// Paths are not written, moved or removed: the data folder, the hook's
	// program and the providers' hook settings. They are globs, as in a rule.
	Paths []string
	// Folders hold hook settings. They are not replaced, or filled from elsewhere, as a whole.
	Folders []string
	// Secrets are files that no command may name: the keys and the database.
	Secrets []string
	// Ports are Interlock's own on loopback. Reaching them is at least Ask.
	Ports []int
	// Server returns the process that no command may signal, if one is running. It may be nil.
	Server func() (shell.Process, bool)
}
