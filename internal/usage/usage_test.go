package usage_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
	"interlock/internal/task"
	"interlock/internal/usage"
	"interlock/store"
	"interlock/store/db"
)

func call(daysAgo int, project, command string, outcome journal.Outcome) journal.Entry {
	return journal.Entry{Time: time.Now().AddDate(0, 0, -daysAgo), Outcome: outcome, Event: journal.Event{
		Kind: journal.KindCall, Name: command, Decision: policy.Allow, Caller: journal.Caller{Project: project, Task: "task of " + project},
		Uses: []journal.Identity{{Kind: capability.Shell, Name: command}},
	}}
}

var success = journal.Outcome{Result: journal.Success, Micros: 1500}

func TestWhatWasNotObservedIsNull(t *testing.T) {
	s := New(t)
	skill := filepath.Join(s.Machine.Home, ".claude", "skills", "idle")
	Must(t, os.MkdirAll(skill, 0o700))
	Must(t, os.WriteFile(filepath.Join(skill, "SKILL.md"), []byte("---\nname: idle\ndescription: Never called\n---\n"), 0o600))
	_, err := s.Catalog.Scan(t.Context())
	Must(t, err)
	denied := call(0, "", "rm", journal.Outcome{})
	denied.Decision = policy.Deny
	Must(t, s.Journal.Backfill(t.Context(), []journal.Entry{call(0, "", "ls", success), call(0, "", "ls", success), denied}))

	rows, err := s.Usage.Rows(t.Context(), Reviewer, usage.Query{})
	Must(t, err)
	text, err := json.Marshal(rows)
	Must(t, err)
	for _, want := range []string{`"name":"ls","calls":2`, `"duration_us":{"value":3000,"basis":"measured","count":2}}`, `"name":"rm","calls":null,"refusals":1}`, `","calls":null}]`} {
		if !bytes.Contains(text, []byte(want)) {
			t.Errorf("%s lacks %s", text, want)
		}
	}
	var sheet strings.Builder
	Must(t, usage.WriteCSV(&sheet, rows))
	records, err := csv.NewReader(strings.NewReader(sheet.String())).ReadAll()
	Must(t, err)
	cell := func(row int, column string) string { return records[row][slices.Index(records[0], column)] }
	if got := []string{cell(1, "duration_count"), cell(1, "calls"), cell(1, "peak_memory"), cell(2, "calls"), cell(2, "refusals"), cell(3, "name"), cell(3, "refusals")}; !slices.Equal(got, []string{"2", "2", "", "", "1", "idle", ""}) {
		t.Errorf("cells %q of\n%s", got, sheet.String())
	}
}

func TestNamesStayTextInASpreadsheet(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+x": "'+x", "-x": "'-x", "@SUM(A1)": "'@SUM(A1)", " \t=x": " \t'=x", "＝x": "'＝x", "\u200b=x": "\u200b'=x",
		"a;=x": "a;'=x", "a\n=x": "a\n'=x", `a;"=x"`: `a;"'=x"`, "git push --force": "git push --force", `größe, "a"`: `größe, "a"`,
	} {
		var sheet strings.Builder
		Must(t, usage.WriteCSV(&sheet, []usage.Row{{Scope: journal.Scope{Name: name}, Title: name}}))
		records, err := csv.NewReader(strings.NewReader(sheet.String())).ReadAll()
		if Must(t, err); records[1][1] != want || records[1][8] != want {
			t.Errorf("%q became %q", name, records[1])
		}
	}
}

func TestAnAgentSeesOnlyItsProject(t *testing.T) {
	s := New(t)
	Must(t, s.Journal.Backfill(t.Context(), []journal.Entry{call(0, "p", "ls", success), call(0, "q", "make", success)}))
	inside, outside := account.Actor{Role: account.Agent, Project: "p"}, account.Actor{Role: account.Agent}
	rows, err := s.Usage.Rows(t.Context(), inside, usage.Query{Slice: journal.Slice{Scope: journal.Scope{Project: "q"}}, By: journal.ByTask})
	if Must(t, err); len(rows) != 1 || rows[0].Task != "task of p" {
		t.Errorf("rows %+v", rows)
	}
	for _, by := range []journal.Dimension{journal.ByTask, journal.ByProject} {
		if _, err := s.Usage.Rows(t.Context(), outside, usage.Query{By: by}); !fault.Is(err, fault.Forbidden) {
			t.Errorf("by %s on the bare URL: %v", by, err)
		}
	}
	if _, err := s.Usage.Rows(t.Context(), account.Actor{}, usage.Query{}); !fault.Is(err, fault.Unauthenticated) {
		t.Errorf("nobody got %v", err)
	}
}

