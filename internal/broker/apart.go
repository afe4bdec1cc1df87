package broker

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/journal"
)

// peerInterval is how often a run of calls has the endpoint's connections looked at.
const peerInterval = 10 * time.Second

// Standing says whether the operating system keeps agents from the broker's secrets.
type Standing string

// The standings.
const (
	Apart      Standing = "apart"   // every agent that was observed is another user, or on another computer
	Shared     Standing = "shared"  // an agent runs code as Interlock's user, or as root
	Unobserved Standing = "unknown" // no agent's user was observed
)

// Title returns the standing in words.
func (s Standing) Title() string {
	switch s {
	case Apart:
		return "The broker is apart from the agents' OS user"
	case Shared:
		return "The broker is not apart from the agents' OS user"
	default:
		return "It is unknown whether the broker is apart from the agents' OS user"
	}
}

// Separation is a standing with what was observed.
type Separation struct {
	Standing Standing `json:"standing"`
	User     string   `json:"user"` // the one that Interlock runs as
	Evidence []string `json:"evidence"`
}

// peers remembers the users whose programs were connected to the endpoint.
type peers struct {
	mu     sync.Mutex
	looked time.Time
	users  map[int]bool
}

// notePeers looks while an agent is known to be connected. The call does not wait for it.
func (s *Service) notePeers() {
	if !s.peers.mu.TryLock() {
		return
	}
	defer s.peers.mu.Unlock()
	if time.Since(s.peers.looked) > peerInterval {
		s.peers.looked = time.Now()
		go s.peerUsers()
	}
}

// peerUsers returns the users that have been seen at the endpoint since Interlock started.
func (s *Service) peerUsers() []int {
	var now []int
	if access := s.Settings.View().Access; access.On {
		now = connectedUsers(access.Port)
	}
	s.peers.mu.Lock()
	defer s.peers.mu.Unlock()
	if s.peers.users == nil {
		s.peers.users = map[int]bool{}
	}
	for _, id := range now {
		s.peers.users[id] = true
	}
	return slices.Sorted(maps.Keys(s.peers.users))
}

// Separation reports what is known of the agents' OS users. One sign of a shared user outweighs all others.
func (s *Service) Separation(ctx context.Context, actor account.Actor) (Separation, error) {
	if err := actor.Need(account.Read); err != nil {
		return Separation{}, err
	}
	var shared, apart []string
	for _, door := range []struct {
		route       journal.Route
		here, there string
	}{
		{journal.RouteHook, "A coding agent's hooks have reached the data folder, which only Interlock's user can open.", "Coding agents have run on another computer."},
		{journal.RouteTask, "A Task has run on this computer, as Interlock's user.", "Tasks have run on another computer."},
	} {
		here, err := s.hasCall(ctx, door.route, s.Host)
		anywhere, anyErr := s.hasCall(ctx, door.route, "")
		switch err = errors.Join(err, anyErr); {
		case err != nil:
			return Separation{}, err
		case here:
			shared = append(shared, door.here)
		case anywhere:
			apart = append(apart, door.there)
		}
	}
	if s.Settings.View().Access.Opens(capability.AreaShell) {
		shared = append(shared, "The Shell area is open, and runs agents' commands as Interlock's user.")
	}
	return weighUsers(os.Getuid(), s.peerUsers(), shared, apart), nil
}

func (s *Service) hasCall(ctx context.Context, route journal.Route, host string) (bool, error) {
	filter := journal.Filter{Kind: journal.KindCall, Route: route, Host: host, Limit: 1}
	return s.Journal.Any(ctx, filter, func(journal.Entry) bool { return true })
}

func weighUsers(own int, peers []int, shared, apart []string) Separation {
	for _, id := range peers {
		if seen := "A program of the user " + userName(id) + " has connected to the endpoint."; id == own || id == 0 {
			shared = append(shared, seen)
		} else {
			apart = append(apart, seen)
		}
	}
	separation := Separation{Standing: Unobserved, User: userName(own)}
	if len(shared) > 0 {
		separation.Standing, separation.Evidence = Shared, shared
	} else if len(apart) > 0 {
		separation.Standing, separation.Evidence = Apart, apart
	}
	return separation
}

func userName(id int) string {
	lookUp := func() (*user.User, error) { return user.LookupId(strconv.Itoa(id)) }
	if id == os.Getuid() { // which is -1 on Windows
		lookUp = user.Current
	}
	if found, err := lookUp(); err == nil {
		return found.Username
	}
	return strconv.Itoa(id)
}

// connectedUsers returns the owners of the open connections to a port of 127.0.0.1. Only Linux has these tables.
func connectedUsers(port int) (users []int) {
	const remote, state, owner, established = 2, 3, 7, "01"
	address := fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32([]byte{127, 0, 0, 1}), port)
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(name) // without it, nothing is observed
		for line := range strings.Lines(string(table)) {
			if fields := strings.Fields(line); len(fields) > owner && strings.HasSuffix(fields[remote], address) && fields[state] == established {
				if id, err := strconv.Atoi(fields[owner]); err == nil {
					users = append(users, id)
				}
			}
		}
	}
	return users
}
