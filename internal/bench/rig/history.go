package rig

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"interlock/internal/capability"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/task"
)

// History describes a made-up past that ends now. It is the same every time.
type History struct {
	Calls, Days int
	Identities  []journal.Identity // servers and skills, each of which is called at least once
	Projects    []string
}

const (
	callsPerTask = 200
	historyBatch = 50_000
)

var (
	commands  = []string{"git status", "go test", "ls", "git diff", "grep", "cat", "npm test", "git commit", "make", "git push"}
	providers = []capability.Provider{capability.Claude, capability.Claude, capability.Codex, capability.Gemini}
)

// Record appends the history to a journal, and tells progress how many calls are in it.
func (h History) Record(ctx context.Context, j *journal.Journal, progress func(calls int)) error {
	random := rand.New(rand.NewPCG(1, 2))
	popular := rand.NewZipf(random, 1.6, 2, 299)
	span := time.Duration(h.Days) * 24 * time.Hour
	start, step := time.Now().Add(-span), span/time.Duration(h.Calls)
	var caller journal.Caller
	batch := make([]journal.Entry, 0, historyBatch+historyBatch/10)
	for i := range h.Calls {
		at := start.Add(time.Duration(i) * step).Truncate(time.Microsecond)
		if i%callsPerTask == 0 {
			caller = journal.Caller{Route: journal.RouteHook, Provider: providers[random.IntN(len(providers))], Session: fmt.Sprintf("%016x", i)}
			caller.Task = task.SessionID(caller.Provider, caller.Session)
			if len(h.Projects) > 0 {
				caller.Project = h.Projects[random.IntN(len(h.Projects))]
			}
			batch = append(batch, run(random, caller, at))
		}
		used := command(int(popular.Uint64()))
		if every := max(h.Calls/len(h.Identities)/3, 4); i%every == 0 {
			used = h.Identities[i/every%len(h.Identities)]
		} else if random.IntN(4) == 0 {
			used = h.Identities[int(popular.Uint64())%len(h.Identities)]
		}
		batch = appendCall(batch, random, caller, used, at, i)
		if len(batch) >= historyBatch || i == h.Calls-1 {
			if err := j.Backfill(ctx, batch); err != nil {
				return err
			}
			batch = make([]journal.Entry, 0, cap(batch))
			progress(i + 1)
		}
	}
	return nil
}

func command(n int) journal.Identity {
	if n < len(commands) {
		return journal.Identity{Kind: capability.Shell, Name: commands[n]}
	}
	return journal.Identity{Kind: capability.Shell, Name: "tool" + strconv.Itoa(n)}
}

func appendCall(batch []journal.Entry, random *rand.Rand, caller journal.Caller, used journal.Identity, at time.Time, i int) []journal.Entry {
	e := journal.Entry{Time: at, Event: journal.Event{
		Area: journal.AreaAgent, Kind: journal.KindCall, Name: used.Name, Caller: caller, Uses: []journal.Identity{used}, Category: policy.Shell,
		Preview: fmt.Sprintf("%s ./internal/part%d", used.Name, i%977), Key: fmt.Sprintf("%012d", i), Decision: policy.Allow, Reason: "It is allowed by default.",
	}}
	if used.Kind != capability.Shell {
		e.Category = policy.MCP
	}
	switch luck := random.IntN(100); luck {
	case 0:
		e.Decision = policy.Deny
		return append(batch, e)
	case 1, 2:
		ask := e
		ask.Kind, ask.Decision, ask.Key, e.Asked = journal.KindAsk, policy.Ask, "", true
		batch, e.Result = append(batch, ask), journal.Success
	case 3, 4, 5, 6, 7:
		e.Result = journal.Error
	default:
		e.Result = journal.Success
	}
	e.Micros = 1000 + random.Int64N(900_000)
	return append(batch, e)
}

func run(random *rand.Rand, caller journal.Caller, at time.Time) journal.Entry {
	caller.Route = journal.RouteTask
	tokens := journal.Tokens{Input: random.Int64N(40_000), Output: random.Int64N(9000), CacheRead: random.Int64N(400_000)}
	return journal.Entry{
		Time:    at,
		Event:   journal.Event{Area: journal.AreaTasks, Kind: journal.KindCall, Name: caller.Provider.Title(), Caller: caller, Decision: policy.Allow},
		Outcome: journal.Outcome{Result: journal.Success, Micros: random.Int64N(300e6), Tokens: tokens, CostMicros: 3*tokens.Input + 15*tokens.Output},
	}
}
