package durable_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"interlock/internal/durable"
)

func TestAFileIsCreatedOnceAndMovedWhole(t *testing.T) {
	staged, target := filepath.Join(t.TempDir(), "staged"), filepath.Join(t.TempDir(), "target")
	if err := durable.Create(staged, strings.NewReader("first")); err != nil {
		t.Fatal(err)
	}
	if err := durable.Create(staged, strings.NewReader("second")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating it again: %v", err)
	}
	err := durable.Rename(staged, target)
	if got, _ := os.ReadFile(target); err != nil || string(got) != "first" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAFailureIsReportedAndTheFileClosed(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "file"))
	if err != nil {
		t.Fatal(err)
	}
	if err := durable.Fill(file, iotest.ErrReader(io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	if err := file.Close(); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("it was still open: %v", err)
	}
}
