package upstream

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"sync"

	"interlock/internal/capability"
	"interlock/internal/proc"
)

// Pool keeps one Server for each identity, environment and folder.
type Pool struct {
	redact func(string) string

	mu       sync.Mutex
	servers  map[[sha256.Size]byte]*Server
	latest   map[capability.Digest]*Server
	watchers []*func(Event)
}

// NewPool returns an empty pool. Whatever it shows of a server goes through redact.
func NewPool(redact func(string) string) *Pool {
	return &Pool{redact: redact, servers: map[[sha256.Size]byte]*Server{}, latest: map[capability.Digest]*Server{}}
}

// Server returns the spec's server. It starts at its first use.
func (p *Pool) Server(spec Spec) *Server {
	key := spec.key()
	p.mu.Lock()
	defer p.mu.Unlock()
	server := p.servers[key]
	if server == nil {
		server = newServer(spec, p.redact, p.report)
		p.servers[key] = server
	}
	p.latest[spec.ID] = server
	return server
}

// Watch calls watcher until stop is called. Each server's events come in order,
// on a goroutine that no call waits for.
func (p *Pool) Watch(watcher func(Event)) (stop func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watchers = append(p.watchers, &watcher)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.watchers = slices.DeleteFunc(slices.Clone(p.watchers), func(w *func(Event)) bool { return w == &watcher })
	}
}

func (p *Pool) report(event Event) {
	p.mu.Lock()
	watchers := p.watchers
	p.mu.Unlock()
	for _, watcher := range watchers {
		(*watcher)(event)
	}
}

// Process is a server's status with what it consumes and what it has written.
type Process struct {
	Status
	Usage  proc.Usage // zero unless PID is set
	Output string     // the redacted end of its standard error and stray output
}

// Status returns the state of that identity's server.
func (p *Pool) Status(id capability.Digest) Status {
	if server := p.find(id); server != nil {
		return server.Status()
	}
	return Status{State: Stopped}
}

// Process measures that identity's server.
func (p *Pool) Process(id capability.Digest) Process {
	if server := p.find(id); server != nil {
		return server.measure()
	}
	return Process{Status: Status{State: Stopped}}
}

func (p *Pool) find(id capability.Digest) *Server {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.latest[id]
}

// StopAll stops every server and waits until their processes are gone.
func (p *Pool) StopAll() {
	p.mu.Lock()
	servers := slices.Collect(maps.Values(p.servers))
	p.mu.Unlock()
	stopAll(servers)
}

// Retain stops every other server for good, and waits until their processes are gone.
func (p *Pool) Retain(keep []*Server) {
	var dropped []*Server
	p.mu.Lock()
	for key, server := range p.servers {
		if slices.Contains(keep, server) {
			continue
		}
		server.retire()
		dropped = append(dropped, server)
		delete(p.servers, key)
		if p.latest[server.spec.ID] == server {
			delete(p.latest, server.spec.ID)
		}
	}
	p.mu.Unlock()
	stopAll(dropped)
}

// Close stops every server for good.
func (p *Pool) Close() { p.Retain(nil) }

func stopAll(servers []*Server) {
	var stopping sync.WaitGroup
	for _, server := range servers {
		stopping.Go(server.Stop)
	}
	stopping.Wait()
}

// Inspection is what a server showed when it was started to be looked at.
type Inspection struct {
	Info     Info
	Tools    []capability.Tool
	Warnings []string
	Output   string // as in Process; also set when the inspection failed
}

// Inspect starts a server of its own, reads its tools and stops it. It reports no events.
func (p *Pool) Inspect(ctx context.Context, spec Spec) (Inspection, error) {
	server := newServer(spec, p.redact, func(Event) {})
	listing, err := server.Tools(ctx)
	info := server.Status().Info
	server.Stop()
	if err != nil {
		return Inspection{Output: server.output.Text()}, err
	}
	return Inspection{info, listing.Tools, listing.Warnings, server.output.Text()}, nil
}
