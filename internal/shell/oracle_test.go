package shell

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Bash is the oracle: generated lines run in a scratch folder, where the
// program "probe" records its arguments. Every recorded call must be one that
// the reader reported, with each word that the reader claimed to know.
func TestReaderSeesWhatBashRuns(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("bash is the oracle")
	}
	dir := t.TempDir()
	log := filepath.Join(dir, "log")
	probe := "#!/bin/sh\nline=probe; for word; do line=\"$line|$word\"; done; printf '%s\\0' \"$line\" >> " + Quote(log) + "\n"
	if err := os.WriteFile(filepath.Join(dir, "probe"), []byte(probe), 0o700); err != nil {
		t.Fatal(err)
	}
	names := rapid.SampledFrom([]string{`probe`, `'probe'`, `pro"be"`, `\probe`, `$'\x70robe'`, `$P`, `{probe,x}`, `env A=1 probe`, `command probe`, `nice -n 1 probe`})
	words := rapid.SampledFrom([]string{
		`a`, `'a b'`, `"a\"b\c"`, `a\ b`, `""`, `$'a\tb\101\q'`, `{a,b}c`, `{a,{b,c}}{,d}`, `'{a,b}'`, `$V`, `"$V"`, `x$V"y"`, `${V%.c}`, `${V:-d}`,
		`~`, `~/a`, `'~'`, `a=~/b`, `"$HOME"`, `\$V`, `a#b`, `$E`, `"$E"`, `[`,
	})
	shapes := rapid.SampledFrom([]string{
		"%s", "(%s\n)", "{ %s\n}", "true && { %s\n}", "false || { %s\n}", "if true; then %s\nfi", "for V in 1 '2 3'; do %s\ndone",
		"f() { %s\n}; f", ": $( %s\n)", "cat <<E$\n$( %s\n)\nE$", "V=other; %s", "(V=other); %s", "false && V=other; %s", "V=other true; %s",
		"for i in 1 2; do %s\nV=next; done", "eval %q", "bash -c %q", "trap %q EXIT", "bash <<< %q",
	})
	rapid.Check(t, func(t *rapid.T) {
		line := names.Draw(t, "name") + " " + strings.Join(rapid.SliceOfN(words, 0, 3).Draw(t, "words"), " ")
		for _, shape := range rapid.SliceOfNDistinct(shapes, 0, 2, rapid.ID).Draw(t, "shapes") {
			line = strings.NewReplacer("%s", line, "%q", Quote(line)).Replace(strings.ReplaceAll(shape, "E$", "END"))
		}
		line = "P=probe V='v w.c' E=; " + line
		_ = os.Remove(log) // it is absent at first
		run := exec.CommandContext(context.Background(), bash, "-c", line)
		run.Dir, run.Env = dir, []string{"HOME=" + dir, "PATH=" + dir + ":" + filepath.Dir(bash) + ":/usr/bin:/bin"}
		_ = run.Run() // only what it started matters
		recorded, _ := os.ReadFile(log)

		var seen []Word
		unsure := false
		if err := Read(line, Env{Dir: dir, Home: dir}, func(c *Command) {
			unsure = unsure || c.Unreadable != ""
			if c.Program == "probe" {
				seen = append(seen, c.Argv[0]+Word(strings.Join(append([]string{""}, texts(c.Argv[1:])...), "|")))
			}
		}); err != nil {
			t.Fatal(err)
		}
		for call := range strings.FieldsFuncSeq(string(recorded), func(r rune) bool { return r == 0 }) {
			if !unsure && !slices.ContainsFunc(seen, func(w Word) bool { return w.Could(call) }) {
				t.Fatalf("%s\nbash ran %q, the reader saw %s", line, call, fmt.Sprint(seen))
			}
		}
		if len(recorded) == 0 && !strings.Contains(line, "$P") {
			t.Fatalf("%s\nran nothing", line)
		}
	})
}

func texts(words []Word) (list []string) {
	for _, w := range words {
		list = append(list, string(w))
	}
	return list
}
