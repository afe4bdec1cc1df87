package identity_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"interlock/internal/identity"
)

func TestWhatIsRememberedOfAFolderEndsWithEachChange(t *testing.T) {
	var h identity.Hasher
	dir := t.TempDir()
	for i := range 300 {
		if err := os.WriteFile(filepath.Join(dir, "z"+strconv.Itoa(i)), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	first := filepath.Join(dir, "first")
	if err := os.WriteFile(first, []byte("one"), 0o600); err != nil {
		t.Fatal(err)
	}
	recalled := func() (known bool) {
		h.RecallIn(dir, func(recall identity.Recall) {
			digest, err := recall(first)
			known = err == nil && digest != ""
		})
		return known
	}
	for start := time.Now(); !recalled(); time.Sleep(20 * time.Millisecond) { // what has just been written is not remembered
		if _, err := h.File(first); err != nil || time.Since(start) > time.Minute {
			t.Fatal("the file is not remembered:", err)
		}
	}
	expect := func(want ...identity.Child) {
		t.Helper()
		if got, err := h.List(dir, false); err != nil || len(got) != 300+len(want) || !slices.Equal(got[:len(want)], want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
	expect(identity.Child{Name: "first"})
	if err := os.Mkdir(filepath.Join(dir, "second"), 0o700); err != nil {
		t.Fatal(err)
	}
	expect(identity.Child{Name: "first"}, identity.Child{Name: "second", Folder: true})
	if err := os.WriteFile(first, []byte("two"), 0o600); err != nil || recalled() {
		t.Error("the old digest is recalled:", err)
	}
}
