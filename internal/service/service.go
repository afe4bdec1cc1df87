// Package service keeps a station running in the background, from the user's
// logon on: as a systemd user unit, a launchd agent or a scheduled task.
package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"interlock/internal/configfile"
	"interlock/internal/fault"
	"interlock/internal/hook"
	"interlock/internal/loopback"
	"interlock/internal/proc"
	"interlock/internal/routine"
)

// patience bounds a command of the service manager, and the wait for its effect.
const patience = 30 * time.Second

// State is what the service is doing.
type State string

// The states.
const (
	Unavailable State = "unavailable" // it cannot be installed here
	Absent      State = "not installed"
	Stopped     State = "stopped"
	Standby     State = "standing by" // another `serve` has the folder, and the service takes over when that ends
	Serving     State = "running"
)

// Status describes the service of one data folder.
type Status struct {
	State   State  `json:"state"`
	Summary string `json:"summary"` // the state for people, with its cause or the next step
	Manager string `json:"manager,omitzero"`
	File    string `json:"file,omitzero"`   // its definition
	Listen  string `json:"listen,omitzero"` // where it serves the pages
	// Tray is the entry that starts the tray with the desktop, or that installing would add.
	Tray string `json:"tray,omitzero"`
}

// Installed reports whether the service starts at the next logon.
func (s Status) Installed() bool { return s.State != Unavailable && s.State != Absent }

// Manager installs and removes the service. It needs no database.
type Manager struct {
	hook.Installer
	DefaultListen string
	// Server returns the address of the process that serves the folder, if one does,
	// and whether that is the service.
	Server func() (address string, isService bool)
}

// Status looks at the service.
func (m Manager) Status(ctx context.Context) Status {
	system := m.system()
	status := Status{Manager: system.name, File: system.file}
	is := func(state State, summary string) Status {
		status.State, status.Summary = state, summary
		return status
	}
	if !m.owns(system) {
		if err := m.installable(ctx, system); err != nil {
			return is(Unavailable, err.Error())
		}
		status.Tray = system.trayFile
		return is(Absent, "The service is not installed. Interlock runs only while `interlock serve` does.")
	}
	saved, _ := m.saved() // without them the service fails, and says why
	status.Listen = saved.Listen
	if m.wrote(system.trayFile) {
		status.Tray = system.trayFile
	}
	address, isService := m.Server()
	switch failure := m.failure(); {
	case isService:
		return is(Serving, "The service is running at http://"+address+", and starts at each logon.")
	case m.running() && address != "":
		return is(Standby, "The service is installed. It takes over as soon as the `interlock serve` that is running ends, and starts at each logon.")
	case failure != "":
		return is(Stopped, "The service failed: "+failure)
	case m.running():
		return is(Standby, "The service is starting.")
	}
	return is(Stopped, "The service is installed, but not running. Start it with `interlock service install`.")
}

// Installed is Status.Installed without asking the service manager, for pages that refresh often.
func (m Manager) Installed() bool { return m.owns(m.system()) }

// owns reports whether the user's service is the one of this data folder.
func (m Manager) owns(system system) bool { return m.wrote(system.file) }

func (m Manager) wrote(file string) bool {
	definition, err := os.ReadFile(file)
	return err == nil && bytes.Contains(definition, []byte(m.mark()))
}

func (m Manager) installable(ctx context.Context, system system) error {
	switch _, err := os.Lstat(system.file); {
	case err == nil && !m.owns(system):
		return fault.New(fault.Conflict, "%s is not this data folder's service, and a user has only one. Remove it first, with `interlock service uninstall --data` and the folder that it names.", system.file)
	case !utf8.ValidString(m.Data) || strings.ContainsFunc(m.Data, unicode.IsControl):
		return fault.New(fault.Invalid, "A service cannot name a data folder with a control character or a broken one in its path. Choose another with --data.")
	case m.Machine.OS == "windows" && strings.Contains(m.Data, "%"):
		return fault.New(fault.Invalid, "Task Scheduler reads %% in a path as the start of a variable. Choose another data folder with --data.")
	}
	if err := m.tell(ctx, system.probe); err != nil {
		return fault.New(fault.Unavailable, "There is no %s for this user. %v Have your own supervisor run `interlock serve --no-browser`.", system.name, err)
	}
	return nil
}

