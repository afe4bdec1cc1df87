package hook

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/configfile"
	"interlock/internal/fault"
	"interlock/internal/hook/courier"
	"interlock/internal/journal"
	"interlock/internal/proc"
	"interlock/internal/provider"
	"interlock/internal/settings"
)

// A test run sends an event that no provider has, and is answered only by a hook that reached the station.
const (
	probeEvent   = "InterlockTestRun"
	probePayload = `{"hook_event_name":"` + probeEvent + `"}`
	probeReply   = "Interlock's hook works.\n"
)

// Installer changes providers' settings. It needs no database.
type Installer struct {
	Machine provider.Machine
	Data    string // the data folder
	Program string // the one to install; empty for the one that is running
}

// Options are the choices in connecting.
type Options struct {
	Terminal    bool // Claude Code asks in its own terminal
	PythonCache bool // Python's caches stay out of skill folders
	Trust       bool // this counts as the review that Codex wants
}

// Preview is what connecting or disconnecting would do. It holds no secret.
type Preview struct {
	Provider capability.Provider
	Files    []FileChange // none if there is nothing to change
	Notes    []string
	// Stamp is the same for two previews only if they show the same changes.
	Stamp string

	plans []configfile.Plan
}

// FileChange is the change of one file.
type FileChange struct{ Path, Diff string }

// CheckProvider refuses a provider that has no hooks for Interlock.
func CheckProvider(p capability.Provider) error {
	if !slices.Contains(provider.Hooked(), p) {
		return fault.New(fault.NotFound, "%q is not a provider with hooks. Name claude, codex, gemini or cursor.", string(p))
	}
	return nil
}

func preview(p capability.Provider, changes provider.Changes) Preview {
	shown, stamp := Preview{Provider: p, Notes: changes.Notes, plans: changes.Plans}, sha256.New()
	for _, plan := range changes.Plans {
		change := FileChange{plan.Path, plan.Diff()}
		shown.Files = append(shown.Files, change)
		_, _ = fmt.Fprintf(stamp, "%q", change)
	}
	shown.Stamp = hex.EncodeToString(stamp.Sum(nil))
	return shown
}

// Command returns what connecting tells a provider to run.
func (i Installer) Command(p capability.Provider, terminal bool) provider.HookCommand {
	return provider.HookCommand{Provider: p, Program: i.StableProgram(), Data: i.Data, Terminal: terminal}
}

// PreviewConnect shows what connecting would change, with the endpoint's entry while access is on.
func (i Installer) PreviewConnect(p capability.Provider, options Options, access settings.Access) (Preview, error) {
	switch err := CheckProvider(p); {
	case err != nil:
		return Preview{}, err
	case options.Terminal && p != capability.Claude:
		return Preview{}, fault.New(fault.Invalid, "Only Claude Code can ask in its own terminal. %s would run the action, or hang.", p.Title())
	case options.Trust && p != capability.Codex:
		return Preview{}, fault.New(fault.Invalid, "Only Codex needs its hooks marked as trusted.")
	}
	connection := provider.Connection{HookCommand: i.Command(p, options.Terminal), PythonCache: options.PythonCache, Trust: options.Trust}
	if access.On {
		connection.Endpoint = access.URL()
	}
	changes, err := i.Machine.PlanConnect(connection)
	if err != nil {
		return Preview{}, err
	}
	if !access.On {
		changes.Notes = append(changes.Notes, "Agent access is off, so the endpoint is not added. Connect again once it is on.")
	}
	for _, off := range i.Machine.HookSetup(p).Off {
		changes.Notes = append(changes.Notes, "The hooks will not run until this is changed: "+off.String()+".")
	}
	return preview(p, changes), nil
}

// PreviewDisconnect shows what disconnecting would change.
func (i Installer) PreviewDisconnect(p capability.Provider) (Preview, error) {
	if err := CheckProvider(p); err != nil {
		return Preview{}, err
	}
	changes, err := i.Machine.PlanDisconnect(p)
	return preview(p, changes), err
}

// Apply makes all of the previewed changes or none, and none to a file that has changed since.
func (p Preview) Apply() error { return configfile.ApplyAll(p.plans...) }

