// Package station opens a data folder and wires the operations that work on it.
// Pages, the API, the endpoint and the commands all start from a Station.
package station

import (
	"context"
	"errors"
	"slices"

	"interlock/internal/account"
	"interlock/internal/areas"
	"interlock/internal/broker"
	"interlock/internal/budget"
	"interlock/internal/catalog"
	"interlock/internal/environment"
	"interlock/internal/fleet"
	"interlock/internal/gate"
	"interlock/internal/governance"
	"interlock/internal/hook"
	"interlock/internal/journal"
	"interlock/internal/oauth"
	"interlock/internal/provider"
	"interlock/internal/relay"
	"interlock/internal/service"
	"interlock/internal/settings"
	"interlock/internal/snapshot"
	"interlock/internal/task"
	"interlock/internal/upstream"
	"interlock/internal/usage"
	"interlock/internal/vault"
	"interlock/store"
)

// Config says which station to open.
type Config struct {
	Data    string // the data folder
	Machine provider.Machine
	WebPort int // where its pages are served, if this process serves them
	// AsService is set in the process that the service manager started.
	AsService bool
}

// Installer connects and disconnects providers, which needs no open station.
func (c Config) Installer() hook.Installer { return hook.Installer{Machine: c.Machine, Data: c.Data} }

// Station is an open data folder. Opening it starts nothing and listens nowhere.
type Station struct {
	Config
	Store       *store.Store
	Vault       *vault.Vault
	Journal     *journal.Journal
	Accounts    *account.Service
	Settings    *settings.Settings
	Asks        *gate.Asks // nil after OpenExisting
	Budgets     *budget.Service
	Fleet       *fleet.Fleet // nil after OpenExisting
	Gate        *gate.Gate
	Broker      *broker.Service
	Pool        *upstream.Pool
	SignIns     *oauth.Service // to remote servers
	Environment *environment.Service
	Catalog     *catalog.Catalog
	Relay       *relay.Relay
	Governance  *governance.Service
	Usage       *usage.Service
	Areas       *areas.Service // what the endpoint serves
	Tasks       *task.Service
	Runner      *task.Runner // of this host
	Hooks       *hook.Service
	Snapshots   *snapshot.Service
	Service     *service.Operations

	// Endpoint is set by the process that serves the station, before it serves the pages.
	Endpoint interface{ Problem() error }
	// Restart, set likewise, has that process close the station and open it again.
	Restart func()

	closers []func() error
}

// Open opens the station, creating and migrating its data as needed.
func Open(ctx context.Context, config Config) (*Station, error) {
	return open(ctx, config, store.Open, func(s *Station) gate.Asker {
		s.Asks = gate.NewAsks(s.Store, s.Journal, s.Settings, s.Vault)
		s.onClose(s.Asks.Close)
		s.Fleet = fleet.New(fleet.Config{Store: s.Store, Journal: s.Journal, Vault: s.Vault, Settings: s.Settings, Asks: s.Asks})
		return s.Asks
	})
}

// OpenExisting opens the station for a short-lived process that is not its
// server. It migrates nothing, and nobody answers its Asks. With no data, the
// error is a fault.NotFound.
func OpenExisting(ctx context.Context, config Config) (*Station, error) {
	return open(ctx, config, store.OpenExisting, func(*Station) gate.Asker { return gate.Nobody{} })
}

