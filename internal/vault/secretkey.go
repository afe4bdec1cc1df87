package vault

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/zalando/go-keyring"

	"interlock/internal/fault"
)

// SecretKeyFile is the name, inside the data folder, of the file that holds the
// secrets' key or names its entry in the OS keyring. It has a line for each key,
// and the last one seals. Earlier lines are keys that were given up as lost.
const SecretKeyFile = "secrets.key"

// Place is where the secrets' key is kept.
type Place string

// The places.
const (
	InKeyring Place = "keyring"
	InFile    Place = "file"
)

const keyIDSize = 8

// keyLine is a line of SecretKeyFile.
type keyLine struct {
	id    string
	place Place
	text  string // the key, or the name of its entry
}

func keyID(key []byte) string {
	sum := sha256.Sum256(append([]byte("interlock key id "), key...))
	return hex.EncodeToString(sum[:keyIDSize])
}

func randomKey() []byte {
	key := make([]byte, keySize)
	rand.Read(key)
	return key
}

func fileLine(key []byte) keyLine {
	return keyLine{keyID(key), InFile, base64.StdEncoding.EncodeToString(key)}
}

// keep puts a key in that place, and returns the line that leads to it.
func keep(key []byte, place Place) (keyLine, error) {
	if place == InFile {
		return fileLine(key), nil
	}
	entry, err := keyringAdd(key)
	if err != nil {
		return keyLine{}, fault.New(fault.Unavailable, "The OS keyring cannot keep the key: %v.", err)
	}
	return keyLine{keyID(key), InKeyring, entry}, nil
}

// key returns a fault.NotFound if the key is gone, and a fault.Unavailable if it may only be out of reach.
func (l keyLine) key() ([]byte, error) {
	text := l.text
	if l.place == InKeyring {
		var err error
		switch text, err = keyringGet(l.text); {
		case errors.Is(err, keyring.ErrNotFound):
			return nil, fault.New(fault.NotFound, "The OS keyring no longer has the secrets' key, which was its entry %s of %s.", l.text, keyringService)
		case err != nil:
			return nil, fault.New(fault.Unavailable, "The secrets' key is in the OS keyring, which cannot be read: %v.", err)
		}
	}
	key, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(key) != keySize || keyID(key) != l.id {
		return nil, fault.New(fault.NotFound, "The secrets' key, which %s in the data folder leads to, is damaged.", SecretKeyFile)
	}
	return key, nil
}

// readKeyLines keeps a damaged line as one whose key is gone.
func readKeyLines(dir string) (lines []keyLine, err error) {
	data, err := os.ReadFile(filepath.Join(dir, SecretKeyFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.Unavailable, "Cannot read the secrets' key: %v.", err)
	}
	for line := range strings.Lines(string(data)) {
		if words := strings.Fields(line); len(words) > 0 {
			words = append(words, "", "")
			lines = append(lines, keyLine{words[0], Place(words[1]), words[2]})
		}
	}
	return lines, nil
}

func writeKeyLines(dir string, lines []keyLine) error {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.id + " " + string(l.place) + " " + l.text + "\n")
	}
	return writePrivate(filepath.Join(dir, SecretKeyFile), []byte(text.String()))
}
