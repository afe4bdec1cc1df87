// Package vault keeps secrets: it encrypts them for storage, fingerprints them
// without revealing them, and removes them from text.
package vault

import (
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"sync"
	"sync/atomic"

	"interlock/internal/fault"
)

// Vault holds this host's key. It is safe for concurrent use.
type Vault struct {
	key      []byte
	sealer   cipher.AEAD
	macs     sync.Pool
	known    known
	withheld atomic.Pointer[withheld]

	withholding withholding
}

// Open reads the key in the data folder dir, and makes one if there is none.
func Open(dir string) (*Vault, error) {
	key, err := loadKey(dir)
	if err != nil {
		return nil, err
	}
	v := &Vault{key: key}
	if v.sealer, err = newSealer(v.Key("seal")); err != nil {
		return nil, err
	}
	fingerprintKey := v.Key("fingerprint")
	v.macs.New = func() any { return hmac.New(sha256.New, fingerprintKey) }
	return v, nil
}

// Key derives 32 bytes that serve one purpose, such as signing cookies.
func (v *Vault) Key(purpose string) []byte {
	mac := hmac.New(sha256.New, v.key)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Seal encrypts plain. The label says what it is, and is needed to unseal it, so
// that one sealed value cannot be put in another's place.
func (v *Vault) Seal(label string, plain []byte) []byte {
	return v.sealer.Seal(nil, nil, plain, []byte(label))
}

// Unseal decrypts what Seal returned under the same label.
func (v *Vault) Unseal(label string, sealed []byte) ([]byte, error) {
	plain, err := v.sealer.Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return nil, fault.New(fault.Unavailable, "A stored value cannot be decrypted: it is damaged, or the file %q in the data folder is not the key that sealed it. Restore that file from a backup, or enter the value again.", KeyFile)
	}
	return plain, nil
}

// Fingerprint returns a keyed hash of the parts. Equal parts give equal
// fingerprints on this host, and without the key no guess can be tested against one.
func (v *Vault) Fingerprint(parts ...[]byte) string {
	mac := v.macs.Get().(hash.Hash)
	defer v.macs.Put(mac)
	mac.Reset()
	buffer := make([]byte, 0, sha256.Size)
	for _, part := range parts {
		mac.Write(binary.AppendUvarint(buffer, uint64(len(part))))
		mac.Write(part)
	}
	return hex.EncodeToString(mac.Sum(buffer)[:16])
}
