package broker_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"interlock/internal/amount"
	"interlock/internal/broker"
	"interlock/internal/budget"
	"interlock/internal/environment"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/internal/station"
	. "interlock/internal/station/stationtest"
)

// planted has characters that each kind of escaping changes.
const planted = "pl/an+ted&<K3y>=0123456789"

// heard is a request as the service got it.
type heard struct {
	method, target, body string
	header               http.Header
}

// rig is a station with a use-only secret, and a service on loopback.
type rig struct {
	*station.Station
	t   testing.TB
	url string

	mu     sync.Mutex
	answer http.HandlerFunc
	heard  []heard
}

func newRig(t testing.TB) *rig {
	r := &rig{Station: New(t), t: t, answer: func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "fine") }}
	service := httptest.NewServer(r)
	t.Cleanup(service.Close)
	r.url = service.URL
	r.secret("TOKEN", environment.UseOnly, planted)
	return r
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.mu.Lock()
	r.heard = append(r.heard, heard{request.Method, request.RequestURI, string(body), request.Header})
	answer := r.answer
	r.mu.Unlock()
	answer(w, request)
}

func (r *rig) answers(answer http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *rig) requests() []heard {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.heard)
}

func (r *rig) latest() heard {
	all := r.requests()
	return all[len(all)-1]
}

func (r *rig) secret(name string, kind environment.Kind, value string) {
	r.t.Helper()
	Must(r.t, r.Environment.Set(r.t.Context(), Admin, environment.Setting{Ref: environment.Ref{Name: name}, Kind: kind, Value: value}))
}

// draft fills in what a test leaves out. A URL that starts with a slash is the service's.
func (r *rig) draft(d broker.Draft) broker.Draft {
	for field, usual := range map[*string]string{&d.Name: "op", &d.Method: "GET", &d.URL: "/thing", &d.Secret: "TOKEN"} {
		if *field == "" {
			*field = usual
		}
	}
	if strings.HasPrefix(d.URL, "/") {
		d.URL = r.url + d.URL
	}
	d.Replace = true
	return d
}

func (r *rig) save(d broker.Draft) broker.Status {
	r.t.Helper()
	saved, err := r.Broker.SaveOperation(r.t.Context(), Admin, r.draft(d))
	Must(r.t, err)
	return saved
}

func (r *rig) budget(meter settings.Meter, limit string) {
	r.t.Helper()
	_, _, err := r.Budgets.Set(r.t.Context(), Admin, budget.Spec{Name: string(meter.Unit), Meter: meter, Limit: limit})
	Must(r.t, err)
}

// latestCall returns the newest call, with its outcome.
func (r *rig) latestCall() journal.Entry {
	r.t.Helper()
	page, err := r.Journal.Query(r.t.Context(), journal.Filter{Kind: journal.KindCall, Limit: 1})
	Must(r.t, err)
	return page.Entries[0]
}

func (r *rig) tally(unit amount.Unit) budget.Tally {
	r.t.Helper()
	status, err := r.Budgets.Get(r.t.Context(), Admin, string(unit))
	Must(r.t, err)
	return status.Tally
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v; want %v", what, got, want)
	}
}

func holds(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("want %q in %q", part, text)
	}
}

func refusedAt(t testing.TB, what string, err error, field string) {
	t.Helper()
	if !fault.Is(err, fault.Invalid) || fault.Public(err).Field != field {
		t.Errorf("%s gave %v; want a refusal of its %s", what, err, field)
	}
}
