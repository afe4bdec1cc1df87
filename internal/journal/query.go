package journal

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"interlock/internal/capability"
	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/policy"
	"interlock/store/db"
)

// Page sizes.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

// searchTime is how long a query goes on, unless it says otherwise.
const searchTime = 200 * time.Millisecond

// leastSteps are taken however slow they are, so that a short journal is always searched whole.
const leastSteps = 64

// Filter selects events. An empty field selects all.
type Filter struct {
	Area      Area
	Kind      Kind
	Name      string // exact
	Uses      string // the name of a capability
	Digest    capability.Digest
	Host      string
	Route     Route
	Provider  capability.Provider
	Project   string
	Task      string
	Execution string
	Message   string
	Session   string
	Category  policy.Category
	Decision  policy.Decision
	Result    Result
	Key       string // of this host, unless Host names another: a key means nothing elsewhere
	Text      string // anywhere in name, preview, reason, actor or client, in any case

	Before int64 // a Page's Next
	Limit  int
	// Within bounds the search. What it has not reached by then is left to the next page.
	Within time.Duration `json:"-"`
}

// Page is a run of events, newest first.
type Page struct {
	Entries []Entry
	// Next continues the query, and is 0 at its end. A page that ran out of time
	// is short, or empty, and has one too.
	Next int64
}

func (f Filter) terms() []term {
	var terms []term
	for _, t := range []term{
		{"key", f.Key}, {"message", f.Message}, {"execution", f.Execution}, {"session", f.Session},
		{"digest", string(f.Digest)}, {"name", f.Name}, {"uses", f.Uses}, {"task", f.Task},
		{"outcome", string(f.Result)}, {"decision", string(f.Decision)}, {"project", f.Project},
		{"category", string(f.Category)}, {"provider", string(f.Provider)}, {"kind", string(f.Kind)},
		{"area", string(f.Area)}, {"route", string(f.Route)}, {"host", f.Host},
	} {
		if t.value != "" {
			terms = append(terms, t)
		}
	}
	if len(terms) == 0 {
		return []term{everyEvent}
	}
	return terms
}

func (f Filter) check() error {
	if f.Limit < 0 || f.Limit > MaxLimit {
		return fault.Field("limit", "The limit must be between 1 and %d.", MaxLimit)
	}
	return cmp.Or(oneOf("area", f.Area, Areas), oneOf("kind", f.Kind, Kinds), oneOf("outcome", f.Result, Results),
		oneOf("decision", f.Decision, []policy.Decision{policy.Allow, policy.Ask, policy.Deny}))
}

// oneOf refuses a misspelt value, whose empty result would read as "nothing happened".
func oneOf[T ~string](field string, value T, values []T) error {
	if value == "" || slices.Contains(values, value) {
		return nil
	}
	return fault.Field(field, "There is no %s %q. Choose one of %q.", field, value, values)
}

// flushToRead is Flush for a reader. History must stay readable on a full disk, when it is most wanted.
func (j *Journal) flushToRead(ctx context.Context) {
	if err := j.Flush(ctx); err != nil && ctx.Err() == nil {
		slog.Error("reading the journal without its newest rows", "error", err)
	}
}

// Query returns the newest events that the filter selects.
func (j *Journal) Query(ctx context.Context, f Filter) (Page, error) {
	if err := f.check(); err != nil {
		return Page{}, err
	}
	f.Limit = cmp.Or(f.Limit, DefaultLimit)
	if f.Before <= 0 {
		f.Before = math.MaxInt64
	}
	if f.Key != "" {
		f.Host = cmp.Or(f.Host, j.store.Host)
	}
	f.Text = strings.ToLower(f.Text)
	j.flushToRead(ctx)

	var page Page
	matches, pattern := newMatches(j.store.Read, f.terms()), likePattern(f.Text)
	deadline := time.Now().Add(cmp.Or(f.Within, searchTime))
	for block, steps := (f.Before-1)/blockSize, 0; block >= 0; block, steps = block-1, steps+1 {
		var word uint64
		var err error
		if block, word, err = matches.step(ctx, block); err != nil {
			return Page{}, err
		}
		if word, err = j.sift(ctx, block, word, pattern); err != nil {
			return Page{}, err
		}
		if err := j.collect(ctx, f, block, word, &page); err != nil || page.Next != 0 {
			return page, err
		}
		// Decisions rest on the search for a key, so it is never cut short.
		if block > 0 && steps >= leastSteps && f.Key == "" && time.Now().After(deadline) {
			page.Next = block * blockSize
			break
		}
	}
	return page, nil
}

