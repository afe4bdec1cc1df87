package provider

import (
	"path/filepath"
	"slices"
	"strings"

	"interlock/internal/capability"
	"interlock/internal/configfile"
	"interlock/internal/fault"
)

const loopbackHost = "127.0.0.1"

// spareLoopback returns the variables that keep the endpoint and the model route, and
// their tokens, away from the proxy that env names. The providers make no such exception.
func spareLoopback(p capability.Provider, env []string) []string {
	proxied, spared := false, []string{loopbackHost, "localhost"}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		switch strings.ToUpper(name) {
		case "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY":
			proxied = proxied || value != ""
		case "NO_PROXY":
			for _, host := range hostList(value) {
				if !slices.Contains(spared, host) && !strings.HasPrefix(host, "$") {
					spared = append(spared, host)
				}
			}
		}
	}
	switch list := strings.Join(spared, ","); {
	case !proxied:
		return nil
	case !slices.Contains(spared, "*"):
		return []string{"NO_PROXY=" + list, "no_proxy=" + list}
	case p == capability.Codex: // its "*" covers names, but no address
		return []string{"NO_PROXY=" + list, "no_proxy=*"}
	}
	return []string{"NO_PROXY=*", "no_proxy=*"} // some programs know it only alone
}

func hostList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

// dotenvProxies returns what a .env file says of proxies, as NAME=value. Like the providers,
// it passes over a line that it does not understand.
func dotenvProxies(file string) (env []string) {
	content, _ := configfile.ReadBytes(file) // then the provider has not read it either
	for line := range strings.Lines(string(configfile.Text(content))) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if name = strings.TrimSpace(name); namesProxy(name) {
			value, _, _ = strings.Cut(value, " #")
			env = append(env, name+"="+strings.Trim(strings.TrimSpace(value), "\"'`"))
		}
	}
	return env
}

func namesProxy(name string) bool {
	return slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}, strings.ToUpper(name))
}

// geminiSpareLoopback allows for Gemini CLI's .env files, which fill in what its environment lacks.
// It loads the nearest, or by a setting the user's own, so a proxy in any of them counts.
func (m Machine) geminiSpareLoopback(r Run) []string {
	env, nearest := slices.Clone(r.Env), true
	for _, dir := range append(lineage(r.Folder), m.geminiHome()) {
		for _, file := range []string{filepath.Join(dir, ".gemini", ".env"), filepath.Join(dir, ".env")} {
			env = append(env, slices.DeleteFunc(dotenvProxies(file), func(entry string) bool { return !nearest && among([]string{"NO_PROXY"}, entry) })...)
			nearest = nearest && !exists(file)
		}
	}
	return spareLoopback(capability.Gemini, env)
}

// codexSpareLoopback allows for Codex's .env file. That beats its environment, so a
// NO_PROXY in it cannot be mended for a run.
func (m Machine) codexSpareLoopback(r Run) ([]string, error) {
	file := filepath.Join(m.UserDir(capability.Codex), ".env")
	own := dotenvProxies(file)
	env, values := slices.Concat(r.Env, own), map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	proxied := values["HTTP_PROXY"]+values["http_proxy"]+values["ALL_PROXY"]+values["all_proxy"] != ""
	spared := !slices.Contains(own, "NO_PROXY="+values["NO_PROXY"]) || slices.ContainsFunc(hostList(values["NO_PROXY"]), func(host string) bool {
		return slices.Contains([]string{loopbackHost, "127.0.0.0/8", "$NO_PROXY", "${NO_PROXY}"}, host)
	})
	if proxied && !spared && r.Endpoint+r.Route.URL != "" {
		return nil, fault.New(fault.Invalid, "Codex would send its calls to Interlock, and their tokens, through a proxy. Add %s to NO_PROXY in %s.", loopbackHost, file)
	}
	return spareLoopback(capability.Codex, env), nil
}

// claudeSpareLoopback allows for the variables in Claude Code's settings, which beat its environment.
func (m Machine) claudeSpareLoopback(r Run) []string {
	env := slices.Clone(r.Env)
	for _, file := range append(m.claudeProjectSettings(r.Folder), m.HooksFile(capability.Claude)) {
		settings, _ := configfile.Read(file) // Claude Code ignores a broken one
		for _, variable := range settings.Get("env").Items() {
			if namesProxy(variable.Name()) {
				env = append(env, variable.Name()+"="+variable.Text())
			}
		}
	}
	return spareLoopback(capability.Claude, env)
}
