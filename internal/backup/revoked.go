package backup

import (
	"context"
	"errors"

	"interlock/store"
	"interlock/store/db"
)

// keepRevoked ends, in the restored data, the sessions, tokens and hosts that the data folder home
// has ended since, as far as that can still be read. An invitation may have been used since, so all go.
func keepRevoked(ctx context.Context, restored *store.Store, home string) error {
	alive, revoked, readable := standing(ctx, home, restored.Host)
	return restored.Write(ctx, func(tx *store.Tx) error {
		credentials, err := tx.CredentialHashes(ctx)
		for _, credential := range credentials {
			if readable && !alive[string(credential.Hash)] {
				_, failure := tx.RemoveCredential(ctx, db.RemoveCredentialParams{ID: credential.ID, UserID: credential.UserID})
				err = errors.Join(err, failure)
			}
		}
		for _, host := range revoked {
			err = errors.Join(err, tx.PutHostFacts(ctx, db.PutHostFactsParams{PublicKey: host.PublicKey, Facts: host.Facts}))
		}
		return errors.Join(err, tx.RemoveAllInvitations(ctx))
	})
}

// standing reads nothing from a folder that is empty, damaged or another station's.
func standing(ctx context.Context, home, host string) (alive map[string]bool, revoked []db.RevokedHostsRow, readable bool) {
	present, err := store.OpenExisting(ctx, home)
	if err != nil {
		return nil, nil, false
	}
	defer func() { _ = present.Close() }() // it was only read
	credentials, err := present.Read.CredentialHashes(ctx)
	if err != nil || present.Host != host {
		return nil, nil, false
	}
	alive = map[string]bool{}
	for _, credential := range credentials {
		alive[string(credential.Hash)] = true
	}
	revoked, _ = present.Read.RevokedHosts(ctx)
	return alive, revoked, true
}