// TestRun runs the hook's line as the provider would.
func (i Installer) TestRun(ctx context.Context, command provider.HookCommand) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	shell := i.Machine.HookShell(command.Provider, i.Machine.HookLine(command))
	run := exec.CommandContext(ctx, shell[0], shell[1:]...)
	run.Env, run.Stdin = proc.MinimalEnv(), strings.NewReader(probePayload)
	output, err := run.CombinedOutput()
	if string(output) == probeReply && err == nil {
		return nil
	}
	if err != nil {
		output = fmt.Appendf(output, " (%v)", err)
	}
	return fault.New(fault.Unavailable, "%s", strings.TrimSpace(string(output)))
}

// TestSocket sends a test run's message straight to the server.
func (i Installer) TestSocket() error {
	reply, err := courier.Send(i.Data, courier.Request{Provider: string(capability.Claude), Wait: time.Second, Payload: []byte(probePayload)})
	if err != nil || string(reply) != probeReply {
		return fault.New(fault.Unavailable, "%s did not answer a test message.", courier.Socket(i.Data))
	}
	return nil
}

// Connect installs the hooks once they have passed a test run. It is refused
// unless it would make the changes of the preview with that stamp.
func (s *Service) Connect(ctx context.Context, actor account.Actor, p capability.Provider, options Options, stamp string) error {
	return s.change(ctx, actor, "Connected", stamp, func() (Preview, error) {
		if _, err := s.PreviewConnect(p, options, settings.Access{}); err != nil {
			return Preview{}, err
		}
		if err := s.KeepProgram(); err != nil {
			return Preview{}, err
		}
		if err := s.TestRun(ctx, s.Command(p, options.Terminal)); err != nil {
			return Preview{}, fault.New(fault.Unavailable, "The hook failed its test run, so nothing was changed: %v", err)
		}
		return s.PreviewConnect(p, options, s.Settings.View().Access)
	})
}

// Disconnect removes the hooks, as the preview with that stamp showed.
func (s *Service) Disconnect(ctx context.Context, actor account.Actor, p capability.Provider, stamp string) error {
	return s.change(ctx, actor, "Disconnected", stamp, func() (Preview, error) { return s.PreviewDisconnect(p) })
}

func (s *Service) change(ctx context.Context, actor account.Actor, verb, stamp string, plan func() (Preview, error)) error {
	if err := actor.Need(account.ManageAgent); err != nil {
		return err
	}
	planned, err := plan()
	switch {
	case err != nil:
		return err
	case planned.Stamp != stamp:
		return fault.New(fault.Conflict, "The settings changed after they were previewed, so nothing was done. Look at the changes again.")
	}
	if err := planned.Apply(); err != nil {
		return err
	}
	return s.Record(ctx, actor, verb, planned)
}

// Record journals changes that were applied, with what was done to the provider.
func (s *Service) Record(ctx context.Context, actor account.Actor, verb string, applied Preview) error {
	if len(applied.Files) == 0 {
		return nil
	}
	var paths []string
	for _, file := range applied.Files {
		paths = append(paths, file.Path)
	}
	_, err := s.Journal.Append(context.WithoutCancel(ctx), journal.Event{
		Area: journal.AreaStation, Kind: journal.KindChange, Name: applied.Provider.Title(), Actor: actor.Label(),
		Caller: journal.Caller{Provider: applied.Provider}, Preview: verb + ", by changing " + strings.Join(paths, " and ") + ".",
	})
	return err
}

// ApproveInstalled approves the provider's waiting servers and skills as they
// stand, so that only a change of one asks. It starts none of them.
func (s *Service) ApproveInstalled(ctx context.Context, actor account.Actor, p capability.Provider) ([]catalog.Pinned, error) {
	if err := actor.Need(account.Review); err != nil {
		return nil, err
	}
	waiting, err := s.Catalog.Installed(ctx, actor, p)
	if err != nil || len(waiting) == 0 {
		return nil, err
	}
	return s.Catalog.Approve(ctx, actor, waiting...)
}
