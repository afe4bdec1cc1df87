// Package catalog knows which capabilities there are, where each is configured,
// and what was asked, approved and observed of each exact identity.
package catalog

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/environment"
	"interlock/internal/fleet"
	"interlock/internal/journal"
	"interlock/internal/oauth"
	"interlock/internal/provider"
	"interlock/internal/settings"
	"interlock/internal/upstream"
	"interlock/internal/vault"
	"interlock/store"
)

// Config is what a catalog stands on.
type Config struct {
	Store    *store.Store
	Journal  *journal.Journal
	Vault    *vault.Vault
	Settings *settings.Settings
	Machine  provider.Machine
	Pool     *upstream.Pool // runs the connected servers
	Program  Program
	SignIns  *oauth.Service
	Fleet    *fleet.Fleet // nil in a process that does not serve

	Environment *environment.Service // what the connected servers are given
}

// Program is the copy of Interlock that providers start.
type Program interface {
	StableProgram() string
	KeepProgram() error
}

// Catalog is one station's catalog. It is safe for concurrent use. Only the
// process that serves the station changes it.
type Catalog struct {
	store    *store.Store
	journal  *journal.Journal
	vault    *vault.Vault
	settings *settings.Settings
	machine  provider.Machine
	pool     *upstream.Pool
	program  Program
	signIns  *oauth.Service
	fleet    *fleet.Fleet
	scanner  *provider.Scanner
	run      string // tells this process's receipts from those of earlier ones

	environment *environment.Service

	moving     sync.Mutex // held for the whole of a move or its undoing
	scans      scanOrder
	changing   sync.Mutex // held from reading the state to replacing it
	loading    sync.Mutex
	state      atomic.Pointer[state]
	front      atomic.Pointer[state] // stands in until state is loaded
	own, whole indexCache            // of this host, and of all

	receiving sync.Mutex // held for the whole of a transfer to this host
	cutter    cutter

	publishing  sync.Mutex
	connected   atomic.Pointer[Connected]
	subscribers []func()

	background background
	follower   follower
}

// New returns a catalog that reads nothing until it is used, as suits a hook process.
func New(config Config) *Catalog {
	c := &Catalog{
		store: config.Store, journal: config.Journal, vault: config.Vault, settings: config.Settings,
		machine: config.Machine, pool: config.Pool, program: config.Program, signIns: config.SignIns, fleet: config.Fleet,
		scanner: provider.NewScanner(config.Machine), run: rand.Text(), environment: config.Environment,
	}
	c.connected.Store(&Connected{})
	c.background.unwatch = c.pool.Watch(func(event upstream.Event) {
		c.background.do(func(ctx context.Context) error { return c.observe(ctx, event) })
	})
	c.environment.Subscribe(c.publish)
	c.settings.Subscribe(settings.Subscriber{Apply: func(_, _ *settings.View) {
		c.publish()
		go c.background.do(c.copyPinned)
	}})
	return c
}

// Load fills the view of connected servers and gets ready for other hosts. A station
// does so once, before it serves. The rest of the stored catalog is read on first use.
func (c *Catalog) Load(ctx context.Context) error {
	c.link()
	return c.loadFront(ctx)
}

// encode accepts names that are not UTF-8, as files' can be. It fails only for a type that has no JSON form.
func encode[T any](value T) []byte {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Sprintf("catalog: encoding %T: %v", value, err))
	}
	return data
}

func decodeAll[T any](bodies [][]byte, err error) ([]*T, error) {
	values := make([]*T, len(bodies))
	for i := 0; i < len(bodies) && err == nil; i++ {
		values[i] = new(T)
		err = json.Unmarshal(bodies[i], values[i])
	}
	return values, err
}

func unseal[T any](v *vault.Vault, label string, sealed []byte) (value T, err error) {
	plain, err := v.Unseal(label, sealed)
	if err == nil {
		err = json.Unmarshal(plain, &value)
	}
	return value, err
}

// validText returns a name as it will read once it has been stored.
func validText(text string) string { return string([]rune(text)) }