// Install installs the service with this program and this process's PATH, and starts it
// or starts it again. An empty listen keeps the pages where they are. A first
// installation that fails leaves no service behind.
func (m Manager) Install(ctx context.Context, listen string) (Status, error) {
	system := m.system()
	address, _ := m.Server()
	before, _ := m.saved() // there are none at first
	if listen = cmp.Or(listen, address, before.Listen, m.DefaultListen); !loopback.IsHost(listen) {
		return Status{}, fault.Field("listen", "Interlock listens on loopback only. Give an address such as %s, not %q.", m.DefaultListen, listen)
	}
	if err := m.installable(ctx, system); err != nil {
		return Status{}, err
	}
	first := !m.owns(system)
	if err := cmp.Or(m.KeepProgram(), m.save(settings{listen, m.environment()})); err != nil {
		return Status{}, err
	}
	err := write(system.file, []byte(system.definition))
	if err == nil {
		err = m.Restart(ctx)
	}
	// Only the first time, and never over a file: a person switches it off by editing or deleting it.
	if _, absent := os.Lstat(system.trayFile); err == nil && first && system.trayFile != "" && absent != nil {
		err = write(system.trayFile, []byte(m.trayEntry()))
	}
	if err != nil && first {
		err = errors.Join(err, m.Uninstall(context.WithoutCancel(ctx)))
	}
	if err != nil {
		return Status{}, err
	}
	return m.Status(ctx), nil
}

// Restart returns once a new process of the installed service serves or stands by.
func (m Manager) Restart(ctx context.Context) error {
	system := m.system()
	if err := cmp.Or(m.Stop(ctx), remove(m.file(failureFile))); err != nil {
		return err
	}
	for _, command := range system.start {
		if err := m.tell(ctx, command); err != nil {
			return err
		}
	}
	ready := func() bool { address, _ := m.Server(); return address != "" && m.running() }
	if !await(ctx, func() bool { return m.failure() != "" || ready() }) {
		return fault.New(fault.Unavailable, "The service did not start within %s. %s", patience, system.log)
	}
	if failure := m.failure(); failure != "" {
		return fault.New(fault.Unavailable, "The service failed: %s", failure)
	}
	return nil
}

// Uninstall stops and removes this data folder's service, if it has one.
func (m Manager) Uninstall(ctx context.Context) error {
	system := m.system()
	if !m.owns(system) {
		return nil
	}
	if err := m.Stop(ctx); err != nil {
		return err
	}
	// The manager may never have heard of it, and without its file nothing starts.
	_ = m.tell(ctx, system.forget)
	if m.wrote(system.trayFile) {
		if err := remove(system.trayFile); err != nil {
			return err
		}
	}
	return errors.Join(remove(system.file), remove(m.file(settingsFile)), remove(m.file(failureFile)))
}

// Stop ends the service's process. It goes by the effect, since some managers refuse to stop what is not running.
func (m Manager) Stop(ctx context.Context) error {
	system := m.system()
	if err := m.tell(ctx, system.stop); err != nil && m.running() {
		return err
	}
	if !await(ctx, func() bool { return !m.running() }) {
		return fault.New(fault.Unavailable, "The service did not stop within %s. %s", patience, system.log)
	}
	return nil
}

// tell runs a command of the service manager.
func (m Manager) tell(ctx context.Context, command []string) error {
	program, err := proc.LookPath(command[0], "", []string{"PATH=" + m.Machine.Getenv("PATH")})
	if err != nil {
		return fault.New(fault.Unavailable, "%s is not on the PATH.", command[0])
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	run := exec.CommandContext(ctx, program, command[1:]...)
	run.Env = proc.DesktopEnv()
	if output, err := run.CombinedOutput(); err != nil {
		said := strings.TrimSuffix(strings.Join(strings.Fields(string(output)), " "), ".")
		return fault.New(fault.Unavailable, "`%s` failed: %s.", strings.Join(command, " "), cmp.Or(said, err.Error()))
	}
	return nil
}

func await(ctx context.Context, holds func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !holds() {
		if !routine.Sleep(ctx, 50*time.Millisecond) {
			return false
		}
	}
	return true
}

func write(path string, content []byte) error {
	return replace(path, configfile.Content{Exists: true, Bytes: content})
}

func remove(path string) error { return replace(path, configfile.Content{}) }

func replace(path string, content configfile.Content) error {
	before, err := configfile.ReadContent(path)
	if err != nil {
		return err
	}
	return configfile.Plan{Path: path, Before: before, After: content}.Apply()
}