// Any reports whether an event that the filter selects fits, however many pages that takes.
func (j *Journal) Any(ctx context.Context, f Filter, fits func(Entry) bool) (bool, error) {
	for {
		page, err := j.Query(ctx, f)
		if found := slices.ContainsFunc(page.Entries, fits); found || err != nil || page.Next == 0 {
			return found, err
		}
		f.Before = page.Next
	}
}

// likePattern matches every body that holds the text. It is the longest piece of the
// text that JSON writes as it is and that SQLite compares in any case, or empty.
func likePattern(text string) string {
	var longest string
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '%' }) {
		if len(piece) > len(longest) {
			longest = piece
		}
	}
	if longest == "" {
		return ""
	}
	return "%" + clip.Bytes(longest, maxLabel) + "%"
}

// sift drops the events of a block whose body does not match the pattern, without decoding them.
func (j *Journal) sift(ctx context.Context, block int64, word uint64, pattern string) (uint64, error) {
	if word == 0 || pattern == "" {
		return word, nil
	}
	ids, err := j.store.Read.RowsLike(ctx, db.RowsLikeParams{
		FirstID: block*blockSize + int64(bits.TrailingZeros64(word)), LastID: block*blockSize + int64(bits.Len64(word)-1), Pattern: pattern,
	})
	var like uint64
	for _, id := range ids {
		like |= 1 << (id % blockSize)
	}
	return word & like, err
}

// collect adds a block's events to the page, and sets Next on finding one too many.
func (j *Journal) collect(ctx context.Context, f Filter, block int64, word uint64, page *Page) error {
	for word != 0 {
		bit := bits.Len64(word) - 1
		word &^= 1 << bit
		id := block*blockSize + int64(bit)
		if id >= f.Before {
			continue
		}
		entry, err := j.read(ctx, id)
		if fault.Is(err, fault.NotFound) {
			continue // it has just expired
		} else if err != nil {
			return err
		}
		if f.Result != "" && entry.Result != f.Result || !entry.contains(f.Text) {
			continue
		}
		if len(page.Entries) == f.Limit {
			page.Next = id + 1
			break
		}
		page.Entries = append(page.Entries, *entry)
	}
	return nil
}

func (e *Entry) contains(lower string) bool {
	if lower == "" {
		return true
	}
	for _, text := range [...]string{e.Name, e.Preview, e.Reason, e.Actor, e.Client} {
		if strings.Contains(strings.ToLower(text), lower) {
			return true
		}
	}
	return false
}

// Get returns one event.
func (j *Journal) Get(ctx context.Context, id int64) (Entry, error) {
	j.flushToRead(ctx)
	entry, err := j.read(ctx, id)
	if err != nil {
		return Entry{}, err
	}
	return *entry, nil
}

func (j *Journal) read(ctx context.Context, id int64) (*Entry, error) {
	stored, err := j.store.Read.Row(ctx, id)
	if errors.Is(err, sql.ErrNoRows) || stored.Action.Valid {
		return nil, fault.New(fault.NotFound, "There is no event %d. If it was a call, its detail may have expired.", id)
	} else if err != nil {
		return nil, err
	}
	entry, err := decode(stored)
	if err != nil || entry.Kind != KindCall {
		return entry, err
	}
	body, err := j.store.Read.OutcomeOfAction(ctx, db.OutcomeOfActionParams{Host: entry.Host, Action: valid(entry.Seq)})
	if errors.Is(err, sql.ErrNoRows) {
		entry.Result = entry.impliedResult()
		return entry, nil
	} else if err != nil {
		return nil, err
	}
	entry.Outcome, err = decodeOutcome(body)
	return entry, err
}
