//go:build unix

package proc

import (
	"errors"
	"os"
	"testing"
)

func TestForbidEndsWhatRunsAndStartsNothingMore(t *testing.T) {
	sleep := Command{Program: "sleep", Args: []string{"600"}, Env: os.Environ()}
	running, err := Start(sleep)
	if err != nil {
		t.Fatal(err)
	}
	why := errors.New("not here")
	Forbid(why)
	defer Forbid(nil)
	select {
	case <-running.Done():
	default:
		t.Errorf("it still ran, until %v", running.Stop(0).Status)
	}
	if _, err := Start(sleep); !errors.Is(err, why) {
		t.Errorf("starting another: %v", err)
	}
	Forbid(nil)
	if running, err = Start(sleep); err != nil {
		t.Fatal(err)
	}
	running.Stop(0)
}
