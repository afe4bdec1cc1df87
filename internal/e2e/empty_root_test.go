//go:build e2e && linux

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
)

// The Dockerfile's image holds the binary and a data folder, and runs as nobody special.
func TestBinaryServesInAnEmptyRoot(t *testing.T) {
	const user = 65532
	root := t.TempDir()
	program, err := os.ReadFile(binary)
	Must(t, err)
	Must(t, os.WriteFile(filepath.Join(root, "interlock"), program, 0o755))
	Must(t, os.Mkdir(filepath.Join(root, "data"), 0o700))

	serve := exec.CommandContext(t.Context(), "/interlock", "serve", "--no-browser", "--listen", "127.0.0.1:0")
	serve.Env, serve.Dir, serve.Stderr = []string{"HOME=/data/home", "INTERLOCK_DATA=/data/interlock"}, "/", t.Output()
	serve.SysProcAttr = &syscall.SysProcAttr{
		Chroot:      root,
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: user, HostID: os.Getgid(), Size: 1}},
	}
	Must(t, serve.Start())
	var address string
	Eventually(t, "it serves", func() bool {
		address, err = station.Address(filepath.Join(root, "data", "interlock"))
		return err == nil
	})
	for _, path := range []string{"/healthz", "/login"} {
		response, err := http.Get("http://" + address + path)
		Must(t, err)
		if Must(t, response.Body.Close()); response.StatusCode != http.StatusOK {
			t.Errorf("%s answered %s", path, response.Status)
		}
	}
	Must(t, serve.Process.Signal(syscall.SIGTERM))
	Must(t, serve.Wait())
}
