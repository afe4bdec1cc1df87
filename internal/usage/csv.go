package usage

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"interlock/internal/amount"
)

// WriteCSV writes the rows for a spreadsheet. What is unknown is an empty cell.
func WriteCSV(w io.Writer, rows []Row) error {
	// Without the byte order mark, Excel takes the text for the system's own encoding.
	if _, err := io.WriteString(w, "\uFEFF"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	out.UseCRLF = true
	_ = out.Write([]string{ // Flush keeps the error
		"kind", "name", "digest", "project", "task", "host", "provider", "period", "title",
		"calls", "errors", "failed", "cancelled", "unchecked", "unknown", "asks", "refusals", "last_used",
		"duration_us", "duration_basis", "duration_count", "cpu_us", "cpu_basis", "cpu_count", "peak_memory", "memory_basis", "memory_count",
		"cost_dollars", "cost_basis", "cost_count", "tokens", "tokens_basis", "tokens_count",
		"input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost_partial", "tokens_partial",
	})
	var cells []string
	for i := range rows {
		cells = rows[i].record(cells[:0])
		_ = out.Write(cells)
	}
	out.Flush()
	return out.Error()
}

func (r *Row) record(cells []string) []string {
	for _, text := range [...]string{string(r.Kind), r.Name, string(r.Digest), r.Project, r.Task, r.Host, string(r.Provider), string(r.Period), r.Title} {
		cells = append(cells, inert(text))
	}
	known := func(is bool, text string) {
		if !is {
			text = ""
		}
		cells = append(cells, text)
	}
	calls := int64(0)
	if r.Calls != nil {
		calls = *r.Calls
	}
	known(r.Calls != nil, decimal(calls))
	observed := *r != Row{Scope: r.Scope}
	for _, n := range [...]int64{r.Errors, r.Failed, r.Cancelled, r.Unchecked, r.Unknown, r.Asks, r.Refusals} {
		known(observed, decimal(n))
	}
	known(!r.LastUsed.IsZero(), r.LastUsed.UTC().Format(time.RFC3339))
	measure := func(q Quantity, format func(int64) string) {
		known(q.Count > 0, format(q.Value))
		cells = append(cells, string(q.Basis))
		known(q.Count > 0, decimal(q.Count))
	}
	measure(r.Duration, decimal)
	measure(r.CPU, decimal)
	measure(r.Memory, decimal)
	measure(r.Cost, amount.Dollars.Text)
	measure(r.Tokens, decimal)
	for _, n := range [...]int64{r.Split.Input, r.Split.Output, r.Split.CacheRead, r.Split.CacheWrite} {
		known(n > 0, decimal(n)) // not every provider reports each
	}
	known(r.Cost.Count > 0, decimal(r.Cost.Partial))
	known(r.Tokens.Count > 0, decimal(r.Tokens.Partial))
	return cells
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

const formulaSigns = "=+-@＝＋－＠"

// inert puts an apostrophe before whatever a spreadsheet could take for a formula: at the
// start of the text, and after each character at which some would start a new cell.
func inert(text string) string {
	if !strings.ContainsAny(text, formulaSigns) {
		return text
	}
	var safe strings.Builder
	atStart := true
	for _, r := range text {
		if atStart && strings.ContainsRune(formulaSigns, r) {
			safe.WriteByte('\'')
		}
		atStart = strings.ContainsRune(";\t\r\n", r) || atStart && (r == '"' || unicode.IsSpace(r) || !unicode.IsPrint(r))
		safe.WriteRune(r)
	}
	return safe.String()
}
