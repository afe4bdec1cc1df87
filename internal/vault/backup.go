package vault

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"interlock/internal/fault"
)

// Files are the files of a data folder that hold its keys or lead to them. Moving
// them moves the keys. The second exists only once a secret was stored.
var Files = []string{KeyFile, SecretKeyFile}

type exported struct {
	Vault   []byte        `json:"vault"`
	Secrets []exportedKey `json:"secrets,omitempty"`
}

type exportedKey struct {
	ID    string `json:"id"`
	Place Place  `json:"place"`
	Text  string `json:"text,omitzero"` // what led to a key that is gone
	Key   []byte `json:"key,omitzero"`
}

// Export returns every key of a data folder, in clear, the one in the OS keyring
// too. It fails while the keyring is out of reach, but not for a key that is gone.
func Export(dir string) ([]byte, error) {
	key, err := loadKey(dir)
	if err != nil {
		return nil, err
	}
	lines, err := readKeyLines(dir)
	if err != nil {
		return nil, err
	}
	all := exported{Vault: key}
	for i, line := range lines {
		each := exportedKey{ID: line.id, Place: line.place}
		if each.Key, err = line.key(); err != nil {
			if i == len(lines)-1 && !fault.Is(err, fault.NotFound) {
				return nil, err
			}
			each.Text = line.text
		}
		all.Secrets = append(all.Secrets, each)
	}
	return json.Marshal(all)
}

// Import gives a folder that has no keys those that Export returned. One that was
// in an OS keyring gets a new entry in this computer's, or else a private file.
func Import(dir string, keys []byte) error {
	var all exported
	if json.Unmarshal(keys, &all) != nil || len(all.Vault) != keySize {
		return fault.New(fault.Invalid, "The keys are damaged.")
	}
	for _, name := range Files {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fault.New(fault.Conflict, "%s has keys already.", dir)
		}
	}
	var lines []keyLine
	for _, each := range all.Secrets {
		line := keyLine{each.ID, each.Place, each.Text}
		if len(each.Key) > 0 {
			var err error
			if line, err = keep(each.Key, each.Place); err != nil {
				line = fileLine(each.Key)
			}
		}
		lines = append(lines, line)
	}
	if err := writePrivate(filepath.Join(dir, KeyFile), all.Vault); err != nil || len(lines) == 0 {
		return err
	}
	return writeKeyLines(dir, lines)
}

// Discard deletes the entries that a data folder has in the OS keyring, before the folder itself goes.
func Discard(dir string) error {
	lines, err := readKeyLines(dir)
	for _, line := range lines {
		if line.place == InKeyring {
			if failure := keyringDelete(line.text); failure != nil {
				err = errors.Join(err, fault.New(fault.Unavailable, "The OS keyring still has the entry %s of %s: %v.", line.text, keyringService, failure))
			}
		}
	}
	return err
}
