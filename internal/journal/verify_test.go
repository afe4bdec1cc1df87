package journal

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/store"
	"interlock/store/db"
)

func tamper(t *testing.T, j *Journal, statement string, args ...any) {
	t.Helper()
	other, err := sql.Open("sqlite", filepath.Join(j.store.Dir, store.File))
	must(t, err)
	defer func() { must(t, other.Close()) }()
	result, err := other.Exec(statement, args...)
	must(t, err)
	if changed, _ := result.RowsAffected(); changed == 0 {
		t.Fatalf("%s changed nothing", statement)
	}
}

func problems(t *testing.T, j *Journal, marks ...string) string {
	t.Helper()
	check, err := j.Verify(t.Context(), marks)
	must(t, err)
	return strings.Join(check.Problems, "\n")
}

// aged returns a journal with expired rows, and those of another host at its end.
func aged(t *testing.T) *Journal {
	t.Helper()
	j, host := open(t, t.TempDir()), open(t, t.TempDir())
	must(t, j.Backfill(t.Context(), past(120, 60)))
	must(t, j.Expire(t.Context(), keeping(30*day)))
	succeed(t, host, call(policy.Allow))
	deliver(t, host, j)
	intact(t, j)
	return j
}

func TestTamperingShows(t *testing.T) {
	const firstChange = `(SELECT min(id) FROM journal WHERE body LIKE '%"change"%')`
	for _, c := range []struct{ statement, want string }{
		{`UPDATE journal SET body = replace(body, 'docs', 'dogs') WHERE id = ` + firstChange, "was changed"},
		{`UPDATE journal SET time = time + 1 WHERE received IS NOT NULL`, "was changed"},
		{`UPDATE journal SET body = '{' WHERE id = ` + firstChange, "cannot be read"},
		{`DELETE FROM journal WHERE id = ` + firstChange, "are missing"},
		{`DELETE FROM journal WHERE id = (SELECT max(id) FROM journal)`, "The newest 1 rows are missing"},
		{`UPDATE journal SET action_id = ` + firstChange + ` WHERE action_id IS NOT NULL`, "the outcome of another call"},
		{`DELETE FROM journal_gaps WHERE first_seq = (SELECT max(first_seq) FROM journal_gaps)`, "are missing"},
		{`UPDATE journal_gaps SET first_hash = zeroblob(32)`, "do not follow"},
		{`UPDATE journal_heads SET chain = zeroblob(32)`, "do not end with"},
		{`DELETE FROM journal_terms WHERE term = 'decision:deny'`, "The index does not agree"},
		{`UPDATE totals SET tally = '0 0 1 ' WHERE period = '' AND cube = 0`, "The totals of all time"},
		{`UPDATE totals SET cell = replace(cell, 'claude', 'cursor') WHERE period = (SELECT max(period) FROM totals)
		  OR period = (SELECT max(period) FROM totals WHERE cell LIKE '%claude%')`, "The totals of 2"},
		{`DELETE FROM totals WHERE period = (SELECT min(period) FROM totals WHERE length(period) = 10)`, "The totals of 2"},
	} {
		t.Run(c.want, func(t *testing.T) {
			j := aged(t)
			if tamper(t, j, c.statement); !strings.Contains(problems(t, j), c.want) {
				t.Errorf("%s\ngave: %s", c.statement, problems(t, j))
			}
		})
	}
}

func TestAMarkShowsARewrittenChain(t *testing.T) {
	j := open(t, t.TempDir())
	must(t, j.Backfill(t.Context(), []Entry{
		{Time: now().Add(-9 * day), Event: Event{Kind: KindChange, Preview: "Allowed rm"}},
		{Time: now().Add(-9 * day), Event: call(policy.Deny)}, {Time: now(), Event: call(policy.Deny)},
	}))
	mark := intact(t, j).Hosts[0].Mark
	must(t, j.Expire(t.Context(), keeping(day)))

	// The forger changes the first row, and mends the chain up to the expired one.
	forged, err := j.store.Read.Row(t.Context(), 1)
	must(t, err)
	gap, err := j.store.Read.GapUpTo(t.Context(), db.GapUpToParams{Host: j.Host(), FirstSeq: 2})
	must(t, err)
	forged.Body = strings.Replace(forged.Body, "rm", "ls", 1)
	chain := link(nil, hash(forged))
	tamper(t, j, `UPDATE journal SET body = ?, chain = ? WHERE id = 1`, forged.Body, chain)
	tamper(t, j, `UPDATE journal_gaps SET first_chain = ?`, link(chain, [32]byte(gap.FirstHash)))
	if alone, marked := problems(t, j), problems(t, j, mark); alone != "" || !strings.Contains(marked, "not those that the mark was made of") {
		t.Errorf("alone: %s\nwith the mark: %s", alone, marked)
	}
	if got := problems(t, open(t, t.TempDir()), mark); !strings.Contains(got, "a mark was made at 3") {
		t.Errorf("an emptied journal gave: %s", got)
	}
	if _, err := j.Verify(t.Context(), []string{mark[:30]}); !fault.Is(err, fault.Invalid) {
		t.Errorf("half a mark gave %v", err)
	}
}