func open(ctx context.Context, config Config, openStore func(context.Context, string) (*store.Store, error), asker func(*Station) gate.Asker) (*Station, error) {
	opened, err := openStore(ctx, config.Data)
	if err != nil {
		return nil, err
	}
	config.Data = opened.Dir
	s := &Station{Config: config, Store: opened, closers: []func() error{opened.Close}}
	if err := s.wire(ctx, asker); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// wire builds the services from the bottom up. A hook runs it on every call while
// the server is stopped, so each service defers what work it can.
func (s *Station) wire(ctx context.Context, asker func(*Station) gate.Asker) (err error) {
	if s.Vault, err = vault.Open(s.Data); err != nil {
		return err
	}
	s.Journal = journal.New(s.Store, s.Vault)
	s.closers = append(s.closers, s.Journal.Close)
	s.Accounts = account.New(s.Store, s.Journal)
	s.onClose(s.Accounts.Close)
	if s.Settings, err = settings.Open(ctx, s.Store, s.Journal, s.Vault, s.Protection); err != nil {
		return err
	}
	s.Snapshots = snapshot.New(s.Store, s.Journal, s.Settings, s.Vault)
	asks := asker(s)
	s.Budgets = s.newBudgets()
	s.Gate = gate.New(s.Settings, s.Journal, asks, s.Budgets)
	s.Environment = s.newEnvironment()
	s.Broker = s.newBroker()
	s.SignIns = oauth.New(s.Store, s.Journal, s.Vault)
	s.Pool = upstream.NewPool(s.Vault.Redact)
	s.onClose(s.Pool.Close)
	s.Catalog = catalog.New(catalog.Config{Fleet: s.Fleet, Store: s.Store, Journal: s.Journal, Vault: s.Vault, Settings: s.Settings, Machine: s.Machine, Pool: s.Pool, Program: s.Installer(), SignIns: s.SignIns, Environment: s.Environment})
	s.onClose(s.Catalog.Close)
	s.Governance = governance.New(governance.Config{Store: s.Store, Journal: s.Journal, Vault: s.Vault, Settings: s.Settings, Catalog: s.Catalog, Home: s.Machine.Home, Operations: s.operations})
	s.Relay = relay.New(relay.Config{
		Settings: s.Settings, Journal: s.Journal, Vault: s.Vault, Gate: s.Gate, Catalog: s.Catalog, Pool: s.Pool,
		Fleet: s.Fleet, Reserved: s.ownsTool,
	})
	s.wireTasks()
	s.Usage = s.newUsage()
	s.Areas = areas.New(s.Relay, areas.Operations{
		Tasks: s.Tasks, Runner: s.Runner, Usage: s.Usage,
		Fleet: s.Fleet, Host: s.Store.Host, Machine: s.Machine, Journal: s.Journal, Settings: s.Settings, Gate: s.Gate, Budgets: s.Budgets,
		Catalog: s.Catalog, Governance: s.Governance, Environment: s.Environment, Snapshots: s.Snapshots, Broker: s.Broker, Vault: s.Vault,
	})
	s.Service = &service.Operations{Manager: s.Background(), Journal: s.Journal, Inside: s.AsService}
	s.Hooks = &hook.Service{Installer: s.Installer(), Fleet: s.Fleet, Settings: s.Settings, Journal: s.Journal, Vault: s.Vault, Gate: s.Gate, Catalog: s.Catalog}
	if err := errors.Join(s.Catalog.RememberSecrets(ctx), s.Environment.Recognise(ctx)); err != nil {
		return err
	}
	if s.Asks != nil { // this process serves
		s.Hooks.Endpoint, s.Hooks.Runner = s.Areas, s.Runner
		s.Hooks.Link()
		s.linkWork()
		if err := s.Fleet.Load(ctx); err != nil {
			return err
		}
		if err := s.SignIns.Load(ctx); err != nil {
			return err
		}
		if err := s.Environment.Load(ctx); err != nil {
			return err
		}
		if err := s.Catalog.Load(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Station) onClose(closer func()) {
	s.closers = append(s.closers, func() error { closer(); return nil })
}

// Close closes the services from the top down.
func (s *Station) Close() error {
	if s.Fleet != nil {
		s.Fleet.Close() // first, since its handlers use the rest
	}
	var errs []error
	for _, closer := range slices.Backward(s.closers) {
		errs = append(errs, closer())
	}
	s.closers = nil
	return errors.Join(errs...)
}
