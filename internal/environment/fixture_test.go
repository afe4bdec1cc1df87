package environment_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/environment"
	"interlock/internal/mcptest"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
	"interlock/internal/vault"
	"interlock/internal/wire"
)

const planted = "plum-orchard-lantern"

// world is a real station.
type world struct {
	*station.Station
	t *testing.T
}

func newWorld(t *testing.T) world { return world{New(t), t} }

func (w world) restart() world {
	Must(w.t, w.Close())
	again := world{Open(w.t, w.Config), w.t}
	Eventually(w.t, "the key was looked for", func() bool {
		key, _ := again.Environment.Key(Admin)
		return !strings.Contains(key.Problem, "not been read yet")
	})
	return again
}

// withAnyHost takes every name for that of a joined host.
func (w world) withAnyHost() world {
	safe := vault.NewSafe(w.Data, false)
	safe.Unlock()
	w.Environment = environment.New(environment.Config{
		Store: w.Store, Journal: w.Journal, Vault: w.Vault, Safe: safe, Settings: w.Settings,
		Host: func(name string) (string, string, error) { return name, name, nil },
	})
	return w
}

func (w world) project(name string) string {
	project, err := w.Settings.AddProject(w.t.Context(), Admin, name, w.t.TempDir())
	Must(w.t, err)
	return project.ID
}

func (w world) try(project, name string, kind environment.Kind, value string, grants ...environment.Grant) error {
	return w.Environment.Set(w.t.Context(), Admin, environment.Setting{Ref: environment.Ref{Project: project, Name: name}, Kind: kind, Value: value, Grants: grants})
}

func (w world) set(project, name string, kind environment.Kind, value string, grants ...environment.Grant) {
	w.t.Helper()
	Must(w.t, w.try(project, name, kind, value, grants...))
}

func (w world) list() []environment.Entry {
	entries, err := w.Environment.List(Admin)
	Must(w.t, err)
	return entries
}

func server(name string) environment.Grant {
	return environment.Grant{Server: environment.Server{Name: name}}
}

func tasks(project string, provider capability.Provider, host string) environment.Grant {
	return environment.Grant{Tasks: true, Provider: provider, Server: environment.Server{Project: project, Host: host}}
}

func (w world) wantExecution(project string, provider capability.Provider, want string) {
	w.t.Helper()
	got, err := w.Environment.ForExecution(project, provider)
	if err != nil || strings.Join(got, " ") != want {
		w.t.Errorf("a run of %s gets %q, %v; want %q", provider, got, err, want)
	}
}

// local returns a real MCP server, whose tool env prints its environment.
func (w world) local(name string, env ...string) capability.Server {
	config := mcptest.Stdio(w.t, wire.Legacy, name)
	for i := 0; i < len(env); i += 2 {
		config.Env[env[i]] = env[i+1]
	}
	return config
}

func (w world) add(name string, config capability.Server) catalog.Ref {
	w.t.Helper()
	added, err := w.Catalog.AddServer(w.t.Context(), Admin, catalog.NewServer{Name: name, Server: config, Replace: true})
	Must(w.t, err)
	return added[0].Ref
}

func (w world) approve(ref catalog.Ref) error {
	_, err := w.Catalog.Approve(w.t.Context(), Admin, catalog.Approval{Ref: ref})
	return err
}

// client opens the endpoint with the areas that these tests use.
func (w world) client() *mcptest.Client {
	w.t.Cleanup(Endpoint(w.Station).Close)
	access, err := w.Settings.OpenAt(w.t.Context(), Admin, FreePort(w.t))
	Must(w.t, err)
	_, err = w.Settings.SetAreas(w.t.Context(), Admin, true, capability.AreaConnectedActions, capability.AreaEnvironment)
	Must(w.t, err)
	return mcptest.Dial(w.t, access.URL(), wire.Modern)
}

// wantStoredNowhere looks for the planted secret in every file of the data folder.
func (w world) wantStoredNowhere() {
	w.t.Helper()
	files, _ := filepath.Glob(filepath.Join(w.Data, "*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); strings.Contains(string(content), planted) {
			w.t.Errorf("%s holds the secret", filepath.Base(file))
		}
	}
}

// has checks a text. A want that begins with "!" must be absent.
func has(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if part, absent := strings.CutPrefix(want, "!"); strings.Contains(text, part) == absent {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal with %q", err, words)
	}
}
