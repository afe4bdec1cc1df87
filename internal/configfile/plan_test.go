package configfile_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"interlock/internal/configfile"
	"interlock/internal/fault"
)

func addURL(e *configfile.Edit) error {
	return e.Set(map[string]string{"url": "http://127.0.0.1:1/mcp?project=hunter2"}, "s", "x")
}

func TestApplyKeepsTheLinkAndTheMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	link, target := filepath.Join(t.TempDir(), "a.json"), filepath.Join(t.TempDir(), "real")
	must(t, os.Symlink(target, link))
	plan := edited(t, link, "{}", addURL)
	must(t, os.Chmod(target, 0o640))
	must(t, plan.Apply())
	info, err := os.Lstat(target)
	must(t, err)
	if to, _ := os.Readlink(link); to != target || info.Mode() != 0o640 || info.Size() != int64(len(plan.After.Bytes)) {
		t.Errorf("the link leads to %q, of mode %v and size %d", to, info.Mode(), info.Size())
	}
}

func TestAChangedFileIsRefusedAndEarlierPlansAreUndone(t *testing.T) {
	dir := t.TempDir()
	first, second := edited(t, filepath.Join(dir, "a.json"), "{}", addURL), edited(t, filepath.Join(dir, "b.json"), "{}", addURL)
	must(t, os.WriteFile(second.Path, []byte(`{"theirs": 1}`), 0o600))
	if err := configfile.ApplyAll(first, second); !fault.Is(err, fault.Conflict) {
		t.Fatalf("got %v", err)
	}
	a, _ := os.ReadFile(first.Path)
	b, _ := os.ReadFile(second.Path)
	if left, _ := os.ReadDir(dir); string(a) != "{}" || string(b) != `{"theirs": 1}` || len(left) != 2 {
		t.Errorf("left %q, %q and %v", a, b, left)
	}
}

func TestThePreviewHidesWhatMayBeSecret(t *testing.T) {
	for name, text := range map[string]string{
		"a.json": `{"s": {"old": {"args": ["hunter2", "a\"hunter2"], "pin": 20202020 /* hunter2 */}}} // hunter2`,
		"a.toml": "[s.\"old\"] # hunter2\nargs = [\n['hunter2'], '''\nhunter2'''', \"\"\"hunter2\"\"\"]\npin = 20202020\n",
	} {
		diff := edited(t, filepath.Join(t.TempDir(), name), text, func(e *configfile.Edit) error {
			must(t, e.Remove("s", "old"))
			return addURL(e)
		}).Diff()
		if strings.Contains(diff, "hunter2") || strings.Contains(diff, "20202020") || !strings.Contains(diff, `"old"`) || !strings.Contains(diff, "127.0.0.1:1/mcp?•••") {
			t.Error(diff)
		}
	}
}
