package shell

import "path"

func (r *reader) changeDir(c *Command) {
	from := c.Dirs
	stack, _ := r.list(pushedKey)
	to := []Word{anyText}
	switch {
	case c.Program == "popd":
		if last := len(stack) - 1; last >= 0 && len(c.Argv) == 1 {
			to, stack = stack[last:], stack[:last]
		} else {
			stack = nil
		}
	case len(c.operands) == 0:
		if c.Program == "cd" {
			to = []Word{r.get("HOME")}
		}
	case c.operands[0] == "-":
		to = []Word{r.get("OLDPWD")}
	case c.operands[0].starts("+"), c.hasFlag("-n"):
		stack = nil
	case r.values("CDPATH") == nil || IsAbs(string(c.operands[0])):
		to = r.moved(from, c.operands[0])
	}
	if c.Program == "pushd" {
		stack = append(stack[max(0, len(stack)-MaxShells):], r.get("PWD"))
	}
	if c.Program != "cd" {
		r.setList(pushedKey, stack)
	}
	r.strand(from, to)
	r.set("OLDPWD", from...)
	r.set("PWD", to...)
}

// maxPath is the longest folder name that is followed, as on Linux.
const maxPath = 4096

// moved returns the folders reached from dirs. Like cd, it reads ".." by name.
func (r *reader) moved(dirs []Word, to Word) []Word {
	dirs = locate(dirs, to)
	for i, dir := range dirs {
		if dir.Open() || len(dir) > maxPath {
			dirs[i] = anyText
		} else {
			dirs[i] = Word(path.Clean(string(dir)))
		}
	}
	return dirs
}
