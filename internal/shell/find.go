package shell

import "slices"

const (
	findRunners = "-exec -execdir -ok -okdir"
	findWriters = "-fprint -fprint0 -fprintf -fls"
	findValued  = "-name -iname -path -ipath -wholename -regex -iregex -lname -type -newer* -maxdepth -mindepth " +
		"-mtime -atime -ctime -mmin -amin -cmin -size -perm -user -group -printf -regextype " + findWriters
)

// parseFind sorts out find's words: the places to search, then an expression.
func (c *Command) parseFind(args []Word) {
	inExpression := false
	for i := 0; i < len(args); i++ {
		w := args[i]
		switch {
		case Listed(findRunners, string(w)):
			end := i + 1
			for end < len(args) && args[end] != ";" && (args[end] != "+" || args[end-1] != "{}") {
				end++
			}
			c.flags = append(c.flags, flag{name: string(w), known: true})
			c.actions = append(c.actions, args[i+1:end])
			i, inExpression = end, true
		case w.starts("-") || w == "!" || w == "(" || w == ")":
			f := flag{name: string(w), known: true}
			if Listed(findValued, f.name) && i+1 < len(args) {
				i++
				f.value = args[i]
			}
			if Listed(findWriters, f.name) {
				f.role = roleWrite
			}
			c.flags = append(c.flags, f)
			inExpression = inExpression || !Listed("-H -L -P -E", f.name)
		case inExpression:
			c.openFlags = c.openFlags || w.couldBeOption()
		default:
			c.operand(w, "")
		}
	}
}

// found returns what the paths that find yields are like.
func (c *Command) found() []Word {
	name := Word(someName)
	first := slices.IndexFunc(c.flags, func(f flag) bool { return f.name == "-delete" || Listed(findRunners, f.name) })
	if first < 0 {
		first = len(c.flags)
	}
	narrowed := !slices.ContainsFunc(c.flags, func(f flag) bool { return Listed("-o -or ! -not", f.name) })
	for _, f := range c.flags[:first] {
		if f.name == "-name" && narrowed && f.value.Literal() {
			name = someName + "/" + namePattern(string(f.value))
		}
	}
	places := c.operands
	if places == nil {
		places = []Word{"."}
	}
	var paths []Word
	for _, place := range places {
		paths = append(paths, place.single()+"/"+name)
	}
	return paths
}

// namePattern turns the pattern of -name into a word.
func namePattern(pattern string) Word {
	e := expansion{split: true}
	literal(&e, pattern, false)
	return Word(e.current.String())
}

func (r *reader) findActions(c *Command) (reads []func()) {
	paths, inPlace := c.found(), c.hasFlag("-execdir") || c.hasFlag("-okdir")
	for _, action := range c.actions {
		for _, found := range paths {
			if len(action) == 0 || !r.spend(len(action)) {
				break
			}
			reads = append(reads, func() {
				if inPlace {
					r.set("PWD", r.moved(c.Dirs, found+"/..")...)
					found = "./" + found.base()
				}
				argv, _ := r.replace(action, "{}", found)
				r.run(argv, string(join(argv)))
			})
		}
	}
	return reads
}
