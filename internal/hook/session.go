package hook

import (
	"context"

	"interlock/internal/capability"
	"interlock/internal/journal"
)

func (c *call) sessionKey() string { return "session " + string(c.Provider) + " " + c.Session }

// noteSession keeps the evidence that a provider loads the hook, and the folder that the session works on.
func (s *Service) noteSession(ctx context.Context, c *call) error {
	_, err := s.Journal.Append(ctx, journal.Event{
		Area: journal.AreaStation, Kind: journal.KindObservation, Name: c.Provider.Title(),
		Preview: "A session started, and ran Interlock's hook.", Caller: s.place(c).caller, Dir: c.Dir, Key: c.sessionKey(),
	})
	return err
}

// confirmRoot settles the folder of a Codex session. Its payload has only the
// folder that the agent chose for the call, and its hook runs in the session's.
// Where the two differ, the session's start decides: a wrapper may have moved the hook.
func (s *Service) confirmRoot(ctx context.Context, c *call) error {
	if c.Provider != capability.Codex || c.Root == c.Dir {
		return nil
	}
	page, err := s.Journal.Query(ctx, journal.Filter{Key: c.sessionKey(), Limit: 1})
	if c.Root = ""; len(page.Entries) > 0 {
		c.Root = page.Entries[0].Dir
	}
	return err
}
