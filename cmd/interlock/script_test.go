package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"interlock/internal/provider"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"interlock": main})
}

// TestScripts runs testdata/*.txtar, each with a scratch home, a scratch data
// folder and a free $PORT.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("USERPROFILE", home)
			env.Setenv(provider.SystemRootVariable, filepath.Join(env.WorkDir, "system"))
			env.Setenv("INTERLOCK_DATA", filepath.Join(env.WorkDir, "data"))
			env.Setenv("PORT", strconv.Itoa(stationtest.FreePort(t)))
			return os.MkdirAll(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// ready waits for the server that "exec interlock serve ... &" started.
			"ready": func(ts *testscript.TestScript, _ bool, _ []string) {
				stationtest.Eventually(t, "the server is ready", func() bool { return healthy(ts.Getenv("INTERLOCK_DATA")) })
			},
			// pid NAME puts the server's process id into a variable.
			"pid": func(ts *testscript.TestScript, _ bool, args []string) {
				presence, err := station.Present(ts.Getenv("INTERLOCK_DATA"))
				ts.Check(err)
				ts.Setenv(args[0], strconv.Itoa(presence.Process.ID))
			},
			// keep NAME puts the last command's output into a variable.
			"keep": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
		},
	})
}

func healthy(data string) bool {
	address, err := station.Address(data)
	if err != nil {
		return false
	}
	response, err := http.Get("http://" + address + "/healthz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}