func TestAShorterRetentionTakesEffectAtOnce(t *testing.T) {
	s := New(t)
	old := call(80, "p", "ls", success)
	Must(t, s.Journal.Backfill(t.Context(), []journal.Entry{call(100, "p", "ls", success), old, call(0, "p", "ls", success)}))
	calls := func() int {
		page, err := s.Journal.Query(t.Context(), journal.Filter{Kind: journal.KindCall})
		Must(t, err)
		return len(page.Entries)
	}
	if Must(t, s.Usage.Expire(t.Context())); calls() != 2 {
		t.Fatalf("the default keeps %d calls", calls())
	}
	defer s.Usage.Tend(t.Context())()
	short := settings.Retention{DetailDays: 7, DailyDays: 7, GiB: 1}
	if err := s.Settings.SetRetention(t.Context(), Manager, short); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a manager got %v", err)
	}
	if err := s.Settings.SetRetention(t.Context(), Admin, settings.Retention{DailyDays: 7, GiB: 1}); !fault.Is(err, fault.Invalid) {
		t.Errorf("zero days gave %v", err)
	}
	Must(t, s.Settings.SetRetention(t.Context(), Admin, short))
	Eventually(t, "the old day is folded", func() bool {
		_, err := s.Usage.Rows(t.Context(), Admin, usage.Query{Slice: journal.Slice{Period: journal.DayOf(old.Time)}})
		return fault.Is(err, fault.Invalid)
	})
	rows, err := s.Usage.Rows(t.Context(), Admin, usage.Query{})
	if Must(t, err); calls() != 1 || *rows[0].Calls != 3 {
		t.Errorf("%d calls are left, and the totals are %+v", calls(), rows)
	}
}

func TestAJournalThatOutgrowsItsLimitIsCutAtOnce(t *testing.T) {
	s := New(t)
	Must(t, s.Journal.Backfill(t.Context(), slices.Repeat([]journal.Entry{call(0, "p", "ls", success)}, 1200)))
	defer s.Usage.Tend(t.Context())()
	Must(t, s.Store.Write(t.Context(), func(tx *store.Tx) error {
		progress, err := tx.JournalProgress(t.Context())
		tx.Signal(store.TopicEvents)
		return errors.Join(err, tx.NoteIndexed(t.Context(), db.NoteIndexedParams{ID: progress.ID, Bytes: 5 << 30}))
	}))
	Eventually(t, "calls expire early", func() bool {
		storage, err := s.Journal.Storage(t.Context())
		return err == nil && !storage.Early.IsZero()
	})
}

func TestHooksExpireCallsWhileNoServerRuns(t *testing.T) {
	s := New(t)
	Must(t, s.Journal.Backfill(t.Context(), slices.Repeat([]journal.Entry{call(100, "p", "ls", success)}, 127)))
	// hook writes that many rows as a hook's process would, and reports whether the old calls are gone.
	hook := func(rows int) bool {
		alone, err := station.OpenExisting(t.Context(), s.Config)
		Must(t, err)
		Must(t, alone.Store.Write(t.Context(), func(tx *store.Tx) (err error) {
			for range rows {
				err = errors.Join(err, alone.Journal.Add(tx, call(0, "p", "ls", success).Event))
			}
			return err
		}))
		Must(t, errors.Join(alone.CloseAfterHook(t.Context()), alone.Close()))
		storage, err := s.Journal.Storage(t.Context())
		Must(t, err)
		return !storage.Expired.IsZero()
	}
	if hook(1) {
		t.Error("a hook expired calls out of its turn")
	}
	server, err := station.ClaimFolder(t.Context(), s.Data)
	if Must(t, err); hook(256) {
		t.Error("a hook expired calls beside a server")
	}
	Must(t, server.Release())
	Eventually(t, "the old calls are gone", func() bool { return hook(256) })
}

func TestAHookTakesItsTurnForAnOutcomeButNotOnAJoinedHost(t *testing.T) {
	for _, joined := range []bool{false, true} {
		s := New(t)
		if joined {
			Must(t, s.Settings.Adopt(t.Context(), s.Settings.View().Shared(), FreePort(t), nil))
		}
		Must(t, s.Journal.Backfill(t.Context(), slices.Repeat([]journal.Entry{call(100, "p", "ls", success)}, 120)))
		// hook ends a process whose outcome is a 256th row, and reports whether an old call is gone.
		hook := func() bool {
			alone, err := station.OpenExisting(t.Context(), s.Config)
			Must(t, err)
			last := &journal.Entry{}
			for last.ID%256 != 255 {
				last, err = s.Journal.Append(t.Context(), call(0, "p", "ls", success).Event)
				Must(t, err)
			}
			alone.Journal.Finish(last, success)
			Must(t, errors.Join(alone.CloseAfterHook(t.Context()), alone.Close()))
			storage, err := s.Journal.Storage(t.Context())
			Must(t, err)
			return !storage.Expired.IsZero()
		}
		if !joined {
			Eventually(t, "the old calls are gone", hook)
		} else if hook() {
			t.Error("a host lost calls that its station does not have")
		}
	}
}

func TestTasksAreListedByTheirTitles(t *testing.T) {
	s := New(t)
	project, err := s.Settings.AddProject(t.Context(), Admin, "shop", t.TempDir())
	Must(t, err)
	made, err := s.Tasks.Create(t.Context(), Admin, task.New{Project: project.ID, Provider: capability.Claude, Title: `Größe "10"`})
	Must(t, err)
	inTask := call(0, "p", "ls", success)
	inTask.Task = made.ID
	Must(t, s.Journal.Backfill(t.Context(), []journal.Entry{inTask, inTask, call(0, "gone", "ls", success)}))
	rows, err := s.Usage.Rows(t.Context(), Admin, usage.Query{By: journal.ByTask})
	if Must(t, err); len(rows) != 2 || rows[0].Title != made.Title || rows[1].Title != "task of gone" {
		t.Errorf("rows %+v", rows)
	}
	report, err := s.Usage.Report(t.Context(), Admin, usage.Query{Slice: journal.Slice{Scope: journal.Scope{Task: made.ID}}}, 0)
	if Must(t, err); report.TaskTitle != made.Title || report.Lines[0].Title != "ls" {
		t.Errorf("report %+v", report)
	}
}
