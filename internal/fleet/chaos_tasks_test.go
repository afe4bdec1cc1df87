package fleet_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/settings"
	"interlock/internal/station"
	"interlock/internal/task"
)

const (
	promptsFile = "prompts" // in a project's folder: the messages that a provider has been started with
	sentFile    = "sent"    // the Task messages that the station has set out to send
	// chaosRunsTasks is false where there is no shell for the provider's script.
	chaosRunsTasks = runtime.GOOS != "windows"
)

// work is a host's folder of the project.
func (f folder) work() folder { return folder(filepath.Join(string(f), "work")) }

// giveTask makes a Task on the host, which has the host's id.
func giveTask(t *testing.T, s, host *station.Station, at folder) {
	t.Helper()
	if !chaosRunsTasks {
		return
	}
	must(t, os.Mkdir(string(at.work()), 0o700))
	script(host.Config, `say "$message"; sleep 0.1`)
	project, err := s.Settings.AddProjectAt(t.Context(), admin, "at-"+host.Fleet.Self().Name, settings.HostFolder{Host: host.Store.Host, Path: string(at.work())})
	must(t, err)
	_, err = s.Tasks.Create(t.Context(), admin, task.New{ID: taskOn(host.Store.Host), Project: project.ID, Host: host.Store.Host, Provider: capability.Claude})
	must(t, err)
}

func taskOn(host string) string { return "on-" + strings.ToLower(host) }

// sendOnce gives each Task that has ended its message another. It also sends the one before again, as
// a person would whose station had died, and has every host told again of what has not ended.
func sendOnce(ctx context.Context, s *station.Station, at folder) {
	if !chaosRunsTasks {
		return
	}
	send := func(line string) {
		id, host, _ := strings.Cut(line, " ")
		_, err := s.Tasks.Send(ctx, admin, task.Outgoing{ID: id, Task: taskOn(host), Text: id})
		check(err)
	}
	for _, host := range s.Fleet.Hosts()[1:] {
		now, err := s.Tasks.Get(ctx, admin, taskOn(host.ID))
		if check(err); now.Status.Open() {
			continue
		}
		sent := at.lines(sentFile)
		for _, line := range sent[max(0, len(sent)-2):] {
			send(line)
		}
		line := "m" + strconv.Itoa(len(sent)) + " " + host.ID
		at.note(sentFile, line)
		send(line)
	}
	s.Tasks.Resume(ctx)
}

// awaitTask returns just after the provider on that host has been started.
func (c *chaos) awaitTask(host int) {
	work := c.hosts[host].work()
	before := len(work.lines(promptsFile))
	patiently(c.t, "a Task's message runs", func() bool { return !chaosRunsTasks || len(work.lines(promptsFile)) > before })
}

// checkTasks waits until every message has ended, and holds what the station says of each against what ran.
func (c *chaos) checkTasks(s *station.Station) {
	t := c.t
	patiently(t, "every Task's message has ended", func() bool {
		open, err := s.Store.Read.TasksWithOpenMessages(t.Context())
		must(t, err)
		return len(open) == 0
	})
	runs, ends := map[string]int{}, map[task.Status]int{}
	for _, id := range slices.Concat(c.hosts[0].work().lines(promptsFile), c.hosts[1].work().lines(promptsFile)) {
		if runs[id]++; runs[id] > 1 {
			t.Errorf("the Task's message %s ran twice", id)
		}
	}
	for _, line := range c.station.lines(sentFile) {
		id, _, _ := strings.Cut(line, " ")
		m, err := s.Tasks.Message(t.Context(), admin, id)
		if fault.Is(err, fault.NotFound) && runs[id] == 0 {
			continue // the station died before it had saved it
		}
		must(t, err)
		switch ends[m.Status]++; {
		case m.Status == task.Done && runs[id] == 1 && len(m.Reply) == 1 && m.Reply[0].Text == id:
		case m.Status == task.Failed && m.Cause.Code == task.CauseInterrupted:
		case m.Status == task.Stopped && m.Cause.Code == task.CauseWithdrawn && runs[id] == 0:
		default:
			t.Errorf("the message %s ran %d times, and reads %+v because of %+v", id, runs[id], m.State, m.Cause)
		}
	}
	if t.Logf("the Tasks' messages ended as %v", ends); chaosRunsTasks && ends[task.Done] == 0 {
		t.Error("no Task's message was done")
	}
}
