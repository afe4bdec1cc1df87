package fleet

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/version"
	"interlock/store"
)

// maxSkew is how far a host's clock may be from the station's without a word.
const maxSkew = time.Minute

// traits is what a host says of itself.
type traits struct {
	OS      string  `json:"os"`
	Arch    string  `json:"arch"`
	Version string  `json:"version"`
	Accepts Accepts `json:"accepts"`
}

func ownTraits(accepts Accepts) traits {
	return traits{runtime.GOOS, runtime.GOARCH, version.String(), accepts}
}

func (t traits) applyTo(host *Host) {
	host.OS, host.Arch, host.Version, host.Accepts = clip.Bytes(t.OS, maxName), clip.Bytes(t.Arch, maxName), clip.Bytes(t.Version, maxName), t.Accepts
}

// hello begins a session. Every version of the protocol keeps its first two fields.
type hello struct {
	Protocol int    `json:"protocol"`
	Traits   traits `json:"traits"`
	Session  string `json:"session"` // random, and the nonce of the greeting
	Clock    beat   `json:"clock"`
}

type welcome struct {
	Signature []byte `json:"signature"`
}

// beat is a host's sign of life.
type beat struct {
	Micros int64 `json:"micros"` // its clock
}

func beatNow() beat { return beat{time.Now().UnixMicro()} }

func (h *hub) hello(_ context.Context, key string, in hello) (welcome, error) {
	m := h.memberWith(key)
	if m == nil {
		return welcome{}, errRevoked
	}
	if in.Protocol == protocol && (in.Session == "" || len(in.Session) > maxName) {
		return welcome{}, errMalformed
	}
	signature, err := h.issuer.Sign(greeting(key, in.Session))
	if err != nil {
		return welcome{}, err
	}
	s := (&session{id: in.Session, peer: m.ID, name: m.Name, subject: subjectTo + key, conn: h.conn, side: &h.atStation, crew: h.crew}).
		open(MaxToStation, func(c concern, err error) { h.troubleWith(m, c, err) })
	s.post = func(ctx context.Context, name string, _ []byte) error { return h.postErrand(ctx, key, name) }
	if err := h.begin(m, s, in); err != nil {
		s.end()
		return welcome{}, err
	}
	h.noteClock(m, in.Clock)
	h.crew.Go(func() { h.attend(m, s) })
	return welcome{signature}, nil
}

var errRevoked = &fault.Error{Kind: fault.Forbidden, Message: "The station has revoked this computer, which keeps enforcing the last policy that it accepted. `interlock host leave` makes it its own station again."}

// begin makes s the member's session, in place of any other.
func (h *hub) begin(m *member, s *session, in hello) error {
	h.mu.Lock()
	if !m.Revoked.IsZero() {
		h.mu.Unlock()
		return errRevoked
	}
	in.Traits.applyTo(&m.Host)
	theirs, ours := m.Version, version.String()
	if m.LastSeen, m.mismatch = time.Now(), in.Protocol != protocol; !m.mismatch {
		if m.session != nil {
			m.session.end()
		}
		m.session, m.OnlineSince, m.asks = s, time.Time{}, nil
		// All is posted anew, so what is still wrong shows again.
		m.Problems = slices.DeleteFunc(m.Problems, func(p Problem) bool { return p.Kind == ProblemState || p.Kind == ProblemQueue })
	}
	h.mu.Unlock()

	switch {
	case in.Protocol != protocol:
		cause := mismatch(m.Name, theirs, in.Protocol)
		h.trouble(m, ProblemVersion, cause)
		return cause
	case theirs != ours:
		h.trouble(m, ProblemVersion, fault.New(fault.Conflict, "It runs Interlock %s and the station %s, so they may read a rule differently. Update the older.", theirs, ours))
	default:
		h.trouble(m, ProblemVersion, nil)
	}
	return nil
}

// mismatch says which of the two is the older, since builds that differ in this may have the same version.
func mismatch(host, theirVersion string, theirProtocol int) error {
	older := host
	if theirProtocol > protocol {
		older = "the station"
	}
	return fault.New(fault.Conflict, "%s runs Interlock %s with version %d of the link, which cannot talk to the station's Interlock %s with version %d. Update %s. A joined host enforces the last policy that it accepted until then.",
		host, theirVersion, theirProtocol, version.String(), protocol, older)
}

// attend sees a session through.
func (h *hub) attend(m *member, s *session) {
	h.saveFacts(m)
	<-s.ctx.Done()
	h.Store.Signal(store.TopicHosts, store.TopicAsks)
	h.saveFacts(m)
}

// hearBeat takes a host's first beat as the sign that it has checked the welcome, and listens.
func (f *Fleet) hearBeat(ctx context.Context, from string, in beat) (none, error) {
	h, m, err := f.hubAndMember(from)
	if err != nil {
		return none{}, err
	}
	h.noteClock(m, in)
	f.mu.Lock()
	s, first := m.session, ctx.Err() == nil && m.OnlineSince.IsZero()
	if first {
		m.OnlineSince = time.Now()
	}
	f.mu.Unlock()
	if first {
		s.startDuties()
		s.startFollowers(f.followers)
		f.Store.Signal(store.TopicHosts, store.TopicAsks)
	}
	return none{}, nil
}

func (h *hub) noteClock(m *member, in beat) {
	skew := time.Until(time.UnixMicro(in.Micros))
	h.mu.Lock()
	m.skew = skew
	h.mu.Unlock()
	var problem error
	if way := "ahead of"; skew.Abs() > maxSkew {
		if skew < 0 {
			way = "behind"
		}
		problem = fault.New(fault.Conflict, "Its clock is %s %s the station's, so the times of its events are off. Set its clock.", roughly(skew.Abs()), way)
	}
	h.trouble(m, ProblemClock, problem)
}

func roughly(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%.0f days", d.Hours()/24)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%.0f hours", d.Hours())
	case d >= 2*time.Minute:
		return fmt.Sprintf("%.0f minutes", d.Minutes())
	}
	return "over a minute"
}
