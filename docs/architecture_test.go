package docs_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// packageRows returns the row of each package in the manual's table, which may leave out "internal/".
func packageRows(t *testing.T, project fs.FS) map[string]int {
	t.Helper()
	page, err := fs.ReadFile(project, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "## Packages")
	table, _, _ = strings.Cut(table, "\n## ")
	rows := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(table, -1) {
		for _, quoted := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(cell, -1) {
			name := quoted[1]
			if _, err := fs.Stat(project, name); err != nil {
				name = "internal/" + name
			}
			if _, err := fs.Stat(project, name); err != nil {
				t.Errorf("the table names %s, which does not exist", name)
			}
			rows[name] = row
		}
	}
	return rows
}

func TestPackagesImportNoRowAboveTheirOwn(t *testing.T) {
	project := os.DirFS("..")
	rows := packageRows(t, project)
	support := regexp.MustCompile(`test(/|$)|^internal/(bench|e2e|release)\b`)
	rowOf := func(dir string) int {
		for at := dir; at != "."; at = path.Dir(at) {
			if row, ok := rows[at]; ok {
				return row
			}
		}
		t.Errorf("%s is not in the table", dir)
		return 0
	}
	err := fs.WalkDir(project, ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") || support.MatchString(path.Dir(file)) {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), "../"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		own := rowOf(path.Dir(file))
		for _, spec := range parsed.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "interlock/")
			if ours && (support.MatchString(imported) || rowOf(imported) < own) {
				t.Errorf("%s imports %s, which is not below it", file, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
