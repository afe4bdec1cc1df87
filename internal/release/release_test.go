package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"
	"time"
)

func TestAZipHoldsItsFilesAndIsTheSameEachTime(t *testing.T) {
	r, files := release{time: time.Unix(1e9, 0).UTC()}, below("top", file{"interlock.exe", []byte("program"), true})
	first, err := r.zip(files)
	if second, _ := r.zip(files); err != nil || !bytes.Equal(first, second) {
		t.Fatalf("two archives differ: %v", err)
	}
	archive, err := zip.NewReader(bytes.NewReader(first), int64(len(first)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(archive, "top/interlock.exe"); string(content) != "program" {
		t.Errorf("got %q, %v", content, err)
	}
}

func TestAVersionThatCouldBeMoreThanOneIsRefused(t *testing.T) {
	for _, version := range []string{"", "1.2", "1.2.3 -X a=b", "1.2.3\nDepends: a", "../1.2.3"} {
		if err := run(version, t.TempDir(), nil); err == nil || !strings.Contains(err.Error(), "-version") {
			t.Errorf("%q: %v", version, err)
		}
	}
}
