package station

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"interlock/internal/fault"
	"interlock/internal/routine"
	"interlock/store"
)

const (
	lockFile    = "serve.lock"
	addressFile = "serve.address"
	// lockWait outlasts a command that is only looking whether the lock is held, and [Station.CloseAfterHook].
	lockWait = 4 * tendingTime
)

// Claim is one process's right to serve a data folder. The operating system ends
// it with the process.
type Claim struct {
	dir  string
	lock *flock.Flock
}

// ClaimFolder claims the data folder, or says who has it.
func ClaimFolder(ctx context.Context, dir string) (*Claim, error) {
	if err := store.MakeFolder(dir); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	claim := &Claim{dir, flock.New(filepath.Join(dir, lockFile))}
	if _, err := claim.lock.TryLockContext(ctx, lockWait/10); errors.Is(err, context.DeadlineExceeded) {
		where := ""
		if address, err := Address(dir); err == nil {
			where = " at http://" + address
		}
		return nil, fault.New(fault.Conflict, "Interlock is already serving %s%s. Use that one, or choose another folder with --data.", dir, where)
	} else if err != nil {
		return nil, fault.New(fault.Unavailable, "Cannot lock the data folder: %v.", err)
	}
	return claim, claim.withdraw()
}

// Announce lets commands find the server at that host and port.
func (c *Claim) Announce(address string) error {
	return os.WriteFile(filepath.Join(c.dir, addressFile), []byte(address), 0o600)
}

func (c *Claim) withdraw() error {
	if err := os.Remove(filepath.Join(c.dir, addressFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Release gives the folder up.
func (c *Claim) Release() error { return errors.Join(c.withdraw(), c.lock.Close()) }

// Address returns the host and port of the server that has the data folder. An
// address left by a crash is not returned: another program may have the port by
// now, and would be sent a credential.
func Address(dir string) (string, error) {
	stopped := fault.New(fault.Unavailable, "Interlock is not running on %s. Start it with `interlock serve`.", dir)
	address, err := os.ReadFile(filepath.Join(dir, addressFile))
	if err != nil || len(address) == 0 {
		return "", stopped
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	defer lock.Close()
	if free, err := lock.TryRLock(); err != nil || free {
		return "", stopped
	}
	return string(address), nil
}

// AwaitFolder claims the data folder as soon as no other server has it.
func AwaitFolder(ctx context.Context, dir string) (*Claim, error) {
	for {
		if claim, err := ClaimFolder(ctx, dir); !fault.Is(err, fault.Conflict) {
			return claim, cmp.Or(ctx.Err(), err)
		}
		if !routine.Sleep(ctx, lockWait) {
			return nil, ctx.Err()
		}
	}
}
