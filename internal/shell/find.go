package shell

const (
	findRunners = "-exec -execdir -ok -okdir"
	findWriters = "-fprint -fprint0 -fprintf -fls"
	findEffects = "-delete -print* -fprint* -ls -fls " + findRunners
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
		case w.starts("-") || w == "!" || w == "(" || w == ")" || w == ",":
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
	places := c.operands
	if places == nil {
		places = []Word{"."}
	}
	patterns := c.requiredNames()
	if len(patterns)*len(places) > maxUnrolled {
		patterns = nil
	}
	var paths []Word
	for _, place := range places {
		below := place.single() + "/" + someName
		if patterns == nil {
			paths = append(paths, below)
		}
		for _, pattern := range patterns {
			paths = append(paths, below+"/"+pattern)
		}
	}
	return paths
}

// requiredNames returns patterns of which every file that find acts on fits one, or nil.
func (c *Command) requiredNames() (patterns []Word) {
	acted, branched, depth, group := false, false, 0, 0
	for i, f := range c.flags {
		alternative := Listed("-o -or ,", f.name)
		switch {
		case f.name == "(":
			if depth++; depth == 1 {
				group = i
			}
		case f.name == ")":
			if depth--; depth == 0 && !acted && patterns == nil {
				patterns = c.anyName(group, c.flags[group+1:i])
			}
		case Listed(findEffects, f.name):
			if acted = true; depth > 0 {
				return nil
			}
		case depth > 0:
		case alternative && acted:
			return nil
		case alternative:
			patterns, branched = nil, true
		case !acted && patterns == nil:
			patterns = c.anyName(i, c.flags[i:i+1])
		}
	}
	if branched && !acted { // then every branch prints
		return nil
	}
	return patterns
}

// anyName returns the patterns of a term such as "-name a -o -name b", which
// starts at a position among the flags. It is nil for any other term, and for a negated one.
func (c *Command) anyName(at int, term []flag) (patterns []Word) {
	if at > 0 && Listed("! -not", c.flags[at-1].name) {
		return nil
	}
	for i, f := range term {
		switch {
		case i%2 == 0 && f.name == "-name" && f.value.Literal():
			patterns = append(patterns, namePattern(string(f.value)))
		case i%2 == 0 || !Listed("-o -or", f.name):
			return nil
		}
	}
	return patterns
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
				r.start(argv)
			})
		}
	}
	return reads
}
