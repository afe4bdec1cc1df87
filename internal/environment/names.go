package environment

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/vault"
)

// The limits.
const (
	MaxValue   = 32 << 10
	maxTotal   = 2 << 20 // of all values
	maxName    = 128
	maxEntries = 1000
	maxGrants  = 100
)

const nameLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

// steering are the variables that choose what a process runs, loads or trusts, or
// where it finds its settings. No digest covers a value that is kept here, so these
// belong in a server's own configuration.
const steering = `
	PATH PATHEXT HOME USERPROFILE APPDATA LOCALAPPDATA SYSTEMROOT WINDIR COMSPEC XDG_*
	LD_PRELOAD* LD_LIBRARY_* LD_AUDIT* LD_DEBUG* LD_PROFILE* LD_ORIGIN_PATH LD_RUN_PATH DYLD_* GCONV_PATH GLIBC_TUNABLES LOCPATH NLSPATH HOSTALIASES
	SHELL SHELLOPTS BASHOPTS BASH_* ENV ZDOTDIR FPATH CDPATH IFS PS4 PROMPT_COMMAND PSMODULEPATH
	EDITOR VISUAL PAGER MANPAGER BROWSER LESSOPEN LESSCLOSE *_ASKPASS CC CXX MAKEFLAGS MAKEFILES
	NODE_OPTIONS NODE_PATH NODE_REPL_* NODE_COMPILE_CACHE NODE_EXTRA_CA_CERTS NODE_TLS_REJECT_UNAUTHORIZED NPM_CONFIG_* YARN_* PNPM_* COREPACK_* BUN_* DENO_* ELECTRON_*
	PYTHONPATH PYTHONHOME PYTHONSTARTUP PYTHONUSERBASE PYTHONWARNINGS PYTHONBREAKPOINT PYTHONINSPECT PYTHONEXECUTABLE PYTHONPLATLIBDIR PYTHONPYCACHEPREFIX
	PYTEST_ADDOPTS PYTEST_PLUGINS VIRTUAL_ENV PIP_* PIPX_* UV_* CONDA_* PYENV_*
	RUBYOPT RUBYLIB GEM_HOME GEM_PATH BUNDLE_GEMFILE PERL5* PERLLIB PHPRC PHP_INI_SCAN_DIR LUA_*
	CLASSPATH JAVA_HOME *JAVA_OPTIONS JAVA_TOOL_OPTIONS JAVA_OPTS MAVEN_OPTS GRADLE_OPTS
	DOTNET_STARTUP_HOOKS DOTNET_ROOT* DOTNET_ADDITIONAL_DEPS CORECLR_* COR_*PROFIL*
	GOFLAGS GOPROXY GOROOT GOPATH GOENV GOTOOLCHAIN GOCACHEPROG RUSTC* RUSTFLAGS RUSTUP_* CARGO_HOME CARGO_BUILD_* CARGO_TARGET_*
	GIT_SSH* GIT_CONFIG* GIT_EXEC_PATH GIT_EXTERNAL_DIFF GIT_PROXY_COMMAND GIT_*EDITOR GIT_PAGER GIT_DIR GIT_TEMPLATE_DIR GIT_SSL_*
	DOCKER_HOST DOCKER_CONFIG DOCKER_CONTEXT OPENSSL_* SSL_CERT_* SSLKEYLOGFILE *_CA_BUNDLE
	CLAUDE_CONFIG_DIR CLAUDE_ENV_FILE CLAUDE_CODE_* CODEX_* GEMINI_CLI_* GEMINI_SANDBOX* GEMINI_SYSTEM_MD SANDBOX SANDBOX_FLAGS SEATBELT_PROFILE`

// steers reports whether a variable of that name could make a process run something else than was approved.
func steers(name string) bool {
	name = strings.ToUpper(name)
	if strings.HasPrefix(name, "INTERLOCK_") {
		return true
	}
	for _, credential := range []string{"_TOKEN", "_API_KEY", "_PASSWORD"} {
		if strings.HasSuffix(name, credential) {
			return false
		}
	}
	return slices.ContainsFunc(strings.Fields(steering), func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // every pattern is well formed
		return matches
	})
}

func wellFormed(name string) bool {
	return name != "" && len(name) <= maxName && strings.Trim(name, nameLetters) == "" && name[0] > '9' && capability.MaskText(name) == name
}

// checkName repeats no name that is malformed, since it may be a value in the wrong field.
func checkName(name string) error {
	switch {
	case name == "":
		return fault.Field("name", "Give it a name, such as GITHUB_TOKEN.")
	case !wellFormed(name):
		return fault.Field("name", "A name has up to %d letters, digits and underscores, does not start with a digit, and is not itself a token.", maxName)
	case steers(name):
		return fault.Field("name", "%s can change what a process runs, and no approval would cover its value. Put it in the configuration of the server that needs it.", name)
	}
	return nil
}

func checkValue(kind Kind, value string) error {
	switch {
	case !slices.Contains(Kinds, kind):
		return fault.Field("kind", "The kind must be variable, secret or use-only.")
	case len(value) > MaxValue:
		return fault.Field("value", "A value can have 32 KiB at most.")
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return fault.Field("value", "A value must be text, in UTF-8 and with no null character.")
	case kind != Variable && strings.TrimSpace(value) == "":
		return fault.Field("value", "Give the secret's value.")
	case kind != Variable && !maskable(value):
		return fault.Field("value", "A secret needs at least %d characters, or it could not be masked. Keep a shorter value as a variable, which only admins can read here.", vault.MinSecret)
	}
	return nil
}

func maskable(value string) bool { return len(strings.TrimSpace(value)) >= vault.MinSecret }

// looksSecret reports whether a value, or its name, gives it away as a credential.
func looksSecret(name, value string) bool { return capability.MaskValue(name, value) != value }
