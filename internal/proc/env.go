package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// inherited are the variables without which ordinary programs cannot find
// their tools, home, language or certificates. None of them holds a credential.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE",
	"PROGRAMDATA", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE", "WINDIR",
}

// MinimalEnv returns the part of Interlock's environment that any program may have.
func MinimalEnv() []string {
	env := []string{} // with nil, a program would inherit everything
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// DesktopEnv returns the environment of a program that talks to the user's session, and may need any of it.
func DesktopEnv() []string { return withoutToken(os.Environ()) }

// withoutToken never returns nil, which would make the program inherit everything.
func withoutToken(env []string) []string {
	return slices.DeleteFunc(append([]string{}, env...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.EqualFold(name, "INTERLOCK_TOKEN")
	})
}

// LookPath returns the absolute path of the file that Start would run for a
// program, in that folder and environment.
func LookPath(program, dir string, env []string) (string, error) {
	if filepath.Base(program) != program {
		path := program
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		path, err := filepath.Abs(path)
		if err == nil {
			path, err = exec.LookPath(path)
		}
		if err != nil {
			return "", fmt.Errorf("the program %s does not exist or is not executable", program)
		}
		return path, nil
	}
	for _, folder := range filepath.SplitList(searchPath(env)) {
		// A relative entry would let the working folder supply the program.
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("the program %s was not found in PATH", program)
}

func searchPath(env []string) string {
	for _, entry := range slices.Backward(env) {
		name, value, _ := strings.Cut(entry, "=")
		if name == "PATH" || runtime.GOOS == "windows" && strings.EqualFold(name, "PATH") {
			return value
		}
	}
	return ""
}
