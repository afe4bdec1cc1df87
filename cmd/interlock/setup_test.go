package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestPasswordFromAFileAsPeopleSaveIt(t *testing.T) {
	for _, file := range []string{" pé ", " pé \n", " pé \r\n", "\ufeff pé \r\n", "\xff\xfe \x00p\x00\xe9\x00 \x00\r\x00\n\x00"} {
		cmd := &cobra.Command{}
		read := passwordFlag(cmd)
		cmd.SetIn(strings.NewReader(file))
		if err := cmd.Flags().Set("password-stdin", "true"); err != nil {
			t.Fatal(err)
		}
		if got, err := read(); got != " pé " || err != nil {
			t.Errorf("%q gives %q, %v", file, got, err)
		}
	}
}
