package vault

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/zalando/go-keyring"
)

const (
	keyringService = "Interlock"
	// keyringPatience leaves a person the time to type the keyring's password.
	keyringPatience = 45 * time.Second
)

// askKeyring bounds a call that can wait for ever on a prompt that nobody sees.
func askKeyring(call func() (string, error)) (string, error) {
	// With no address, the D-Bus library would start a bus of its own.
	if runtime.GOOS == "linux" && os.Getenv("DBUS_SESSION_BUS_ADDRESS") == "" {
		return "", errors.New("this process is outside the desktop's session")
	}
	type answer struct {
		text string
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		text, err := call()
		answered <- answer{text, err}
	}()
	select {
	case a := <-answered:
		return a.text, a.err
	case <-time.After(keyringPatience):
		return "", errors.New("it did not answer in time")
	}
}

func keyringGet(entry string) (string, error) {
	return askKeyring(func() (string, error) { return keyring.Get(keyringService, entry) })
}

// keyringAdd stores a key under a new name, so that no two data folders share an entry, and reads it back.
func keyringAdd(key []byte) (entry string, err error) {
	entry, text := "secrets-"+rand.Text(), base64.StdEncoding.EncodeToString(key)
	kept, err := askKeyring(func() (string, error) {
		if err := keyring.Set(keyringService, entry, text); err != nil {
			return "", err
		}
		return keyring.Get(keyringService, entry)
	})
	if err == nil && kept != text {
		err = errors.New("it did not keep the key")
	}
	return entry, err
}

func keyringDelete(entry string) error {
	_, err := askKeyring(func() (string, error) { return "", keyring.Delete(keyringService, entry) })
	if errors.Is(err, keyring.ErrNotFound) {
		return nil
	}
	return err
}
