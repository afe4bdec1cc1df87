package provider

import (
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

// claudeClouds are the variables that send Claude Code's requests elsewhere than to
// ANTHROPIC_BASE_URL, each with those that hold its credentials.
var claudeClouds = [...]struct {
	variable string
	signIn   []string
}{
	{"CLAUDE_CODE_USE_BEDROCK", []string{"AWS_"}},
	{"CLAUDE_CODE_USE_MANTLE", []string{"AWS_"}},
	{"CLAUDE_CODE_USE_ANTHROPIC_AWS", []string{"AWS_"}},
	{"CLAUDE_CODE_USE_VERTEX", googleVariables},
	{"CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", googleVariables},
	{"CLAUDE_CODE_USE_FOUNDRY", nil},
	{"CLAUDE_CODE_USE_GATEWAY", nil},
	{"ANTHROPIC_UNIX_SOCKET", nil},
}

// claudeSettingsEnv returns the variables in the user's settings, which beat those of the process.
func (m Machine) claudeSettingsEnv() configfile.Node {
	settings, _ := configfile.Read(m.HooksFile(capability.Claude)) // Claude Code ignores a broken one
	return settings.Get("env")
}

func (m Machine) claudeSignIn() []string {
	names := []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_FOUNDRY_", "ANTHROPIC_AWS_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_USE_"}
	set := m.claudeSettingsEnv()
	for _, cloud := range claudeClouds {
		if m.Getenv(cloud.variable) != "" || set.Get(cloud.variable).Text() != "" {
			names = append(names, cloud.signIn...)
		}
	}
	return names
}

// claudeRunEnv returns the variables that must beat those in the user's settings.
func (m Machine) claudeRunEnv(r Run) map[string]string {
	env, route := map[string]string{}, r.Route
	for _, entry := range m.claudeSpareLoopback(r) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	if route.URL != "" {
		env["ANTHROPIC_BASE_URL"], env["ANTHROPIC_AUTH_TOKEN"], env["ANTHROPIC_API_KEY"] = route.URL, route.Token, ""
		for _, cloud := range claudeClouds {
			env[cloud.variable] = ""
		}
	}
	return env
}
