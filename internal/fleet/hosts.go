package fleet

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/store"
	"interlock/store/db"
)

const maxName = 64

// Host is a computer as the station last knew it. That it is online says nothing
// about a server or a hook on it.
type Host struct {
	ID      string  `json:"id"`
	Name    string  `json:"name"`
	Self    bool    `json:"self,omitzero"` // it is this computer
	OS      string  `json:"os"`
	Arch    string  `json:"arch"`
	Version string  `json:"version"`
	Accepts Accepts `json:"accepts"`

	Joined      time.Time `json:"joined,omitzero"`
	Revoked     time.Time `json:"revoked,omitzero"`
	Online      bool      `json:"online"`
	OnlineSince time.Time `json:"online_since,omitzero"`
	LastSeen    time.Time `json:"last_seen,omitzero"`

	Settings Receipt   `json:"settings"`
	Evidence int64     `json:"evidence"` // how many rows of its journal the station has
	Problems []Problem `json:"problems,omitempty"`
}

// Accepts is what a host's owner lets the station do there.
type Accepts struct {
	Tasks    bool `json:"tasks"`
	Installs bool `json:"installs"`
}

// Consent is one of the owner's choices, worded to follow "accept".
type Consent string

// The choices.
const (
	Tasks    Consent = "Tasks"
	Installs Consent = "installs"
)

// member is a joined host. Its ID, Name and key never change; the rest needs Fleet.mu.
type member struct {
	Host
	key      string
	session  *session // the latest
	mismatch bool     // its last hello was in another version of the protocol
	skew     time.Duration
	asks     []remoteAsk
	reported map[ProblemKind]time.Time
}

func (m *member) inSession() bool { return m.session != nil && m.session.ctx.Err() == nil }

func (m *member) online() bool { return m.inSession() && !m.OnlineSince.IsZero() }

// reach returns why it cannot be asked now, if it cannot.
func (m *member) reach() error {
	switch {
	case m.online():
		return nil
	case m.mismatch:
		return fault.New(fault.Unavailable, "%s runs a version of Interlock that cannot talk to the station's. The Hosts page says which to update.", m.Name)
	}
	return offline(m.Name)
}

func (f *Fleet) loadMembers(ctx context.Context) error {
	rows, err := f.Store.Read.Hosts(ctx)
	for _, row := range rows {
		m := &member{key: row.PublicKey}
		if err := json.Unmarshal(row.Facts, &m.Host); err != nil {
			return err
		}
		f.members[m.ID], f.byKey[m.key] = m, m
	}
	return err
}

// facts is what is stored of a host: not what holds only while the station runs.
func facts(host Host) ([]byte, error) {
	host.Online, host.OnlineSince, host.Problems = false, time.Time{}, nil
	return json.Marshal(&host)
}

// putFacts reads the member inside the write, so that the last write has the latest.
func (f *Fleet) putFacts(ctx context.Context, tx *store.Tx, m *member) error {
	stored, err := facts(f.describe(m))
	if err != nil {
		return err
	}
	return tx.PutHostFacts(ctx, db.PutHostFactsParams{PublicKey: m.key, Facts: stored})
}

// saveFacts keeps what was last seen of a member for the station's next start.
func (f *Fleet) saveFacts(m *member) {
	ctx := context.Background()
	err := f.Store.Write(ctx, func(tx *store.Tx) error { return f.putFacts(ctx, tx, m) })
	if err != nil {
		slog.Error("cannot store what was seen of a host", "error", err)
	}
}

func (f *Fleet) memberWith(key string) *member {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byKey[key]
}

// activeMember needs f.mu.
func (f *Fleet) activeMember(id string) (*member, error) {
	m := f.members[id]
	switch {
	case m == nil:
		return nil, noSuchHost(id)
	case !m.Revoked.IsZero():
		return nil, fault.New(fault.Conflict, "%s was revoked.", m.Name)
	}
	return m, nil
}

func noSuchHost(name string) error {
	return fault.New(fault.NotFound, "There is no host %q. `interlock host list` shows those that there are.", name)
}

func (f *Fleet) describe(m *member) Host {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hostOf(m)
}

// hostOf needs f.mu.
func (f *Fleet) hostOf(m *member) Host {
	host := m.Host
	if host.Online = m.online(); !host.Online {
		host.OnlineSince = time.Time{}
	}
	host.Settings.Saved = f.Settings.View().Revision
	host.Problems = slices.DeleteFunc(slices.Clone(m.Problems), Problem.over)
	return host
}

// Self returns this computer.
func (f *Fleet) Self() Host {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.self()
}

// self needs f.mu.
func (f *Fleet) self() Host {
	now, revision := time.Now(), f.Settings.View().Revision
	host := Host{ID: f.Store.Host, Name: computerName(), Self: true, Online: true, LastSeen: now}
	host.Settings = Receipt{Saved: revision, Sent: revision, SentAt: now, Applied: revision, AppliedAt: now}
	runs := !f.state.RunsNothing && !f.Joined()
	accepts := Accepts{Tasks: runs, Installs: runs}
	if joined := f.state.Membership; joined != nil {
		host.Name, accepts = joined.Name, joined.Accepts
	}
	ownTraits(accepts).applyTo(&host)
	return host
}

var computerName = sync.OnceValue(func() string {
	name, _ := os.Hostname() // without one, the word below will do
	name, _, _ = strings.Cut(name, ".")
	return cmp.Or(clip.Bytes(name, maxName), "station")
})

// Hosts lists this computer, then the joined hosts by name, then the revoked ones.
func (f *Fleet) Hosts() []Host {
	f.mu.Lock()
	hosts := []Host{f.self()}
	for _, m := range f.members {
		hosts = append(hosts, f.hostOf(m))
	}
	f.mu.Unlock()
	slices.SortFunc(hosts[1:], func(a, b Host) int {
		return cmp.Or(a.Revoked.Compare(b.Revoked), strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)))
	})
	return hosts
}

// Host returns the host with that id or, failing that, that name.
func (f *Fleet) Host(idOrName string) (Host, error) {
	if host, ok := f.byID(idOrName); ok {
		return host, nil
	}
	for _, host := range f.Hosts() {
		if strings.EqualFold(host.Name, idOrName) {
			return host, nil
		}
	}
	return Host{}, noSuchHost(idOrName)
}

func (f *Fleet) byID(id string) (Host, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if id == f.Store.Host {
		return f.self(), true
	}
	if m := f.members[id]; m != nil {
		return f.hostOf(m), true
	}
	return Host{}, false
}

// Name returns the name of the host with that id, or else the id.
func (f *Fleet) Name(id string) string {
	host, _ := f.byID(id)
	return cmp.Or(host.Name, id)
}

// Online reports whether the host with that id can be asked now.
func (f *Fleet) Online(id string) bool {
	host, _ := f.byID(id)
	return host.Online
}

// Accepts returns an error unless the owner of the host with that id has given the
// consent. The host checks again for itself whatever it is sent.
func (f *Fleet) Accepts(id string, consent Consent) error {
	host, ok := f.byID(id)
	switch {
	case !ok:
		return noSuchHost(id)
	case consent == "", consent == Tasks && host.Accepts.Tasks, consent == Installs && host.Accepts.Installs:
		return nil
	case host.Self && !f.Joined():
		return fault.New(fault.Forbidden, "The station is set to run nothing itself, so it takes no %s. Choose a host.", consent)
	}
	return fault.New(fault.Forbidden, "The owner of %s has not accepted %s from the station. They can, with `interlock host set` on that computer.", host.Name, consent)
}
