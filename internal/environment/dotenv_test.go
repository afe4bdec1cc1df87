package environment

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func valuesOf(file string) (map[string]string, error) {
	all, err := parseDotenv([]byte(file))
	values := map[string]string{}
	for _, a := range all {
		values[a.name] = a.value
	}
	return values, err
}

func TestDotenvValues(t *testing.T) {
	for line, want := range map[string]string{
		"A=plain":                        "plain",
		"  export\tA = two words  ":      "two words",
		"A: from compose":                "from compose",
		"A=":                             "",
		"A= # nothing":                   "",
		"A=x # why":                      "x",
		"A=pass#word":                    "pass#word",
		"A=#fff":                         "#fff",
		"A=a=b==":                        "a=b==",
		"A=it's":                         "it's",
		`A={"a": "b"}`:                   `{"a": "b"}`,
		`A="x # y" # why`:                "x # y",
		`A="say \"hi\"\n\tnow\\ \$B \d"`: "say \"hi\"\n\tnow\\ $B \\d",
		`A='$B ${C} \n'`:                 `$B ${C} \n`,
		"A=`a \"b\" 'c'`":                `a "b" 'c'`,
		"A=\"one\n# two\n\nB=three\"":    "one\n# two\n\nB=three",
		`A="C:\new\tools\"`:              `C:\new\tools\`,
		`A="1:\n2"`:                      "1:\n2",
		`A="C:\\new"`:                    `C:\new`,
		`A=C:\new\tools`:                 `C:\new\tools`,
		"A=$2b$10$abc$$":                 "$2b$10$abc$$",
		"A=${B}/$B/$Bx":                  "bee/bee/$Bx",
		"A=${C:-sea}${B:-no}${C-}":       "seabee",
		"A=$(id)":                        "$(id)",
		"A=first\nA=${A} second":         "first second",
		"A=\u00a0naïve\u00a0":            "naïve",
		"# caf\xe9 in Latin-1\nA=x":      "x",
	} {
		if got, err := valuesOf("B=bee\n" + line); err != nil || got["A"] != want || len(got) != 2 {
			t.Errorf("%q gave %q, %v; want %q", line, got, err, want)
		}
	}
}

func TestDotenvRefusalsNameTheLineAndQuoteNothing(t *testing.T) {
	for line, want := range map[string]string{
		"hunter2":                     "not written as NAME=value",
		"https://hunter2@example.com": "not written as NAME=value",
		"my name=hunter2":             "one name",
		"A=\"hunter2":                 "never closed",
		"A=\"hunter2\nC=\"x\"":        "after its closing quote",
		"A=“hunter2”":                 "typographic",
		"A=${hunter2}":                "no line above",
		"A=hunter2\xe9":               "UTF-8",
		"A\x00=\x00h\x00":             "UTF-8",
		"A=-----BEGIN PRIVATE KEY-----\nhunter2==": "needs quotes",
		"A=" + strings.Repeat("$B", MaxValue):      "32 KiB",
	} {
		_, err := valuesOf("B='b\ne'\n" + line)
		if err == nil || !strings.HasPrefix(err.Error(), "Line 3 ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: %v; want %q", line, err, want)
		}
	}
}

func TestDotenvReadsTheSameHoweverItIsSaved(t *testing.T) {
	noDrive := func(value string) bool { return len(value) < 2 || value[1] != ':' || value[0] < 'A' }
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "\r", `\r`)
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOfN(rapid.StringMatching(`[A-Z][A-Z_0-9]{0,5}`), rapid.StringMatching(`[ -~é\n\r\t]{0,12}`).Filter(noDrive), 1, 5).Draw(t, "values")
		var text strings.Builder
		for _, name := range slices.Sorted(maps.Keys(want)) {
			text.WriteString(rapid.SampledFrom([]string{"", "export ", "\n# a comment\n", "\t"}).Draw(t, "before") + name)
			text.WriteString(rapid.SampledFrom([]string{"=", " = "}).Draw(t, "sign") + `"` + quoted.Replace(want[name]) + `"`)
			text.WriteString(rapid.SampledFrom([]string{"\n", "  \n", " # why\n"}).Draw(t, "after"))
		}
		file := strings.ReplaceAll(text.String(), "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
		for _, saved := range []string{file, "\ufeff" + file, wide, strings.TrimRight(file, "\r\n")} {
			if got, err := valuesOf(saved); err != nil || !maps.Equal(got, want) {
				t.Fatalf("%q gave %q, %v", saved, got, err)
			}
		}
	})
}
