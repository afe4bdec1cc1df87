//go:build unix

package proc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The test binary plays every part of a tree. Each part holds standard output
// open, so that its end shows that all of them are gone.
func TestMain(m *testing.M) {
	child := func(role string, ownSession bool) *exec.Cmd {
		cmd := exec.Command(os.Args[0], role)
		cmd.Stdout, cmd.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: ownSession}
		return cmd
	}
	switch os.Args[len(os.Args)-1] {
	case "owner":
		if _, err := Start(Command{Program: os.Args[0], Args: []string{"launcher"}, Stdout: os.Stdout}); err != nil {
			panic(err)
		}
	case "launcher":
		_ = child("stubborn", false).Start()
		_ = child("daemonize", false).Run()
	case "daemonize":
		_ = child("stubborn", true).Start()
		os.Exit(0)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
		fmt.Println("ready")
	default:
		os.Exit(m.Run())
	}
	time.Sleep(time.Minute)
}

// family returns a tree's output, and a function that waits for n ready parts, runs end and expects all to go.
func family(t *testing.T) (*os.File, func(n int, end func())) {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = read.Close() })
	return write, func(n int, end func()) {
		t.Helper()
		_, _ = write.Close(), read.SetReadDeadline(time.Now().Add(30*time.Second))
		lines := bufio.NewReader(read)
		for range n {
			if _, err := lines.ReadString('\n'); err != nil {
				t.Fatal(err)
			}
		}
		end()
		if _, err := io.ReadAll(lines); err != nil {
			t.Fatalf("a process is left: %v", err)
		}
	}
}

func TestStopEndsTheWholeTree(t *testing.T) {
	output, expectEnd := family(t)
	tree, err := Start(Command{Program: os.Args[0], Args: []string{"launcher"}, Stdout: output})
	if err != nil {
		t.Fatal(err)
	}
	expectEnd(2, func() {
		if usage, own := tree.Usage(), measure(tree.PID()); usage.Memory <= own.Memory {
			t.Errorf("the tree has %d bytes, its first process %d", usage.Memory, own.Memory)
		}
		if exit := tree.Stop(time.Second); exit.Code != -1 || exit.Usage.Memory == 0 {
			t.Errorf("exit is %+v", exit)
		}
	})
}

func TestKillingTheOwnerEndsTheWholeTree(t *testing.T) {
	output, expectEnd := family(t)
	owner := exec.Command(os.Args[0], "owner")
	owner.Stdout = output
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	expectEnd(2, func() { _, _ = owner.Process.Kill(), owner.Wait() })
}

func TestAProgramGetsItsFolderAndEnvironmentOnly(t *testing.T) {
	t.Setenv("OWN", "secret")
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	var output strings.Builder
	tree, err := Start(Command{
		Program: "sh", Args: []string{"-c", `echo "$(pwd -P) $GIVEN ${OWN-none} ${INTERLOCK_TOKEN-none}"; exit 4`},
		Dir: dir, Env: append(MinimalEnv(), "GIVEN=yes", "INTERLOCK_TOKEN=secret"), Stdout: &output,
	})
	if err != nil {
		t.Fatal(err)
	}
	if exit, want := tree.Wait(), dir+" yes none none\n"; exit.Code != 4 || output.String() != want {
		t.Errorf("got %q and %+v, want %q", output.String(), exit, want)
	}
}

func TestStartNamesWhatIsMissing(t *testing.T) {
	for want, command := range map[string]Command{
		"sh was not found in PATH":       {Program: "sh", Dir: "/bin", Env: []string{"PATH=."}},
		"./absent does not exist":        {Program: "./absent"},
		"/no/such/folder does not exist": {Program: "/bin/sh", Dir: "/no/such/folder"},
	} {
		if _, err := Start(command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
