package main

import "testing"

func TestOutsideTextCannotDriveTheTerminal(t *testing.T) {
	const text = "é\x1b[2Jrm\u202e\t'a'\r\nb"
	if got, want := printable(text), `é\x1b[2Jrm\u202e\t'a'\r\nb`; got != want {
		t.Errorf("printable gives %s, want %s", got, want)
	}
	if got, want := printableLines(text), `é\x1b[2Jrm\u202e\t'a'\r`+"\nb"; got != want {
		t.Errorf("printableLines gives %s, want %s", got, want)
	}
}
