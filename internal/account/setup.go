package account

import (
	"context"
	"crypto/subtle"

	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/store"
)

func errSetUp() error {
	return fault.New(fault.Conflict, "This station already has an admin. Sign in, or recover a password with `interlock user recover NAME`.")
}

// SetupKey returns the secret of the link that creates the first admin, or ""
// once there is one. It lasts as long as this process.
func (s *Service) SetupKey(ctx context.Context) (string, error) {
	admins, err := s.store.Read.CountUsersInRole(ctx, string(Admin))
	if err != nil || admins > 0 {
		return "", err
	}
	return s.setupKey, nil
}

// CheckSetupKey returns an error unless key may create the first admin.
func (s *Service) CheckSetupKey(ctx context.Context, key string) error {
	want, err := s.SetupKey(ctx)
	switch {
	case err != nil:
		return err
	case want == "":
		return errSetUp()
	case subtle.ConstantTimeCompare([]byte(key), []byte(want)) != 1:
		return fault.New(fault.Forbidden, "This link is not the one that `interlock serve` printed when it last started. Open that one.")
	}
	return nil
}

// Setup creates the first admin. The caller must hold the data folder, or have passed CheckSetupKey.
func (s *Service) Setup(ctx context.Context, name, password string) (Actor, error) {
	row, err := s.newRow(NewUser{name, Admin, password})
	if err != nil {
		return Actor{}, err
	}
	var admin Actor
	err = s.write(ctx, System, journal.KindChange, func(tx *store.Tx) (string, error) {
		if admins, err := tx.CountUsersInRole(ctx, string(Admin)); err != nil {
			return "", err
		} else if admins > 0 {
			return "", errSetUp()
		}
		user, err := tx.AddUser(ctx, row)
		admin = actorOf(user)
		return "Created the first admin, " + row.Name, err
	})
	return admin, err
}
