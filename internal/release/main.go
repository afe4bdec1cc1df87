// Command release builds Interlock's archives and Debian packages, with their checksums.
//
//	go run ./internal/release -version 1.2.3
//
// The same commit, version and Go toolchain give the same bytes.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const mainPackage = "./cmd/interlock"

// release is what all targets share.
type release struct {
	version string
	root    string    // of the module
	time    time.Time // of every file in it
}

type target struct{ os, arch string }

// file is one file of an archive, or a finished archive.
type file struct {
	name       string // with slashes
	content    []byte
	executable bool
}

func main() {
	version := flag.String("version", "", "the version, such as 1.2.3 or 1.2.3-rc.1")
	out := flag.String("out", "dist", "the folder to write into")
	targets := flag.String("targets", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64", "the systems to build for")
	flag.Parse()
	if err := run(strings.TrimPrefix(*version, "v"), *out, strings.Split(*targets, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(version, out string, targets []string) error {
	if !regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?$`).MatchString(version) {
		return fmt.Errorf("give -version as 1.2.3 or 1.2.3-rc.1, not %q", version)
	}
	r, err := newRelease(version)
	if err := cmp.Or(err, os.MkdirAll(out, 0o755)); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, name := range targets {
		system, arch, _ := strings.Cut(name, "/")
		if system != "linux" && system != "darwin" && system != "windows" || arch != "amd64" && arch != "arm64" {
			return fmt.Errorf("%q is not linux, darwin or windows, with /amd64 or /arm64", name)
		}
		packages, err := r.build(target{system, arch})
		if err != nil {
			return err
		}
		for _, p := range packages {
			if err := os.WriteFile(filepath.Join(out, p.name), p.content, 0o644); err != nil {
				return err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(p.content), p.name)
			fmt.Println(filepath.Join(out, p.name))
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o644)
}

func newRelease(version string) (r release, err error) {
	if r.root, err = r.output(nil, "go", "list", "-m", "-f", "{{.Dir}}"); err != nil {
		return r, err
	}
	epoch := os.Getenv("SOURCE_DATE_EPOCH")
	if epoch == "" {
		if epoch, err = r.output(nil, "git", "log", "-1", "--format=%ct"); err != nil {
			return r, fmt.Errorf("outside a clone, set SOURCE_DATE_EPOCH: %w", err)
		}
	}
	seconds, err := strconv.ParseInt(epoch, 10, 64)
	r.version, r.time = version, time.Unix(seconds, 0).UTC()
	return r, err
}

// output runs a program in the module's folder.
func (r release) output(env []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.root, append(os.Environ(), env...), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", program, args[0], err)
	}
	return strings.TrimSpace(string(output)), nil
}

func (t target) env() []string { return []string{"CGO_ENABLED=0", "GOOS=" + t.os, "GOARCH=" + t.arch} }

// build returns a target's packages.
func (r release) build(t target) ([]file, error) {
	program, err := r.compile(t)
	if err != nil {
		return nil, err
	}
	documents, err := r.documents(t)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("interlock_%s_%s_%s", r.version, t.os, t.arch)
	files := below(name, append([]file{program}, documents...)...)
	if t.os == "windows" {
		archive, err := r.zip(files)
		return []file{{name: name + ".zip", content: archive}}, err
	}
	archive, err := r.tarball(files)
	packages := []file{{name: name + ".tar.gz", content: archive}}
	if err != nil || t.os != "linux" {
		return packages, err
	}
	deb, err := r.debian(t, program, documents)
	return append(packages, deb), err
}

func (r release) compile(t target) (file, error) {
	program := file{name: "interlock", executable: true}
	if t.os == "windows" {
		program.name += ".exe"
	}
	dir, err := os.MkdirTemp("", "interlock-release")
	if err != nil {
		return program, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // at worst a temporary file is left
	path := filepath.Join(dir, program.name)
	_, err = r.output(t.env(), "go", "build", "-trimpath", "-ldflags=-s -w -X interlock/internal/version.release="+r.version, "-o", path, mainPackage)
	if err == nil {
		program.content, err = os.ReadFile(path)
	}
	return program, err
}

func below(folder string, files ...file) []file {
	moved := make([]file, len(files))
	for i, f := range files {
		moved[i] = file{folder + "/" + f.name, f.content, f.executable}
	}
	return moved
}
