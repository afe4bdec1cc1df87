// Package provider knows each coding app's files and formats. Its files are named
// for one app and one job.
package provider

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"interlock/internal/capability"
	"interlock/internal/fault"
)

// SystemRootVariable names a folder that stands in for the root of the file system
// wherever a provider keeps machine-wide files, as in a container or a test.
const SystemRootVariable = "INTERLOCK_SYSTEM_ROOT"

// PlaceVariables names the variables that say where providers' files are.
func PlaceVariables() []string {
	return []string{
		SystemRootVariable, "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME",
		"GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "GEMINI_CLI_TRUSTED_FOLDERS_PATH",
	}
}

// Machine says where the providers keep their files on one computer.
type Machine struct {
	OS         string // as runtime.GOOS
	Home       string
	SystemRoot string // stands in for the root of machine-wide folders; empty for the real one
	Getenv     func(name string) string
	Environ    func() []string
}

// ThisMachine describes the computer and user of this process.
func ThisMachine() (Machine, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Machine{}, fault.New(fault.Unavailable, "The home folder is unknown: %v.", err)
	}
	return Machine{OS: runtime.GOOS, Home: home, SystemRoot: os.Getenv(SystemRootVariable), Getenv: os.Getenv, Environ: os.Environ}, nil
}

// MachineAt describes a computer with no environment, whose files are all in the
// "home" and "system" folders of dir.
func MachineAt(dir string) Machine {
	return Machine{
		OS:         runtime.GOOS,
		Home:       filepath.Join(dir, "home"),
		SystemRoot: filepath.Join(dir, "system"),
		Getenv:     func(string) string { return "" },
		Environ:    func() []string { return nil },
	}
}

// UserDir returns the folder of a provider's user settings.
func (m Machine) UserDir(p capability.Provider) string {
	switch p {
	case capability.Claude:
		return cmp.Or(m.Getenv("CLAUDE_CONFIG_DIR"), m.home(".claude"))
	case capability.Codex:
		return cmp.Or(m.Getenv("CODEX_HOME"), m.home(".codex"))
	case capability.Gemini:
		return filepath.Join(m.geminiHome(), ".gemini")
	case capability.Cursor:
		return m.home(".cursor")
	case capability.Copilot:
		return cmp.Or(m.Getenv("COPILOT_HOME"), m.home(".copilot"))
	case capability.ClaudeDesktop:
		return m.appDir("Claude")
	default:
		return ""
	}
}

// SystemDir returns the folder of a provider's managed settings, or "" if it has none.
func (m Machine) SystemDir(p capability.Provider) string {
	const support = "/Library/Application Support/"
	switch p {
	case capability.Claude:
		return m.system("/etc/claude-code", support+"ClaudeCode", "Program Files", "ClaudeCode")
	case capability.Codex:
		return m.system("/etc/codex", "/etc/codex", "ProgramData", "OpenAI/Codex")
	case capability.Gemini:
		return m.system("/etc/gemini-cli", support+"GeminiCli", "ProgramData", "gemini-cli")
	case capability.Cursor:
		return m.system("/etc/cursor", support+"Cursor", "ProgramData", "Cursor")
	default:
		return ""
	}
}

// ServersFile returns the file that holds a provider's user-wide MCP servers.
func (m Machine) ServersFile(p capability.Provider) string {
	name := "mcp.json"
	switch p {
	case capability.Claude:
		return filepath.Join(cmp.Or(m.Getenv("CLAUDE_CONFIG_DIR"), m.Home), ".claude.json")
	case capability.Codex:
		name = "config.toml"
	case capability.Gemini:
		name = "settings.json"
	case capability.Copilot:
		name = "mcp-config.json"
	case capability.ClaudeDesktop:
		name = "claude_desktop_config.json"
	default:
	}
	return filepath.Join(m.UserDir(p), name)
}

// GeminiSystemFiles returns Gemini CLI's machine-wide settings, which override a
// user's, and its machine-wide defaults, which a user's override.
func (m Machine) GeminiSystemFiles() (settings, defaults string) {
	settings = cmp.Or(m.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(m.SystemDir(capability.Gemini), "settings.json"))
	return settings, cmp.Or(m.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(settings), "system-defaults.json"))
}

func (m Machine) geminiHome() string { return cmp.Or(m.Getenv("GEMINI_CLI_HOME"), m.Home) }

func (m Machine) home(below ...string) string {
	return filepath.Join(append([]string{m.Home}, below...)...)
}

// appDir returns where a desktop application keeps a user's settings.
func (m Machine) appDir(name string) string {
	switch m.OS {
	case "darwin":
		return m.home("Library", "Application Support", name)
	case "windows":
		return filepath.Join(cmp.Or(m.Getenv("APPDATA"), m.home("AppData", "Roaming")), name)
	default:
		return filepath.Join(cmp.Or(m.Getenv("XDG_CONFIG_HOME"), m.home(".config")), name)
	}
}

func (m Machine) system(linux, darwin, windowsBase, windows string) string {
	switch m.OS {
	case "darwin":
		return filepath.Join(m.SystemRoot, darwin)
	case "windows":
		return filepath.Join(cmp.Or(m.SystemRoot, cmp.Or(m.Getenv("SystemDrive"), "C:")+`\`), windowsBase, windows)
	default:
		return filepath.Join(m.SystemRoot, linux)
	}
}
