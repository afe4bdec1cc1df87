package provider

import (
	"path/filepath"
	"slices"

	"interlock/internal/capability"
)

// Install is the evidence that a provider is on a computer and signed in. It comes
// from what exists: nothing is run, and no credential is looked at. A program may
// be off the PATH and a sign-in in the system's keychain, so neither is ever a No.
type Install struct {
	Provider  capability.Provider `json:"provider"`
	Installed capability.Finding  `json:"installed"`
	Program   string              `json:"program,omitempty"`
	Settings  string              `json:"settings,omitempty"` // its settings folder, if there is one
	SignedIn  capability.Finding  `json:"signed_in"`
	SignIn    string              `json:"sign_in,omitempty"` // the file or variable that shows it
}

// signs are the names by which a provider shows itself.
type signs struct {
	programs, apps []string
	credentials    string
	variables      []string
}

func signsOf(p capability.Provider) signs {
	switch p {
	case capability.Claude:
		return signs{[]string{"claude"}, nil, ".credentials.json",
			[]string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX"}}
	case capability.Codex:
		return signs{[]string{"codex"}, []string{"Codex"}, "auth.json", []string{"CODEX_API_KEY", "OPENAI_API_KEY"}}
	case capability.Gemini:
		return signs{[]string{"gemini"}, nil, "oauth_creds.json", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"}}
	case capability.Cursor:
		return signs{[]string{"cursor", "cursor-agent"}, []string{"Cursor"}, "", []string{"CURSOR_API_KEY"}}
	case capability.Copilot:
		return signs{[]string{"copilot", "code", "code-insiders"}, []string{"Visual Studio Code"}, "", []string{"COPILOT_GITHUB_TOKEN"}}
	default:
		return signs{programs: []string{"claude-desktop"}, apps: []string{"Claude"}}
	}
}

// Install returns the present evidence about one provider.
func (s *Scanner) Install(p capability.Provider) Install { return s.newDisk(scope{}).install(p) }

func (d *disk) install(p capability.Provider) Install {
	m, signs := d.Machine, signsOf(p)
	install := Install{Provider: p, Installed: capability.Unknown, SignedIn: capability.Unknown, Program: firstExisting(m.programPaths(signs))}
	if install.Program != "" {
		install.Installed = capability.Yes
	}
	settings := []string{m.UserDir(p), m.ServersFile(p)}
	if p == capability.Copilot {
		settings = append(settings, m.appDir(vsCodeEditions[0]))
	}
	install.Settings = firstExisting(settings)

	if i := slices.IndexFunc(signs.variables, func(name string) bool { return m.Getenv(name) != "" }); i >= 0 {
		install.SignIn = "the variable " + signs.variables[i]
	}
	if file := filepath.Join(m.UserDir(p), signs.credentials); signs.credentials != "" && exists(file) {
		install.SignIn = file
	} else if p == capability.Claude && d.document(m.ServersFile(p)).Get("oauthAccount").Raw().Kind() == '{' {
		install.SignIn = m.ServersFile(p)
	}
	if install.SignIn != "" {
		install.SignedIn = capability.Yes
	}
	return install
}

func (m Machine) programPaths(s signs) []string {
	dirs := append(filepath.SplitList(m.Getenv("PATH")), m.home(".local", "bin"), m.home(".claude", "local"), m.home(".npm-global", "bin"))
	endings := []string{""}
	var paths []string
	switch m.OS {
	case "windows":
		dirs, endings = append(dirs, m.appDir("npm")), []string{".exe", ".cmd"}
	case "darwin":
		dirs = append(dirs, filepath.Join(m.SystemRoot, "/opt/homebrew/bin"))
		for _, app := range s.apps {
			paths = append(paths, filepath.Join(m.SystemRoot, "/Applications", app+".app"), m.home("Applications", app+".app"))
		}
	}
	for _, dir := range dirs {
		for _, program := range s.programs {
			for _, ending := range endings {
				if filepath.IsAbs(dir) {
					paths = append(paths, filepath.Join(dir, program+ending))
				}
			}
		}
	}
	return paths
}

func firstExisting(paths []string) string {
	if i := slices.IndexFunc(paths, exists); i >= 0 {
		return paths[i]
	}
	return ""
}
