package settings

import (
	"bytes"
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
	"interlock/store/db"
)

var errAdopted = fault.New(fault.Conflict, "This computer is a host, and follows its station's settings. Change them at the station.")

// Shared is a revision as the station sends it to a host.
type Shared struct {
	Revision int64          `json:"revision"`
	Document jsontext.Value `json:"document"`
}

// Shared returns the revision for hosts to adopt.
func (v *View) Shared() Shared { return Shared{v.Revision, v.document} }

// Adopt puts a station's settings in force, under the station's revision, in place
// of this computer's own, which are kept. Only the endpoint's port is the host's.
// No subscriber may refuse them: a port that is taken must not keep a Deny out.
// also, if set, writes in the same commit.
func (s *Settings) Adopt(ctx context.Context, shared Shared, port int, also func(*store.Tx) error) error {
	var config Config
	// A part that this version would pass over might be a restriction.
	if err := json.Unmarshal(shared.Document, &config, json.RejectUnknownMembers(true)); err != nil {
		return fault.New(fault.Conflict, "This version of Interlock cannot read all of the station's settings. Update it. The cause: %.200v", err)
	}
	config.Access.Port = port
	document, err := encode(config)
	if err != nil {
		return err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	previous, next := s.View(), s.newView(shared.Revision, config, document)
	if next.Adopted = true; also == nil && previous.Adopted && previous.Revision == next.Revision && bytes.Equal(previous.document, document) {
		return nil
	}
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.PutAdoptedSettings(ctx, db.PutAdoptedSettingsParams{Revision: next.Revision, Document: document}); err != nil {
			return err
		}
		if also != nil {
			return also(tx)
		}
		return s.journal.Add(tx, journal.Event{
			Area: journal.AreaHosts, Kind: journal.KindObservation, Name: "Settings", Revision: next.Revision,
			Preview: fmt.Sprintf("Applied revision %d of the station's", next.Revision),
		})
	})
	if err == nil {
		s.makeCurrent(previous, next)
	}
	return err
}

// Resume puts this computer's own settings back in force. also writes in the same commit.
func (s *Settings) Resume(ctx context.Context, also func(*store.Tx) error) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	var own *View
	err := s.store.Write(ctx, func(tx *store.Tx) (err error) {
		if err := tx.DropAdoptedSettings(ctx); err != nil {
			return err
		}
		if own, err = s.load(ctx, tx.Queries); err != nil {
			return err
		}
		return also(tx)
	})
	if err == nil {
		s.makeCurrent(s.View(), own)
	}
	return err
}
