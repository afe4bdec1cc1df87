package service

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"interlock/internal/fault"
	"interlock/internal/provider"
)

// The service's files in the data folder.
const (
	settingsFile = "service.json"
	lockFile     = "service.lock"
	failureFile  = "service.failure"
	logFile      = "service.log"
)

// settings are kept in the data folder, where agents cannot edit them and every system reads them alike.
type settings struct {
	Listen      string            `json:"listen"`
	Environment map[string]string `json:"environment"`
}

func (m Manager) file(name string) string { return filepath.Join(m.Data, name) }

// Traces returns the files that an uninstalled service may have left in the data folder.
func (m Manager) Traces() []string {
	if _, err := os.Stat(m.file(lockFile)); err != nil { // it never ran, so a file with such a name is somebody else's
		return nil
	}
	files := []string{m.file(lockFile), m.file(settingsFile), m.file(failureFile)}
	if m.Machine.OS == "darwin" {
		files = append(files, m.file(logFile))
	}
	return files
}

func (m Manager) save(s settings) error {
	text, err := json.Marshal(s, json.Deterministic(true))
	if err != nil {
		return fault.New(fault.Invalid, "The environment cannot be saved for the service: %v.", err)
	}
	return write(m.file(settingsFile), text)
}

func (m Manager) saved() (s settings, err error) {
	text, err := os.ReadFile(m.file(settingsFile))
	if err == nil {
		err = json.Unmarshal(text, &s)
	}
	if err != nil {
		err = fault.New(fault.Unavailable, "Its settings cannot be read: %v. Run `interlock service install`.", err)
	}
	return s, err
}

// environment returns what a service manager would not hand on: the variables that say
// where programs, providers' files and certificates are. None holds a credential.
func (m Manager) environment() map[string]string {
	environment := map[string]string{"PATH": lastingPath(m.Machine.Getenv("PATH"))}
	for _, name := range append(provider.PlaceVariables(), "LANG", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS") {
		if value := m.Machine.Getenv(name); value != "" {
			environment[name] = value
		}
	}
	return environment
}

// lastingPath drops relative folders and repeats, and follows each folder with where it leads:
// Node's version managers put links on the PATH that end with the shell.
func lastingPath(path string) string {
	var folders []string
	for _, folder := range filepath.SplitList(path) {
		target, _ := filepath.EvalSymlinks(folder) // a missing folder may be created later
		for _, name := range []string{folder, target} {
			if filepath.IsAbs(folder) && name != "" && !slices.Contains(folders, name) {
				folders = append(folders, name)
			}
		}
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

// Run is the service's process. It takes on the environment that was saved at installation,
// calls serve with the pages' address, and keeps a failure for Status to show.
func (m Manager) Run(ctx context.Context, serve func(listen string) error) error {
	lock := flock.New(m.file(lockFile))
	defer lock.Close()
	wait, cancel := context.WithTimeout(ctx, time.Second) // for a command that is only looking
	defer cancel()
	if _, err := lock.TryLockContext(wait, 20*time.Millisecond); err != nil {
		return fault.New(fault.Conflict, "The service of %s is running already, or the folder is gone: %v.", m.Data, err)
	}
	saved, err := m.saved()
	for name, value := range saved.Environment {
		if name == "PATH" {
			value = lastingPath(value + string(filepath.ListSeparator) + os.Getenv(name))
		}
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err = errors.Join(err, remove(m.file(failureFile))); err == nil {
		err = serve(saved.Listen)
	}
	if err == nil || errors.Is(err, context.Canceled) {
		return nil
	}
	return errors.Join(err, write(m.file(failureFile), []byte(err.Error())))
}

func (m Manager) running() bool {
	lock := flock.New(m.file(lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func (m Manager) failure() string {
	text, _ := os.ReadFile(m.file(failureFile)) // most often there is none
	return string(text)
}
