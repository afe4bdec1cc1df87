package journal

import (
	"strconv"
	"testing"
	"time"

	"interlock/internal/fault"
)

// A host's rows are refused whole, or leave a journal that can be indexed, read and verified.
func FuzzImport(f *testing.F) {
	f.Add(`{"area":"agent","kind":"call","name":"a","decision":"allow","route":"model","uses":[{"kind":"mcp","name":"docs"}]}`, `{"result":"success","micros":-1,"tokens":{"input":9223372036854775807}}`, int64(0))
	f.Add(`{"kind":"change","name":"\u0000"}`, `{}`, int64(1<<62))
	j, hosts := open(f, f.TempDir()), 0 // a database for each input would take all the time
	f.Fuzz(func(t *testing.T, event, outcome string, clock int64) {
		host := strconv.Itoa(hosts)
		have, err := j.Import(t.Context(), host, chained(host, Row{Time: clock, Body: event}, Row{Time: clock, Action: 1, Body: outcome}))
		if err != nil && (have != 0 || !fault.Is(err, fault.Invalid)) || err == nil && have != 2 {
			t.Fatalf("it took %d rows: %v", have, err)
		}
		if err != nil {
			return
		}
		hosts++
		must(t, j.Flush(t.Context()))
		intact(t, j)
		must(t, j.Expire(t.Context(), Retention{Detail: time.Now().Add(time.Hour), Days: time.Now(), Bytes: 1 << 30}))
		intact(t, j)
	})
}

func FuzzMark(f *testing.F) {
	f.Add(" host:+7:0123456789abcdef0123456789abcdef:0123456789abcdef0123456789abcdef\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := parseMark(text); err == nil {
			if again, err := parseMark(m.String()); err != nil || again != m || m.seq < 1 {
				t.Errorf("%+v reads back as %+v (%v)", m, again, err)
			}
		}
	})
}
