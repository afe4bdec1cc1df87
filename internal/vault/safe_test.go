package vault_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"interlock/internal/fault"
	"interlock/internal/vault"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func unlocked(dir string) *vault.Safe {
	safe := vault.NewSafe(dir, false)
	safe.Unlock()
	return safe
}

func sealIn(t *testing.T, dir, plain string) []byte {
	t.Helper()
	safe := unlocked(dir)
	must(t, safe.NewKey())
	sealed, err := safe.Seal("a", []byte(plain))
	must(t, err)
	return sealed
}

func TestAKeyThatComesBackOpensWhatItSealed(t *testing.T) {
	dir := t.TempDir()
	path, first := filepath.Join(dir, vault.SecretKeyFile), sealIn(t, dir, "first")
	if _, ok := unlocked(dir).Unseal("b", first); ok {
		t.Error("unsealed under another label")
	}
	lost, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, lost[:len(lost)-9], 0o600))
	if _, err := unlocked(dir).Seal("a", nil); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("sealing under a damaged key: %v", err)
	}
	second := sealIn(t, dir, "second")
	if _, ok := unlocked(dir).Unseal("a", first); ok {
		t.Error("unsealed without its key")
	}
	now, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, append(lost, now...), 0o600))
	for want, sealed := range map[string][]byte{"first": first, "second": second} {
		if got, _ := unlocked(dir).Unseal("a", sealed); string(got) != want {
			t.Errorf("unsealed %q, want %q", got, want)
		}
	}
}

func TestExportedKeysOpenAnotherFolder(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	inVault, inSafe := open(t, from).Seal("a", []byte("one")), sealIn(t, from, "two")
	keys, err := vault.Export(from)
	must(t, err)
	if err := vault.Import(to, keys[:len(keys)/2]); !fault.Is(err, fault.Invalid) {
		t.Errorf("half of the keys: %v", err)
	}
	must(t, vault.Import(to, keys))
	one, err := open(t, to).Unseal("a", inVault)
	if two, _ := unlocked(to).Unseal("a", inSafe); err != nil || string(one)+string(two) != "onetwo" {
		t.Errorf("unsealed %q and %q: %v", one, two, err)
	}
	if err := vault.Import(from, keys); !fault.Is(err, fault.Conflict) {
		t.Errorf("importing over keys: %v", err)
	}
}

func TestNoUsualEncodingIsLeftToDecode(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		secret := rapid.StringMatching(`K[ -~]{11,40}`).Draw(r, "secret")
		before, after := rapid.StringMatching(`[a-z:]{0,7}`).Draw(r, "before"), rapid.StringMatching(`[a-z]{0,7}`).Draw(r, "after")
		holder, hook := open(t, dir), open(t, dir)
		holder.Withhold(secret)
		hook.Recognise(holder.Marks(secret))
		whole := []byte(before + secret + after)
		for _, text := range []string{string(whole), hex.EncodeToString(whole), base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole)} {
			for how, got := range map[string]string{"withheld": holder.RedactWithheld(text), "remembered": holder.RedactKnown(text), "marked": hook.RedactKnown(text)} {
				mask := "[secret]"
				if how == "withheld" {
					mask = "[withheld-secret]"
				}
				if left := len(got) - len(mask); !strings.Contains(got, mask) || left > 2*len(before+after)+4 {
					r.Fatalf("%s: %q became %q", how, text, got)
				}
			}
		}
		if other := before + secret[:len(secret)-1]; hook.RedactKnown(other) != other || holder.RedactWithheld(other) != other {
			r.Fatalf("%q was masked", other)
		}
	})
}

func TestOnlyThePresentSecretsAreWithheld(t *testing.T) {
	v := open(t, t.TempDir())
	v.Remember("inline-secret")
	v.Withhold("former-secret")
	v.Withhold("present-secret", "short")
	const text = "inline-secret former-secret present-secret short"
	if got := v.RedactWithheld(text); got != "inline-secret former-secret [withheld-secret] short" {
		t.Errorf("a result reads %q", got)
	}
	if got := v.RedactKnown(text); got != "[secret] [secret] [secret] short" {
		t.Errorf("a failure reads %q", got)
	}
}

func TestAMarkedCommandStillShowsAsOne(t *testing.T) {
	v := open(t, t.TempDir())
	v.Recognise(v.Marks("main; rm -rf src"))
	if got := v.RedactForReview("git push main; rm -rf src"); got != "git push [secret]; [secret] [secret] [secret]" {
		t.Errorf("it is shown as %q", got)
	}
}

func BenchmarkSecrets(b *testing.B) {
	dir, secrets := b.TempDir(), make([]string, 50)
	for i := range secrets {
		secrets[i] = fmt.Sprintf("tok_%0*x", 20+i, (i+1)*0x9e3779b1)
	}
	line := []byte("the quick brown fox jumps over the lazy dog ")
	b.Run("result", func(b *testing.B) {
		v, text := open(b, dir), string(bytes.Repeat(line, 25000))
		v.Withhold(secrets...)
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			v.RedactWithheld(text)
		}
	})
	b.Run("hook", func(b *testing.B) {
		v, text := open(b, dir), bytes.Repeat(line, 5)
		marks := v.Marks(secrets...)
		for b.Loop() {
			v.Recognise(marks)
			v.Preview(text, 4096)
		}
	})
}
