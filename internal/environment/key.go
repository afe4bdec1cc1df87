package environment

import (
	"context"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/vault"
)

const keyAdvice = " The encrypted secrets are kept. Unlock the keyring or put the key back and try again, or else start with a new key and enter them again."

// keyStatus also knows that a key is missing, and not just yet to be made.
func (s *Service) keyStatus() vault.KeyStatus {
	status := s.config.Safe.Status()
	if status.Place == "" && status.Problem == "" {
		for _, e := range s.state.Load().entries {
			if e.Kind != Variable {
				status.Problem = "The file " + vault.SecretKeyFile + ", which leads to the secrets' key, is missing from the data folder."
			}
		}
	}
	if status.Problem != "" {
		status.Problem += keyAdvice
	}
	return status
}

// Trouble says why a stored value cannot be used, if one cannot. It names no entry.
func (s *Service) Trouble() string {
	if problem := s.keyStatus().Problem; problem != "" {
		return problem
	}
	for _, e := range s.state.Load().entries {
		switch {
		case e.readable:
		case e.Kind == Variable:
			return "Some variables cannot be decrypted with this " + vault.KeyFile + ". Put the earlier file back and restart, or enter them again."
		default:
			return "Some secrets cannot be decrypted with the present key. The Environment page marks them: enter them again."
		}
	}
	return ""
}

// needKey makes the first key, but never one in place of a key that may come back.
func (s *Service) needKey() error {
	if problem := s.keyStatus().Problem; problem != "" {
		return fault.New(fault.Unavailable, "No secret can be saved. %s", problem)
	}
	return s.config.Safe.NewKey()
}

// Key says where the secrets' key is.
func (s *Service) Key(actor account.Actor) (vault.KeyStatus, error) {
	if err := actor.Need(account.Read); err != nil {
		return vault.KeyStatus{}, err
	}
	return s.keyStatus(), nil
}

// Unlock looks for a lost or locked key again.
func (s *Service) Unlock(actor account.Actor) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	s.unlock()
	if problem := s.keyStatus().Problem; problem != "" {
		return fault.New(fault.Unavailable, "%s", problem)
	}
	return nil
}

// NewKey gives up waiting for a lost key, so that secrets can be saved again. Those
// under the lost key stay as they are until somebody replaces or removes them.
func (s *Service) NewKey(ctx context.Context, actor account.Actor) error {
	return s.administer(ctx, actor, func(d *draft) error {
		if s.keyStatus().Problem == "" {
			return fault.New(fault.Conflict, "The key is not lost, so it needs no replacing.")
		}
		d.tell(Ref{Name: "Key"}, "Started with a new key for secrets")
		return s.config.Safe.NewKey()
	})
}

// MoveKey puts the key in the OS keyring, or in a private file.
func (s *Service) MoveKey(ctx context.Context, actor account.Actor, to vault.Place) error {
	return s.administer(ctx, actor, func(d *draft) error {
		d.tell(Ref{Name: "Key"}, "Moved the secrets' key to the "+string(to))
		return s.config.Safe.Move(to)
	})
}
