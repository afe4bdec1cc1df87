package backup

import (
	"crypto/cipher"
	"crypto/rand"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/text/unicode/norm"

	"interlock/internal/fault"
)

// MinPassphrase is in characters. Whoever has the file can guess without limit, so it exceeds a password's.
const MinPassphrase = 12

// lockedKeys is the vault's keys, encrypted under a passphrase.
type lockedKeys struct {
	Salt   string `json:"salt"`
	Sealed []byte `json:"sealed"`
}

// noNonce is safe because each salt gives a key that seals one message.
var noNonce [chacha20poly1305.NonceSize]byte

func (k *lockedKeys) cipher(passphrase string) cipher.AEAD {
	const passes, kibibytes, lanes = 3, 64 << 10, 4
	key := argon2.IDKey([]byte(norm.NFKC.String(passphrase)), []byte(k.Salt), passes, kibibytes, lanes, chacha20poly1305.KeySize)
	aead, _ := chacha20poly1305.New(key) // it fails only on another size of key
	return aead
}

func lock(keys []byte, passphrase string) (*lockedKeys, error) {
	if utf8.RuneCountInString(passphrase) < MinPassphrase {
		return nil, fault.Field("passphrase", "Use a passphrase of at least %d characters.", MinPassphrase)
	}
	k := &lockedKeys{Salt: rand.Text()}
	k.Sealed = k.cipher(passphrase).Seal(nil, noNonce[:], keys, nil)
	return k, nil
}

func (k *lockedKeys) unlock(passphrase string) ([]byte, error) {
	keys, err := k.cipher(passphrase).Open(nil, noNonce[:], k.Sealed, nil)
	if err != nil {
		return nil, fault.Field("passphrase", "That is not this backup's passphrase. Nothing was changed.")
	}
	return keys, nil
}
