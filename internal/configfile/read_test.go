package configfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"interlock/internal/configfile"
	"interlock/internal/fault"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "{\n\"url\": \"http://é/*x*/\"\n}\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	for _, text := range []string{clean, wide, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"),
		"{ /* a\n*/ \"url\": \"http://é/*x*/\", } // end", "{\"url\": 1,\n\"url\": \"http://é/*x*/\"}"} {
		doc, err := configfile.Parse("a.json", []byte(text))
		must(t, err)
		if url := doc.Get("url"); url.Text() != "http://é/*x*/" || url.Line() != 2 {
			t.Errorf("%q gave %q on line %d", text, url.Text(), url.Line())
		}
	}
}

func TestFaultsNameTheirLineAndQuoteNothing(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.json", "{\n\"a\": {\"key\": \"hunter2", "line 2: the file is cut off"},
		{"a.json", "{}\n/* hunter2", "line 2: the file is cut off"},
		{"a.json", "{\n\n\"key\": hunter2}", "line 3: not valid JSON"},
		{"a.json", "{\n\"key\": \"C:\\hunter2\"}", "line 2: not valid JSON at column 11: a backslash"},
		{"a.json", "{,}", "line 1: not valid JSON"},
		{"a.json", "{}\n\"hunter2\"", "line 2: there is more text"},
		{"a.json", "[\"hunter2\"]", "line 1: the file must hold one JSON object"},
		{"a.json", strings.Repeat("[", 1<<20), "line 1: not valid JSON"},
		{"a.toml", "a = 1\nkey = hunter2\n", "line 2: not valid TOML"},
		{"a.toml", "[a]\nkey = \"hunter2", "line 2: not valid TOML"},
		{"a.toml", "a = " + strings.Repeat("[", 1<<23), "not valid TOML"},
	} {
		_, err := configfile.Parse(c.file, []byte(c.text))
		if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestTOMLValuesKnowTheirLine(t *testing.T) {
	doc, err := configfile.Parse("a.toml", []byte("x = nan\n[[rule]]\na = 1\n[[rule]]\n\na = 'hunter2'\n"))
	must(t, err)
	var rules []struct {
		A int `json:"a"`
	}
	if err := doc.Get("rule").Decode(&rules); err == nil || err.Error() != "a.toml: line 6: rule.1.a must be a number" {
		t.Errorf("got %v", err)
	}
}

func TestOnlyRegularFilesOfLimitedSizeAreRead(t *testing.T) {
	huge := filepath.Join(t.TempDir(), "huge.json")
	must(t, os.WriteFile(huge, nil, 0o600))
	must(t, os.Truncate(huge, configfile.MaxSize+1))
	for path, want := range map[string]string{huge: "64 MiB", t.TempDir(): "not a regular file"} {
		if _, err := configfile.Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if _, err := configfile.Read(filepath.Join(huge, "below")); !configfile.Absent(err) {
		t.Errorf("got %v", err)
	}
}
