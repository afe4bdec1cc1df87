package disk_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/policy"
	"interlock/internal/policy/disk"
)

func TestAFolderThatGitTracksIsNoBuildOutput(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	for name, steps := range map[string][]string{
		"plain":     {"init", "add ."},
		"SHA-256":   {"init --object-format=sha256", "add ."},
		"version 3": {"init", "add --intent-to-add ."},
		"version 4": {"init", "add .", "update-index --index-version 4"},
		"split":     {"init", "add .", "update-index --split-index", "add --renormalize ."},
		"elsewhere": {"init --separate-git-dir=../store", "add ."},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			app := filepath.Join(home, "app")
			put := func(names ...string) {
				for _, name := range names {
					must(t, os.MkdirAll(filepath.Dir(filepath.Join(app, name)), 0o700))
					must(t, os.WriteFile(filepath.Join(app, name), nil, 0o600))
				}
			}
			put("a/"+strings.Repeat("long", 40), "bin/run", "packages/a/build/sign/mac.sh", "tmp/.keep", "yarn.lock", "dist.md")
			for _, step := range steps {
				git := exec.Command("git", strings.Fields(step)...)
				git.Dir, git.Env = app, []string{"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}
				if said, err := git.CombinedOutput(); err != nil {
					t.Fatalf("git %s: %s", step, said)
				}
			}
			put("bin/new/tool", "bin/__pycache__/a.pyc", "dist/a.js", "tmp/a/b", "packages/a/dist/a.js")
			env := disk.Env(app, "", home)
			expect(t, policy.Stack{}, env, policy.Ask, "rm -r bin", "rm -rf dist bin/", "rm -rf bin/*", "rm -r bin/new", "rm -rf packages/*/build", "cd bin && find . -delete")
			expect(t, policy.Stack{}, env, policy.Allow, "rm -rf dist build", "rm -rf tmp/*", "rm -r bin/__pycache__", "rm -rf packages/*/dist", "rimraf yarn.lock", "rm -r bin/run")
		})
	}
}

func TestAnIndexThatCannotBeReadMayTrackAnything(t *testing.T) {
	env, _ := scratch(t)
	must(t, os.Mkdir(env.Dir+"/target", 0o700))
	must(t, os.WriteFile(env.Dir+"/.git/index", []byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x01"), 0o600))
	expect(t, policy.Stack{}, env, policy.Ask, "rm -r target")
}
