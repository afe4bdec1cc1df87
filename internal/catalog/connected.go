package catalog

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"

	"interlock/internal/capability"
	"interlock/internal/environment"
	"interlock/internal/fault"
	"interlock/internal/upstream"
)

const programChanged = "A program that it runs has changed since it was approved."

// Connected is the approved servers behind this host's endpoint. It is replaced
// when they change, and only then; nothing in it may be changed.
type Connected struct {
	Servers []*Server // by name
}

// Server is an approved server behind the endpoint.
type Server struct {
	Name     string
	Digest   capability.Digest
	NoPrefix bool
	Project  string                // the id of the only project that may use it, if it is limited to one
	Tools    map[string]PinnedTool // by name; any other tool or digest is to be withheld
	Info     upstream.Info         // as it was when approved
	// Spec holds secrets. If the server cannot be started as it stands, its Verify says why.
	Spec upstream.Spec

	catalog     *Catalog
	place       *place
	approval    *approval
	listed      []capability.Digest // its tools as it last listed them, sorted
	written     capability.Server
	credentials []string // in its configuration, with the placeholders filled
	given       environment.Given
	noticed     atomic.Bool
}

// Connected returns the present view. It costs one atomic load.
func (c *Catalog) Connected() *Connected { return c.connected.Load() }

// Subscribe calls changed after each change of Connected, before the operation
// that caused it returns. It must change neither the catalog nor the settings.
func (c *Catalog) Subscribe(changed func()) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	c.subscribers = append(c.subscribers, changed)
}

// Offered reads the approved tools, less those that the server has since changed or dropped.
func (s *Server) Offered(ctx context.Context) ([]capability.Tool, error) {
	if len(s.listed) == 0 {
		return nil, nil
	}
	tools, err := s.catalog.receiptTools(ctx, &receipt{Receipt: Receipt{Ref: s.place.Ref, Host: s.place.Host}})
	return slices.DeleteFunc(tools, func(tool capability.Tool) bool { return !s.approval.hasTool(tool.Digest) }), err
}

// Changed says why the approval does not cover the server as it is on disk now,
// or is empty. It costs a stat for each path in the command line. A changed
// server leaves Connected shortly afterwards.
func (s *Server) Changed() string {
	c := s.catalog
	if !c.programsChanged(s.place, s.written) {
		return ""
	}
	if s.noticed.CompareAndSwap(false, true) {
		go c.background.do(func(ctx context.Context) error {
			defer s.noticed.Store(false)
			_, err := c.Scan(ctx, s.place.Ref)
			return err
		})
	}
	return programChanged
}

func (c *Catalog) programsChanged(p *place, server capability.Server) bool {
	programs, _ := c.scanner.Hasher.Programs(server, c.site(p))
	return !samePrograms(programs, p.Programs)
}

func samePrograms(these, those []capability.File) bool {
	return slices.EqualFunc(these, those, func(a, b capability.File) bool { return a.Path == b.Path && a.Digest == b.Digest })
}

// publish brings Connected up to date with the state and the settings.
func (c *Catalog) publish() {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	s, previous := c.serving(), c.connected.Load()
	if s == nil {
		return
	}
	pins := newPins(c.settings.View().Policy)
	var servers []*Server
	for _, p := range s.places {
		if !p.Connected() || p.Host != c.store.Host || !pins.has(p.Ref) {
			continue
		}
		approved := toolApproval(s.approvals[p.Digest], p)
		var listed []capability.Digest
		if r := s.receipts[receiptKey{p.Ref, p.Host}]; r != nil {
			listed = r.Tools
		}
		same := func(s *Server) bool {
			return s.place == p && s.approval == approved && slices.Equal(s.listed, listed) && s.given.Equal(c.given(p))
		}
		if i := slices.IndexFunc(previous.Servers, same); i >= 0 {
			servers = append(servers, previous.Servers[i])
		} else if approved != nil {
			servers = append(servers, c.newServer(p, approved, listed))
		}
	}
	slices.SortFunc(servers, func(a, b *Server) int { return cmp.Compare(a.Name, b.Name) })
	if slices.Equal(servers, previous.Servers) {
		return
	}
	var credentials []string
	for _, server := range servers {
		credentials = append(credentials, server.credentials...)
	}
	c.vault.WithholdInline(credentials...)
	c.connected.Store(&Connected{servers})
	c.follower.nudge()
	for _, changed := range c.subscribers {
		changed()
	}
}

func (c *Catalog) newServer(p *place, approved *approval, listed []capability.Digest) *Server {
	s := &Server{
		Name: p.Name, Digest: p.Digest, NoPrefix: p.NoPrefix, Project: p.Project, Info: approved.Info,
		Tools: make(map[string]PinnedTool, len(approved.Tools)), catalog: c, place: p, approval: approved, listed: listed, given: c.given(p),
	}
	for _, tool := range approved.Tools {
		// Hosts can have different definitions of one tool, each of them approved.
		if _, taken := s.Tools[tool.Name]; !p.hides(tool.Name) && (!taken || slices.Contains(listed, tool.Digest)) {
			s.Tools[tool.Name] = tool
		}
	}
	var err error
	s.Spec, s.written, err = c.spec(p)
	s.credentials = s.Spec.Config.Credentials()
	s.Spec.Verify = func() error {
		if changed := s.Changed(); changed != "" {
			return errors.New(changed)
		}
		return err
	}
	return s
}

// spec returns how to start a place's server, and its configuration as written.
// After an error, the spec names the server but cannot start it.
func (c *Catalog) spec(p *place) (upstream.Spec, capability.Server, error) {
	spec := upstream.Spec{ID: p.Digest, Config: *p.Server}
	written, err := c.configuration(p)
	if err != nil {
		return spec, written, err
	}
	site := c.site(p)
	expanded, err := c.expand(p, written, site)
	if err != nil {
		return spec, written, err
	}
	c.vault.Remember(expanded.Secrets()...)
	if expanded.Command != "" && !filepath.IsAbs(expanded.Dir) {
		expanded.Dir = site.Resolve(site.Dir, expanded.Dir)
	}
	spec.Config = expanded
	if tokens := c.tokens(expanded); tokens != nil {
		spec.Tokens = tokens
	}
	spec.Verify = func() error {
		if c.programsChanged(p, written) {
			return fault.New(fault.Conflict, "The programs that %s would run here are not those of its digest. Scan again, and look at it anew.", p.Name)
		}
		return nil
	}
	return spec, written, nil
}
