package policy

import (
	"path"
	"slices"
	"strings"
	"sync"

	"interlock/internal/shell"
)

// destructive lists the commands that destroy data or raise privilege.
const destructive = `sudo,doas,su,pkexec,run0,runas,rm --recursive,rimraf,shred,srm,wipefs,mkfs,mke2fs,mkswap,` +
	`fdisk,sfdisk,parted,blkdiscard,diskutil eraseDisk,diskutil eraseVolume,zfs destroy,zpool destroy,lvremove,vgremove,pvremove,` +
	`sgdisk,cryptsetup luksFormat,cryptsetup erase,btrfs subvolume delete,userdel,` +
	`find -delete,rsync --delete,chmod --recursive 777,chmod u+s,chmod +s,chmod 4755,setcap,chown --recursive,crontab -r,` +
	`shutdown,reboot,halt,poweroff,systemctl poweroff,systemctl reboot,systemctl halt,` +
	`git reset --hard,git clean --force,git checkout --force,git checkout --,git restore --worktree,` +
	`git switch --discard-changes,git stash drop,git stash clear,git branch --delete --force,` +
	`git rm --force -r,git reflog expire,git reflog delete,git update-ref -d,git prune,git gc --prune=now,git gc --prune=all,` +
	`git filter-branch,git filter-repo,git worktree remove --force,git submodule deinit --force,` +
	`git read-tree --reset -u,git checkout-index --force,hg purge,` +
	`docker system prune,docker volume rm,docker volume prune,docker compose down --volumes,` +
	`podman system prune,podman system reset,podman volume rm,podman volume prune,` +
	`dropdb,mysqladmin drop,redis-cli flushall,redis-cli flushdb,prisma migrate reset,prisma db push --force-reset,` +
	`prisma db push --accept-data-loss,pg_restore --clean`

// providerNotes are where the providers keep plans and memories.
var providerNotes = []string{
	"~/.claude/plans", "~/.claude/projects/*/memory", "~/.claude/agent-memory", "~/.claude/todos",
	"~/.codex/plans", "~/.codex/memories", "~/.gemini/tmp", "~/.gemini/GEMINI.md", "~/.cursor/plans",
}

// Defaults returns a new station's policy, which a station inherits. Two of its
// answers depend on the place and are not among its rules: writes are allowed
// in the project, the temporary folder and the providers' plan and memory
// folders, and so is "rm -r" of build output and caches.
func Defaults() Policy { return defaults().policy }

var defaults = sync.OnceValue(func() *Rules {
	ask := func(names string) []Rule {
		rules := make([]Rule, 0, strings.Count(names, ",")+1)
		for name := range strings.SplitSeq(names, ",") {
			rules = append(rules, Rule{Name: name, Decision: Ask})
		}
		return rules
	}
	return Compile(Policy{Sections: map[Category]Section{
		MCP:        {Default: Ask},
		Skills:     {Default: Ask},
		Shell:      {Default: Allow, Custom: true, Rules: ask(destructive)},
		Scripts:    {Default: Allow},
		FileWrites: {Default: Ask},
		Deploy:     {Default: Ask, Custom: true, Rules: ask("git push --force,git push --delete")},
		Network:    {Default: Ask, Custom: true, Rules: []Rule{{Name: loopback, Decision: Allow}}},
		Agents:     {Default: Allow},
	}})
})

// builtIn returns the rules of a new station that match a subject.
func builtIn(category Category, s subject) []*entry {
	if c, ok := s.(command); ok && c.disposable {
		return nil
	}
	return s.matching(defaults().index(category))
}

// regenerated lists the names of build output and caches.
const regenerated = "node_modules dist dist-* build builds _build .build out output target bin obj coverage htmlcov .coverage " +
	"tmp .tmp temp cache .cache .*_cache .*-cache __pycache__ *.pyc *.pyo *.egg-info .eggs .tox .nox .venv venv .hypothesis " +
	".ipynb_checkpoints .next .nuxt .output .svelte-kit .astro .angular .vite .turbo .expo .docusaurus .nyc_output " +
	"_site storybook-static playwright-report test-results *.tsbuildinfo .eslintcache .gradle .dart_tool .terraform " +
	".stack-work zig-out cmake-build-* CMakeFiles CMakeCache.txt DerivedData Pods *.o *.class *.log *.tmp *.orig .DS_Store " +
	"package-lock.json yarn.lock pnpm-lock.yaml"

// disposable reports whether a path is temporary, or is build output or a cache
// inside the project. A folder in which git tracks files is neither, whatever its name.
func (e *Env) disposable(f file) bool {
	if f.open || strings.Trim(path.Base(f.name()), "*…") == "" && slices.Contains(e.Temp, path.Dir(f.real)) {
		return false
	}
	if !e.inside(f.real, e.Project) {
		return e.temporary(f.real)
	}
	segments, end := strings.Split(f.real[len(e.Project):], "/"), len(f.real)
	if slices.Contains(segments, ".git") {
		return false
	}
	for _, segment := range slices.Backward(segments) {
		if shell.Listed(regenerated, shell.Word(segment).String()) {
			return e.Tracked == nil || !e.Tracked(f.real[:end]) // if it is, so is each folder above it
		}
		end -= len(segment) + 1
	}
	return false
}

func (j *judge) defaultWrite(f file) Answer {
	allow := func(where string) Answer {
		return Answer{Allow, "Writing " + f.name() + " is allowed: it is in " + where + ".", LevelDefaults, nil}
	}
	switch {
	case f.open:
		return Answer{Ask, "Writing " + f.name() + " needs approval: the path is only known when the line runs.", LevelDefaults, nil}
	case j.env.inside(f.real, j.env.Project):
		return allow("the project")
	case j.env.temporary(f.real):
		return allow("the temporary folder")
	case slices.ContainsFunc(providerNotes, func(g string) bool { return j.env.anchor(g).covers(j.env.fold(f.real)) }):
		return allow("a provider's plans or memory")
	}
	return Answer{Ask, "Writing " + f.name() + " needs approval: it is outside the project.", LevelDefaults, nil}
}

// temporary reports whether name is in a temporary folder. An entry of that
// folder which holds the project or the home folder is somebody's work, and
// does not count.
func (e *Env) temporary(name string) bool {
	return slices.ContainsFunc(e.Temp, func(temp string) bool {
		if !e.inside(name, temp) || len(name) <= len(temp) {
			return false
		}
		entry, _, _ := strings.Cut(name[len(temp)+1:], "/")
		entry = temp + "/" + entry
		return !e.inside(e.Project, entry) && !e.inside(e.Home, entry)
	})
}
