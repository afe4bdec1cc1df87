//go:build unix

package configfile_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"interlock/internal/configfile"
)

func TestAPipeIsRefusedWithoutWaiting(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.json")
	must(t, syscall.Mkfifo(path, 0o600))
	if _, err := configfile.Open(path); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}
