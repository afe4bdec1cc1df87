package environment

import (
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"interlock/internal/fault"
)

// A file is refused by a message for people, or gives text that is the same with Windows line ends and a byte order mark.
func FuzzDotenv(f *testing.F) {
	for _, seed := range []string{
		"# c\nexport A=1 # c\nB=\"x\\n${A}\"\nC='a\nb'\nD=${E:-f}$A\n", "A: `b`;\n", `P="C:\new\"`, "A=\"open", "\xff\xfeA\x00=\x001\x00", "A=\xff",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		values, err := valuesOf(file)
		if err != nil {
			if !fault.Is(err, fault.Invalid) {
				t.Fatal(err)
			}
			return
		}
		for name, value := range values {
			if name == "" || !utf8.ValidString(name+"="+value) || strings.ContainsRune(name+value, 0) {
				t.Errorf("%q=%q cannot be in an environment", name, value)
			}
		}
		if utf8.ValidString(file) && !strings.Contains(file, "\r") {
			if saved, err := valuesOf("\ufeff" + strings.ReplaceAll(file, "\n", "\r\n")); err != nil || !maps.Equal(saved, values) {
				t.Errorf("it gives %q, but saved on Windows %q (%v)", values, saved, err)
			}
		}
	})
}
