//go:build unix

package identity

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"interlock/internal/capability"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func skill(t testing.TB) string {
	dir := t.TempDir()
	write(t, dir, "SKILL.md", "one")
	write(t, dir, "scripts/run.sh", "two")
	return dir
}

func digest(t testing.TB, h *Hasher, dir string) capability.Digest {
	t.Helper()
	bundle, err := h.Bundle(dir)
	must(t, err)
	return bundle.Digest
}

// remembered waits until h trusts its memory of dir.
func remembered(t *testing.T, h *Hasher, dir string) capability.Digest {
	for {
		before := digest(t, h, dir)
		if _, ok := h.bundles.get(dir); ok {
			return before
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestEveryChangeIsNoticed(t *testing.T) {
	for name, change := range map[string]func(t *testing.T, dir string){
		"bytes under the same size and time": func(t *testing.T, dir string) {
			info, err := os.Stat(filepath.Join(dir, "scripts/run.sh"))
			must(t, err)
			must(t, os.Chtimes(write(t, dir, "scripts/run.sh", "2wo"), info.ModTime(), info.ModTime()))
		},
		"executable bit": func(t *testing.T, dir string) { must(t, os.Chmod(filepath.Join(dir, "scripts/run.sh"), 0o755)) },
		"a hidden file":  func(t *testing.T, dir string) { write(t, dir, "scripts/.env", "") },
		"a removal":      func(t *testing.T, dir string) { must(t, os.Remove(filepath.Join(dir, "scripts/run.sh"))) },
		"a renaming": func(t *testing.T, dir string) {
			must(t, os.Rename(filepath.Join(dir, "scripts"), filepath.Join(dir, "bin")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, h := skill(t), new(Hasher)
			before := remembered(t, h, dir)
			change(t, dir)
			if after := digest(t, h, dir); after == before || after != digest(t, new(Hasher), dir) {
				t.Errorf("%s became %s", before, after)
			}
		})
	}
}

func TestWritesWithinOneClockTickAreNoticed(t *testing.T) {
	dir, h := t.TempDir(), new(Hasher)
	for i := range 200 {
		text := fmt.Sprintf("%03d", i)
		if file, err := h.File(write(t, dir, "file", text)); err != nil || file.Digest != capability.Sum([]byte(text)) {
			t.Fatalf("write %d: %v, %v", i, file, err)
		}
	}
}

func TestFilesAroundTheBufferSize(t *testing.T) {
	for _, size := range []int{0, 1, 64<<10 - 1, 64 << 10, 64<<10 + 1, 128 << 10} {
		text := strings.Repeat("x", size)
		if file, err := new(Hasher).File(write(t, t.TempDir(), "file", text)); err != nil || file.Digest != capability.Sum([]byte(text)) {
			t.Errorf("%d bytes: %v, %v", size, file, err)
		}
	}
}

func TestLinksCountAsTheirTargets(t *testing.T) {
	plain, linked, h := skill(t), t.TempDir(), new(Hasher)
	for _, name := range []string{"SKILL.md", "scripts"} {
		must(t, os.Symlink(filepath.Join(plain, name), filepath.Join(linked, name)))
	}
	elsewhere := t.TempDir()
	must(t, os.Symlink(filepath.Join(elsewhere, "later"), filepath.Join(linked, "dangling")))
	if digest(t, h, linked) != digest(t, h, plain) {
		t.Error("the linked bundle has another digest")
	}
	write(t, elsewhere, "later", "x")
	if digest(t, h, linked) == digest(t, h, plain) {
		t.Error("a link that came to lead somewhere changed nothing")
	}
}

func TestBundlesWithNoDigest(t *testing.T) {
	for want, spoil := range map[string]func(dir string) error{
		"loop":    func(dir string) error { return os.Symlink("..", filepath.Join(dir, "scripts/up")) },
		"levels":  func(dir string) error { return os.Symlink("self", filepath.Join(dir, "self")) },
		"neither": func(dir string) error { return syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600) },
		"256 MiB": func(dir string) error { return os.Truncate(filepath.Join(dir, "SKILL.md"), capability.MaxBundleBytes) },
		"10,000": func(dir string) error {
			for i := range 101 {
				write(t, dir, fmt.Sprint("many/", i), "")
				must(t, os.Symlink("many", filepath.Join(dir, fmt.Sprint(i))))
			}
			return nil
		},
	} {
		dir := skill(t)
		must(t, spoil(dir))
		bundle, err := new(Hasher).Bundle(dir)
		if err == nil || !strings.Contains(err.Error(), want) || bundle.Digest != "" {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

func TestAServersDigestCoversItsPrograms(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"server.py", "app/main.py", "data.db", "run", "bin/tool", "my app/index.js"} {
		write(t, dir, name, name)
	}
	must(t, os.Chmod(filepath.Join(dir, "data.db"), 0o755))
	site := Site{Dir: dir, Home: dir, Lookup: func(name string) (string, bool) { return dir, name == "ROOT" }}
	for line, want := range map[string][]string{
		"python¦server.py¦./data.db":          {"server.py"},
		"python3¦-u¦run":                      {"run"},
		"./bin/tool¦--db=" + dir + "/data.db": {"./bin/tool"},
		"uv¦--directory¦app¦run¦main.py":      {"main.py"},
		"sh¦-c¦node '~/my app/index.js' -v":   {"~/my app/index.js"},
		"python¦${ROOT}/server.py":            {"${ROOT}/server.py"},
		"python3.12¦run":                      {"run"},
		"bash¦-ec¦exec python server.py":      {"server.py"},
		"python server.py":                    {"server.py"},
		"run¦missing.py":                      nil,
	} {
		words := strings.Split(line, "¦")
		server := capability.Server{Command: words[0], Args: words[1:]}
		digest, programs := new(Hasher).Server(server, site)
		var got []string
		for _, program := range programs {
			got = append(got, program.Path)
		}
		if !slices.Equal(got, want) || (digest == server.Digest(nil)) != (want == nil) {
			t.Errorf("%s: covers %q", line, got)
		}
	}
}

func TestAHelperIsAProgramToo(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "sign.sh", "one")
	server := capability.Server{URL: "https://example.com", Permissions: map[string]string{"headersHelper": `"./sign.sh --now"`}}
	if _, programs := new(Hasher).Server(server, Site{Dir: dir}); len(programs) != 1 {
		t.Errorf("it covers %v", programs)
	}
}

func TestAScriptWithNoKnownFolderIsAdrift(t *testing.T) {
	for line, want := range map[string]string{
		"node build/index.js": "build/index.js", "./run": "./run", "node /opt/index.js": "", "npx three.js .": "", "python -m server": "",
	} {
		words := strings.Fields(line)
		server := capability.Server{Command: words[0], Args: words[1:]}
		if got := (Site{}).Adrift(server); got != want || (Site{Dir: "/app"}).Adrift(server) != "" {
			t.Errorf("%s: got %q", line, got)
		}
	}
}
