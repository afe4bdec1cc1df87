package catalog

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/settings"
	"interlock/store"
)

// How long the station waits for a host: for what it only has to read, and for a server that it has to start.
const (
	readingTime  = 10 * time.Second
	startingTime = 5 * time.Minute
)

// What catalogs tell each other. The station trusts nothing that a host says: see admit.
var (
	publications = fleet.Report[jsontext.Value]{Name: "catalog", Topics: []store.Topic{store.TopicCatalog, store.TopicSettings}}
	decisions    = fleet.Feed[decided]{Name: "approvals", Topics: []store.Topic{store.TopicCatalog}}

	askLook      = fleet.HostRequest[look, looked]{Name: "catalog-look"}
	askDiagnosis = fleet.HostRequest[Ref, []Diagnosis]{Name: "catalog-diagnose"}
	askFiles     = fleet.HostRequest[Ref, []capability.File]{Name: "catalog-files"}
	askPiece     = fleet.HostRequest[span, piece]{Name: "catalog-piece"}
	askRemoval   = fleet.HostRequest[look, struct{}]{Name: "catalog-remove", Needs: fleet.Installs}
	askFolder    = fleet.HostRequest[string, string]{Name: "catalog-folder"}

	fetchParcel = fleet.StationRequest[string, parcel]{Name: "transfer-parcel"}
	fetchPiece  = fleet.StationRequest[span, piece]{Name: "transfer-piece"}
)

// link has the catalog speak with those of other hosts.
func (c *Catalog) link() {
	f := c.fleet
	publications.Provide(f, c.publication)
	publications.Handle(f, c.takePublication)
	decisions.Provide(f, c.decidedFor)
	decisions.Handle(f, c.takeDecided)
	askLook.Handle(f, c.lookHere)
	askDiagnosis.Handle(f, c.diagnoseForStation)
	askFiles.Handle(f, c.filesForStation)
	askPiece.Handle(f, c.pieceForStation)
	askRemoval.Handle(f, c.removeForStation)
	askFolder.Handle(f, func(_ context.Context, path string) (string, error) { return settings.ProjectFolder(path) })
	fetchParcel.Handle(f, c.handOver)
	fetchPiece.Handle(f, c.pieceForHost)
}

// RemoveServerOn is RemoveServer on the host with that id, which must accept installs and still have that version.
func (c *Catalog) RemoveServerOn(ctx context.Context, actor account.Actor, ref Ref, host string) error {
	if err := actor.Need(account.ManageAgent); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 3*readingTime)
	defer cancel()
	_, err := askRemoval.Call(ctx, c.fleet, host, look{Ref: ref, By: actor.Label()})
	return err
}

func (c *Catalog) removeForStation(ctx context.Context, l look) (struct{}, error) {
	_, e, p, err := c.ownPlace(ctx, l.Ref)
	if err == nil && !p.Connected() {
		err = fault.New(fault.Conflict, "This version of %s is not behind that host's endpoint.", e.Name)
	}
	if err != nil {
		return struct{}{}, err
	}
	return struct{}{}, c.RemoveServer(ctx, account.Actor{Name: l.By, Role: account.Manager}, e.Name)
}
