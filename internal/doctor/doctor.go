// Package doctor checks the parts between a provider and the station one by one,
// so that one that works is never taken as proof of another. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/service"
	"interlock/internal/station"
	"interlock/internal/upstream"
	"interlock/internal/version"
)

// patience bounds each check that waits for the server.
const patience = 15 * time.Second

// Check is the answer to one question.
type Check struct {
	Part    string             `json:"part"` // Interlock, Transport or a provider's name
	Name    string             `json:"name"`
	Finding capability.Finding `json:"finding"`
	// Failed is set for a No that is a fault, and not for one that may be the person's choice.
	Failed bool   `json:"failed"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitzero"` // for Unknown, the step that would tell
}

// The parts that are not providers.
const (
	itself    = "Interlock"
	transport = "Transport"
)

// question is a check before its answer.
type question struct{ part, name string }

func (q question) yes(detail string) Check {
	return Check{q.part, q.name, capability.Yes, false, detail, ""}
}

func (q question) no(detail, fix string) Check {
	return Check{q.part, q.name, capability.No, true, detail, fix}
}

func (q question) notChosen(detail, fix string) Check {
	return Check{q.part, q.name, capability.No, false, detail, fix}
}

func (q question) unknown(detail, next string) Check {
	return Check{q.part, q.name, capability.Unknown, false, detail, next}
}

type examination struct {
	station.Config
	station *station.Station // nil if the data cannot be opened
	server  station.Presence // without an address if none runs
}

// Examine runs every check. It needs no sign-in, and goes on with what it can if the data is broken.
func Examine(ctx context.Context, config station.Config) []Check {
	e := examination{Config: config}
	e.server, _ = station.Present(config.Data) // the server's check reports this
	s, err := station.OpenExisting(ctx, config)
	if err == nil {
		e.station = s
		defer s.Close() //nolint:errcheck // nothing was written
	}
	return slices.Concat(
		[]Check{e.data(ctx, err), e.running(), e.keys(), e.program(), e.background(ctx), e.pages(ctx), e.socket(), e.endpoint(ctx)},
		e.link(),
		e.providers(ctx),
	)
}

func (e examination) data(ctx context.Context, failure error) Check {
	q, key := question{itself, "Data"}, ""
	if failure == nil && !e.station.Settings.View().Adopted { // a host needs no admin
		key, failure = e.station.Accounts.SetupKey(ctx)
	}
	switch {
	case failure != nil:
		return q.no(failure.Error(), "")
	case key != "":
		return q.no("It has no admin, so nobody can answer an Ask.", "Run `interlock setup --user NAME`.")
	}
	return q.yes(e.Data)
}

func (e examination) running() Check {
	q := question{itself, "Server"}
	switch {
	case e.server.Address == "":
		return q.no("It is not running: the endpoint is closed, and hooks deny what would ask.", "Run `interlock serve`, or `interlock service install`.")
	case e.server.Version == version.String():
		return q.yes("Version " + e.server.Version + ".")
	}
	fix := "Stop `interlock serve` and start it again."
	if e.server.Service {
		fix = "Run `interlock update`."
	}
	return q.no(fmt.Sprintf("It runs version %s, and this program is %s.", e.server.Version, version.String()), fix)
}

// keys asks the server, since only its way to the OS keyring counts.
func (e examination) keys() Check {
	q := question{itself, "Keys"}
	switch {
	case e.server.Address == "":
		return q.unknown(noServer, "")
	case e.server.Keys != "":
		return q.no(e.server.Keys, "")
	}
	return q.yes("The server can decrypt all that is in Environment.")
}

func (e examination) program() Check {
	q, installer := question{itself, "Program copy"}, e.Installer()
	if !installer.HasProgram() {
		return q.notChosen("There is none until a provider is connected or the service installed.", "")
	}
	if err := installer.CheckProgram(); err != nil {
		return q.no(err.Error(), "Run `interlock update`.")
	}
	return q.yes(installer.StableProgram())
}

func (e examination) background(ctx context.Context) Check {
	q := question{itself, "Service"}
	switch status := e.Background().Status(ctx); status.State {
	case service.Serving, service.Standby:
		return q.yes(status.Summary)
	case service.Stopped:
		return q.no(status.Summary, "")
	case service.Absent:
		return q.notChosen("It is not installed.", "To start Interlock at each logon, run `interlock service install`.")
	default:
		return q.notChosen(status.Summary, "")
	}
}

const noServer = "No server is running."

func (e examination) pages(ctx context.Context) Check {
	q, link := question{transport, "Pages"}, "http://"+e.server.Address
	if e.server.Address == "" {
		return q.unknown(noServer, "")
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link+"/healthz", nil)
	if err != nil {
		return q.no(err.Error(), restart)
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return q.no(fmt.Sprintf("%s does not answer: %v.", link, err), restart)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return q.no(link+" answers "+response.Status+".", restart)
	}
	return q.yes(link)
}

const restart = "Stop the server and start it again."

func (e examination) socket() Check {
	q := question{transport, "Hooks' socket"}
	if e.server.Address == "" {
		return q.unknown(noServer, "")
	}
	if err := e.Installer().TestSocket(); err != nil {
		return q.no(err.Error(), restart)
	}
	return q.yes("The server answered a test message.")
}

func (e examination) endpoint(ctx context.Context) Check {
	q := question{transport, "Endpoint"}
	switch {
	case e.server.Address == "":
		return q.unknown(noServer, "")
	case e.station == nil:
		return q.unknown(noData, "")
	}
	access := e.station.Settings.View().Access
	switch {
	case !access.On && e.station.Settings.View().Adopted:
		return q.notChosen("Agent access is off.", "To open it, run `interlock access on` at the station.")
	case !access.On:
		return q.notChosen("Agent access is off.", "To open it, run `interlock access on`.")
	case e.server.Link.RunsNothing:
		return q.notChosen(e.server.Problem, "")
	case e.server.Problem != "": // the port is another program's
		return q.no(e.server.Problem, "")
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := e.station.Pool.Inspect(ctx, upstream.Spec{Config: capability.Server{Transport: capability.HTTP, URL: access.URL()}}); err != nil {
		return q.no(fmt.Sprintf("%s failed an MCP handshake: %v", access.URL(), err), restart)
	}
	return q.yes(access.URL() + " listed its tools to an MCP client.")
}

const noData = "The data cannot be read."

func (e examination) providers(ctx context.Context) []Check {
	q := question{"Providers", "Found"}
	if e.station == nil {
		return []Check{q.unknown(noData, "If a provider is blocked meanwhile, `interlock disconnect` works without it.")}
	}
	standings, err := e.station.Hooks.Enforcement(ctx, account.System, "")
	if err != nil {
		return []Check{q.no(err.Error(), "")}
	}
	var checks []Check
	for _, standing := range standings {
		checks = append(checks, e.provider(ctx, standing)...)
	}
	if len(checks) == 0 {
		return []Check{q.notChosen("Claude Code, Codex, Gemini CLI and Cursor have no settings in "+e.Machine.Home+".", "")}
	}
	return checks
}
