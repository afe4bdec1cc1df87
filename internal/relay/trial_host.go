package relay

import (
	"context"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/journal"
)

// trialTime is how long the station waits for another host's test call, which may have to start its server.
const trialTime = 5 * time.Minute

// TrialOrder is a test call of a tool of one exact server.
type TrialOrder struct {
	Server    catalog.Ref `json:"server"`
	Tool      string      `json:"tool"`
	Arguments []byte      `json:"arguments"`
}

type signedOrder struct {
	TrialOrder
	By string `json:"by"`
}

// A test call acts on a host as its user, which is what its owner accepts with Tasks.
var askTrial = fleet.HostRequest[signedOrder, Trial]{Name: "test-call", Needs: fleet.Tasks}

// TestCallOn is TestCall on the host with that id, whose own gate decides and records it. It is sent once.
func (r *Relay) TestCallOn(ctx context.Context, actor account.Actor, host string, order TrialOrder) (Trial, error) {
	if err := actor.Need(account.ManageAgent); err != nil {
		return Trial{}, err
	}
	if host == r.Fleet.Store.Host {
		return r.testVersion(ctx, actor, order)
	}
	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	trial, err := askTrial.Call(ctx, r.Fleet, host, signedOrder{order, actor.Label()})
	if fleet.Interrupted(err) {
		lost := r.Fleet.Name(host) + " did not answer, and may have made the call. Look in Events before you make it again."
		return Trial{Outcome: journal.Outcome{Result: journal.Unknown, Layer: capability.LayerTransport, Detail: lost}}, nil
	}
	// The host knows only its own secrets.
	trial.Reply, trial.Detail = r.Vault.Preview([]byte(trial.Reply), maxShown), r.Vault.Preview([]byte(trial.Detail), journal.MaxPreview)
	return trial, err
}

// testForStation answers the station, which has checked the person's role.
func (r *Relay) testForStation(ctx context.Context, order signedOrder) (Trial, error) {
	return r.testVersion(ctx, account.Actor{Name: order.By, Role: account.Manager}, order.TrialOrder)
}

func (r *Relay) testVersion(ctx context.Context, actor account.Actor, order TrialOrder) (Trial, error) {
	if s := r.index.Load().server(order.Server.Name); s != nil && s.Digest != order.Server.Digest {
		return Trial{}, fault.New(fault.Conflict, "Another version of %s is behind that endpoint now.", s.Name)
	}
	return r.TestCall(ctx, actor, order.Server.Name, order.Tool, order.Arguments)
}
