package capability

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxText is the size of the largest file that is shown or compared by line.
const MaxText = 1 << 20

// Edit says what happened to a field or a file.
type Edit string

// The edits.
const (
	Added    Edit = "added"
	Removed  Edit = "removed"
	Modified Edit = "modified"
)

// Change is one difference between two identities.
type Change struct {
	Name   string `json:"name"` // the field, or the file's path
	Edit   Edit   `json:"edit"`
	Before string `json:"before,omitempty"` // a field's values
	After  string `json:"after,omitempty"`
	Cause  string `json:"cause,omitempty"` // names a change that is hard to see
	Patch  string `json:"patch,omitempty"` // a text file's unified diff
}

// DiffServers compares two configurations field by field, without their secrets.
func DiffServers(before, after Server) []Change {
	return diffFields(before.Masked().fields(), after.Masked().fields())
}

func (s Server) fields() map[string]string {
	fields := map[string]string{"transport": string(s.Transport), "command": s.Command, "folder": s.Dir, "url": s.URL}
	if len(s.Args) > 0 {
		fields["arguments"] = Server{Command: cmp.Or(s.Args[0], "''"), Args: s.Args[1:]}.Target()
	}
	maps.DeleteFunc(fields, func(_, value string) bool { return value == "" })
	for prefix, table := range map[string]map[string]string{"env.": s.Env, "headers.": s.Headers, "": s.Permissions} {
		for key, value := range table {
			fields[prefix+key] = value
		}
	}
	return fields
}

// DiffTools compares two lists of tools, and changed tools field by field.
func DiffTools(before, after []Tool) []Change {
	var changes []Change
	byName := func(tools []Tool) map[string]Tool {
		named := make(map[string]Tool, len(tools))
		for _, tool := range tools {
			named[tool.Name] = tool
		}
		return named
	}
	pair(byName(before), byName(after), func(name string, was, is Tool, edit Edit) {
		switch {
		case edit != Modified:
			changes = append(changes, Change{Name: "tool " + name, Edit: edit, Before: was.Description, After: is.Description})
		case was.Digest != is.Digest:
			wasFields, isFields := map[string]string{}, map[string]string{}
			flatten(wasFields, "tool "+name+": ", was.Definition, 0)
			flatten(isFields, "tool "+name+": ", is.Definition, 0)
			changes = append(changes, diffFields(wasFields, isFields)...)
		}
	})
	return changes
}

// flatten lists a JSON value's leaves under their dotted paths.
func flatten(fields map[string]string, prefix string, value jsontext.Value, depth int) {
	const deepest = 8
	var members map[string]jsontext.Value
	if depth == deepest || json.Unmarshal(value, &members) != nil || len(members) == 0 {
		canonical, _ := Canonical(value) // it is part of a definition that was parsed
		fields[strings.TrimSuffix(prefix, ".")] = string(canonical)
		return
	}
	for name, member := range members {
		flatten(fields, prefix+strings.ReplaceAll(name, ".", `\.`)+".", member, depth+1)
	}
}

func diffFields(before, after map[string]string) []Change {
	var changes []Change
	pair(before, after, func(name, was, is string, edit Edit) {
		if edit != Modified || was != is {
			changes = append(changes, Change{Name: name, Edit: edit, Before: was, After: is})
		}
	})
	return changes
}

// pair visits the keys of both maps in order. A key that both have is Modified, equal or not.
func pair[T any](before, after map[string]T, visit func(name string, was, is T, edit Edit)) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was, had := before[name]
		is, has := after[name]
		switch {
		case !had:
			visit(name, was, is, Added)
		case !has:
			visit(name, was, is, Removed)
		default:
			visit(name, was, is, Modified)
		}
	}
}

// DiffFiles compares two sets of files. read returns a file's bytes, if they can be had.
func DiffFiles(before, after []File, read func(File) ([]byte, bool)) []Change {
	byPath := func(files []File) map[string]File {
		named := make(map[string]File, len(files))
		for _, file := range files {
			named[file.Path] = file
		}
		return named
	}
	var changes []Change
	pair(byPath(before), byPath(after), func(name string, was, is File, edit Edit) {
		if was == is {
			return
		}
		change := Change{Name: name, Edit: edit}
		switch {
		case slices.Contains(strings.Split(name, "/"), "__pycache__"):
			change.Cause = "Python writes __pycache__ when a script runs. Delete that folder, and set PYTHONDONTWRITEBYTECODE=1 to keep it away."
		case path.Base(name) == ".DS_Store":
			change.Cause = "The Finder writes this file when the folder is opened. It can be deleted."
		case was.Digest != is.Digest:
			change.Patch, change.Cause = diffText(was, is, read)
		}
		if edit == Modified && was.Executable != is.Executable {
			bit := map[bool]string{true: "It became executable.", false: "It is no longer executable."}[is.Executable]
			change.Cause = strings.TrimSpace(bit + " " + change.Cause)
		}
		changes = append(changes, change)
	})
	return changes
}

func diffText(was, is File, read func(File) ([]byte, bool)) (patch, cause string) {
	var texts [2]string
	for i, file := range []File{was, is} {
		if file.Digest == "" {
			continue
		}
		if file.Size > MaxText {
			return "", "It is larger than 1 MiB, and is not compared by line."
		}
		data, ok := read(file)
		if !ok {
			return "", "Its contents are not at hand for a comparison by line."
		}
		if !IsText(data) {
			return "", "It is not text."
		}
		texts[i] = string(data)
	}
	unix := strings.NewReplacer("\r\n", "\n")
	if was.Digest != "" && is.Digest != "" && unix.Replace(texts[0]) == unix.Replace(texts[1]) {
		return "", "Only its line ends differ (CRLF and LF)."
	}
	return udiff.Unified("approved", "present", texts[0], texts[1]), ""
}

// IsText reports whether a file's bytes can be shown.
func IsText(data []byte) bool { return utf8.Valid(data) && !bytes.Contains(data, []byte{0}) }
