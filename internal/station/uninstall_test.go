package station_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/hook"
	"interlock/internal/settings"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
	"interlock/store"
)

func create(t *testing.T, config station.Config, names ...string) {
	t.Helper()
	stationtest.Must(t, stationtest.Open(t, config).Close())
	for _, name := range names {
		path := filepath.Join(config.Data, name)
		stationtest.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		stationtest.Must(t, os.WriteFile(path, nil, 0o600))
	}
}

func TestDeletingTheDataKeepsWhatIsNotInterlocks(t *testing.T) {
	config, kept := stationtest.Config(t), []string{"interlock.db-backup", "replaced-by-hand", "service.json", "service.log", "vault.key.saved"}
	create(t, config, append([]string{"bin/.interlock-1", "vault.key.new", "serve.presence.new", "restore.lock", "restore-staging/incoming/vault.key", "replaced-20270104-123805.445/secrets.key"}, kept...)...)
	_, err := config.Uninstall(t.Context(), true)
	stationtest.Must(t, err)
	entries, _ := os.ReadDir(config.Data)
	if !slices.EqualFunc(entries, kept, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		t.Errorf("left %v, want %q", entries, kept)
	}
}

func TestTheKeyIsDeletedEvenIfTheDatabaseIsGone(t *testing.T) {
	config := stationtest.Config(t)
	create(t, config)
	stationtest.Must(t, os.Remove(filepath.Join(config.Data, store.File)))
	_, err := config.Uninstall(t.Context(), true)
	if left, gone := os.ReadDir(config.Data); err != nil || !os.IsNotExist(gone) {
		t.Errorf("left %v: %v", left, err)
	}
}

func TestUninstallingOneFolderLeavesAnothersProviderConnected(t *testing.T) {
	connected := stationtest.Config(t)
	preview, err := connected.Installer().PreviewConnect(capability.Claude, hook.Options{}, settings.Access{})
	stationtest.Must(t, err)
	stationtest.Must(t, preview.Apply())
	hooked := func() bool { return connected.Machine.HookSetup(capability.Claude).Line != "" }

	other := connected
	other.Data = strings.TrimSuffix(connected.Data, "a")
	notes, err := other.Uninstall(t.Context(), true)
	if err != nil || !hooked() || !strings.Contains(strings.Join(notes, ""), connected.Data) {
		t.Errorf("hooked: %t, with the notes %q: %v", hooked(), notes, err)
	}
	if _, err := connected.Uninstall(t.Context(), false); err != nil || hooked() {
		t.Errorf("hooked after its own folder was uninstalled: %t, %v", hooked(), err)
	}
}

func TestAProgramOfTheSameSizeAndTimeStillReplacesTheCopy(t *testing.T) {
	config := stationtest.Config(t)
	installer := config.Installer()
	installer.Program = filepath.Join(config.Machine.Home, "interlock")
	start := strings.Repeat("x", 1<<17)
	for _, build := range []string{start + "1", start + "2", start, start + "3"} {
		stationtest.Must(t, os.WriteFile(installer.Program, []byte(build), 0o600))
		if kept, err := os.Stat(installer.StableProgram()); err == nil {
			stationtest.Must(t, os.Chtimes(installer.Program, kept.ModTime(), kept.ModTime()))
		}
		stationtest.Must(t, installer.KeepProgram())
		if kept, err := os.ReadFile(installer.StableProgram()); string(kept) != build || installer.CheckProgram() != nil {
			t.Errorf("the copy is not the build of %d bytes: %v", len(build), err)
		}
	}
}
