// Package disk describes the real file system to package policy.
package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"interlock/internal/capability"
	"interlock/internal/identity"
	"interlock/internal/policy"
)

const (
	maxLinks  = 40       // in one path, as on Linux
	maxScript = 64 << 20 // a larger script is known by name only
)

// Env describes work done in dir by the user whose home folder is given.
//
// An empty project means the repository that holds dir, or else dir itself. A
// folder that holds the home folder is never taken for a project.
//
// Its Skill callback knows a skill by its folder. A caller with a catalog
// replaces it.
func Env(dir, project, home string) policy.Env {
	env := policy.Env{
		Dir:        folder(dir),
		Project:    folder(project),
		Home:       folder(home),
		Temp:       []string{folder(os.TempDir())},
		FoldCase:   runtime.GOOS == "darwin" || runtime.GOOS == "windows",
		Resolve:    resolve,
		IsDir:      isDir,
		IsFile:     isFile,
		Tracked:    new(repositories).tracks,
		Glob:       glob,
		HashScript: hashScript,
		Skill:      skill,
	}
	if runtime.GOOS != "windows" && env.Temp[0] != "/tmp" {
		env.Temp = append(env.Temp, resolve("/tmp"))
	}
	if env.Project == "" {
		env.Project = workingProject(env.Dir, env.Home)
	}
	return env
}

func folder(name string) string {
	if name == "" {
		return ""
	}
	if abs, err := filepath.Abs(name); err == nil {
		name = abs
	}
	return resolve(filepath.ToSlash(name))
}

func workingProject(dir, home string) string {
	tooWide := func(name string) bool {
		return !strings.Contains(strings.TrimSuffix(name, "/"), "/") || strings.HasPrefix(home+"/", name+"/")
	}
	for at := dir; !tooWide(at); at = path.Dir(at) {
		if _, err := os.Lstat(at + "/.git"); err == nil {
			return at
		}
	}
	if tooWide(dir) {
		return ""
	}
	return dir
}

// resolve follows links as the kernel would, one segment at a time, so that
// "link/.." and a link to a file that does not exist yet come out right.
func resolve(name string) string {
	volume := filepath.VolumeName(name)
	done, rest := []byte(volume), name[len(volume):]
	links, missing := 0, 0 // missing counts the last segments of done that cannot be looked into
	for rest != "" {
		var segment string
		segment, rest, _ = strings.Cut(rest, "/")
		switch segment {
		case "", ".":
			continue
		case "..":
			done, missing = done[:max(bytes.LastIndexByte(done, '/'), len(volume))], max(0, missing-1)
			continue
		}
		folder := len(done)
		done = append(append(done, '/'), segment...)
		if missing > 0 {
			missing++
			continue
		}
		target, err := os.Readlink(string(done))
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.ELOOP) {
			missing++
		}
		if err != nil || links == maxLinks {
			continue
		}
		if links, done = links+1, done[:folder]; filepath.IsAbs(target) {
			volume = filepath.VolumeName(target)
			done, target = []byte(volume), target[len(volume):]
		}
		rest = filepath.ToSlash(target) + "/" + rest
	}
	if len(done) == len(volume) {
		done = append(done, '/')
	}
	return string(done)
}

func glob(pattern string) []string {
	names, _ := filepath.Glob(pattern) // the shell takes a malformed pattern literally
	for i, name := range names {
		names[i] = filepath.ToSlash(name)
	}
	return names
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

func hashScript(name string) capability.Digest {
	if info, err := os.Stat(name); err != nil || info.Size() > maxScript {
		return ""
	}
	file, err := new(identity.Hasher).File(name)
	if err != nil {
		return ""
	}
	return file.Digest
}

// skill finds the nearest folder above name that has a SKILL.md and lies in a
// provider's folder of skills, such as .claude/skills.
func skill(name string) (policy.Skill, bool) {
	if provider, _, _ := strings.Cut(name, "/skills/"); !strings.Contains(provider, "/.") {
		return policy.Skill{}, false
	}
	for at := path.Dir(name); strings.Contains(at, "/skills/"); at = path.Dir(at) {
		if _, err := os.Stat(at + "/SKILL.md"); err == nil {
			bundle, _ := new(identity.Hasher).Bundle(at) // one that cannot be read has no digest
			return policy.Skill{Name: path.Base(at), Digest: bundle.Digest}, true
		}
	}
	return policy.Skill{}, false
}
