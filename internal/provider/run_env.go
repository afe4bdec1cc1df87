package provider

import (
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
)

var googleVariables = []string{"GOOGLE_", "GCLOUD_PROJECT", "CLOUD_ML_REGION"}

// RunEnv returns the variables of this computer that are a provider's own business: where
// its files are, the way to the network and to the keyring, its settings and, if withSignIn,
// its credentials. Another provider's key, or any other secret, is among them only if it is granted.
func (m Machine) RunEnv(p capability.Provider, granted []string, withSignIn bool) []string {
	// A name that ends in "_" is a prefix.
	names := append(PlaceVariables(), "PATH", "TMPDIR", "XDG_", "DBUS_SESSION_BUS_ADDRESS", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
	settings, signIn := m.ownVariables(p)
	names = append(names, settings...)
	env := []string{"HOME=" + m.Home}
	if m.SystemRoot != "" {
		env = append(env, SystemRootVariable+"="+m.SystemRoot)
	}
	for _, entry := range m.Environ() {
		if among(names, entry) || among(signIn, entry) {
			env = append(env, entry)
		}
	}
	return slices.DeleteFunc(append(env, granted...), func(entry string) bool { return !withSignIn && among(signIn, entry) })
}

func among(names []string, entry string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
	return slices.ContainsFunc(names, func(n string) bool {
		return strings.EqualFold(n, name) || strings.HasSuffix(n, "_") && strings.HasPrefix(name, n)
	})
}

func (m Machine) ownVariables(p capability.Provider) (settings, signIn []string) {
	switch p {
	case capability.Claude:
		return []string{"ANTHROPIC_", "CLAUDE_", "DISABLE_", "MCP_TIMEOUT", "MCP_TOOL_TIMEOUT", "MAX_THINKING_TOKENS", "API_TIMEOUT_MS"}, m.claudeSignIn()
	case capability.Codex:
		signIn = []string{"OPENAI_", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"}
		config, _ := configfile.Read(m.ServersFile(p)) // Codex says so if it is broken
		if key := config.Get("model_providers", config.Get("model_provider").Text(), "env_key").Text(); key != "" {
			signIn = append(signIn, key)
		}
		return []string{"CODEX_"}, signIn
	}
	return []string{"GEMINI_", "SEATBELT_PROFILE", "SANDBOX_"}, append([]string{"GEMINI_API_KEY"}, googleVariables...)
}
