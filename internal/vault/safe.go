package vault

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"interlock/internal/fault"
)

// Safe seals the secrets that people entrust to Interlock. Its key is apart from
// the Vault's, which every hook reads, so that it can be in the OS keyring. It is
// safe for concurrent use, and reads nothing before Unlock.
type Safe struct {
	dir     string
	keyring bool

	changing sync.Mutex
	keys     atomic.Pointer[safeKeys]
}

type safeKeys struct {
	KeyStatus
	byID    map[string]cipher.AEAD
	current string
}

// KeyStatus says where the secrets' key is, and why it cannot be used.
type KeyStatus struct {
	Place   Place  `json:"place,omitzero"` // empty until there is a key
	Problem string `json:"problem,omitzero"`
	Keyring bool   `json:"keyring"` // this computer may have an OS keyring
}

// NewSafe returns the safe of a data folder. With keyring set, a new key goes to the OS keyring if that works.
func NewSafe(dir string, keyring bool) *Safe {
	s := &Safe{dir: dir, keyring: keyring}
	s.keys.Store(&safeKeys{KeyStatus: KeyStatus{Keyring: keyring, Problem: "The secrets' key has not been read yet. The OS keyring may be waiting for its password."}})
	return s
}

// Used reports whether the safe ever had a key.
func (s *Safe) Used() bool {
	_, err := os.Stat(filepath.Join(s.dir, SecretKeyFile))
	return !errors.Is(err, fs.ErrNotExist)
}

// Status waits for nothing.
func (s *Safe) Status() KeyStatus { return s.keys.Load().KeyStatus }

// Unlock reads the keys that it does not have yet. The keyring may keep it waiting for a person.
func (s *Safe) Unlock() {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.unlock()
}

func (s *Safe) unlock() {
	had, next := s.keys.Load(), &safeKeys{KeyStatus: KeyStatus{Keyring: s.keyring}, byID: map[string]cipher.AEAD{}}
	lines, err := readKeyLines(s.dir)
	for _, line := range lines {
		next.current, next.Place = line.id, line.place
		if next.byID[line.id], err = cmp.Or(next.byID[line.id], had.byID[line.id]), nil; next.byID[line.id] == nil {
			next.byID[line.id], err = line.sealer()
		}
	}
	if err != nil {
		next.Problem = fault.Public(err).Message
	}
	s.keys.Store(next)
}

func (l keyLine) sealer() (cipher.AEAD, error) {
	key, err := l.key()
	if err != nil {
		return nil, err
	}
	return newSealer(key)
}

func newSealer(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// NewKey makes a key to seal with, unless there is one that works. What an earlier
// key sealed opens again if that key comes back.
func (s *Safe) NewKey() error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if keys := s.keys.Load(); keys.byID[keys.current] != nil {
		return nil
	}
	lines, err := readKeyLines(s.dir)
	if err != nil {
		return err
	}
	key := randomKey()
	line := fileLine(key)
	if s.keyring {
		if kept, err := keep(key, InKeyring); err == nil {
			line = kept
		} else {
			slog.Warn("the secrets' key goes to a private file", "cause", err)
		}
	}
	defer s.unlock()
	return writeKeyLines(s.dir, append(lines, line))
}

// Move puts the key in the other place, and takes it out of the first.
func (s *Safe) Move(to Place) error {
	if to != InFile && to != InKeyring {
		return fault.Field("place", "The key can be in the keyring or in a file.")
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	lines, err := readKeyLines(s.dir)
	if err != nil {
		return err
	}
	if len(lines) == 0 {
		return fault.New(fault.Conflict, "There is no key to move. The first secret makes one.")
	}
	from := lines[len(lines)-1]
	if from.place == to {
		return fault.New(fault.Conflict, "The key is there already.")
	}
	key, err := from.key()
	if err != nil {
		return err
	}
	if lines[len(lines)-1], err = keep(key, to); err != nil {
		return err
	}
	defer s.unlock()
	if err := writeKeyLines(s.dir, lines); err != nil || from.place != InKeyring {
		return err
	}
	if err := keyringDelete(from.text); err != nil {
		slog.Warn("the keyring still has a copy of the secrets' key", "entry", from.text, "cause", err)
	}
	return nil
}

// Seal encrypts plain under a label, as Vault.Seal does.
func (s *Safe) Seal(label string, plain []byte) ([]byte, error) {
	keys := s.keys.Load()
	sealer := keys.byID[keys.current]
	if sealer == nil {
		return nil, fault.New(fault.Unavailable, "No secret can be saved. %s", keys.Problem)
	}
	id, err := hex.DecodeString(keys.current)
	return sealer.Seal(id, nil, plain, []byte(label)), err
}

// Unseal reports false if the value is damaged, or its key is not at hand.
func (s *Safe) Unseal(label string, sealed []byte) ([]byte, bool) {
	sealer := s.keys.Load().byID[hex.EncodeToString(sealed[:min(len(sealed), keyIDSize)])]
	if sealer == nil {
		return nil, false
	}
	plain, err := sealer.Open(nil, nil, sealed[keyIDSize:], []byte(label))
	return plain, err == nil
}
