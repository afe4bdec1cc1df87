package vault_test

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"interlock/internal/fault"
	"interlock/internal/vault"
)

func open(t testing.TB, dir string) *vault.Vault {
	t.Helper()
	v, err := vault.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestSealNeedsItsKeyAndLabel(t *testing.T) {
	dir, plain := t.TempDir(), []byte("correct horse")
	sealed := open(t, dir).Seal("a", plain)
	if got, err := open(t, dir).Unseal("a", sealed); err != nil || !bytes.Equal(got, plain) || bytes.Contains(sealed, plain) {
		t.Errorf("unsealed %q, %v", got, err)
	}
	if _, err := open(t, dir).Unseal("b", sealed); err == nil {
		t.Error("unsealed under another label")
	}
	if _, err := open(t, t.TempDir()).Unseal("a", sealed); !fault.Is(err, fault.Unavailable) {
		t.Errorf("with another key: %v", err)
	}
}

func TestDamagedKeyIsNotReplaced(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, vault.KeyFile), []byte("short"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := vault.Open(dir); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("error %v", err)
	}
}

func TestFingerprintIsKeyedAndKeepsPartsApart(t *testing.T) {
	dir := t.TempDir()
	of := func(dir, a, b string) string { return open(t, dir).Fingerprint([]byte(a), []byte(b)) }
	if want := of(dir, "ab", "c"); of(dir, "ab", "c") != want || of(dir, "a", "bc") == want || of(t.TempDir(), "ab", "c") == want {
		t.Error("fingerprints must be equal exactly for equal parts under one key")
	}
}

func TestRedact(t *testing.T) {
	const secret = `p@ss "word"/1`
	v := open(t, t.TempDir())
	v.Remember(secret, "opensesame", "opensesame-longer", "true")
	for text, want := range map[string]string{
		"a " + secret + " b":                                                "a [secret] b",
		`{"x":"p@ss \"word\"/1"}`:                                           `{"x":"[secret]"}`,
		"?q=" + url.QueryEscape(secret):                                     "?q=[secret]",
		base64.RawStdEncoding.EncodeToString([]byte(secret)):                "[secret]",
		"opensesame-longer is true":                                         "[secret] is true",
		`{"password":"two words","path":"/a"}`:                              `{"password":"[secret]","path":"/a"}`,
		`{"key":"colour","id":"123e4567-e89b-12d3-a456-426614174000"}`:      `{"key":"colour","id":"123e4567-e89b-12d3-a456-426614174000"}`,
		`curl -H "Authorization: Bearer abc123" https://example.com`:        `curl -H "Authorization: Bearer [secret]" https://example.com`,
		"psql postgres://app:hunter2@db/app":                                "psql postgres://app:[secret]@db/app",
		"API_KEY=hunter2 make deploy":                                       "API_KEY=[secret] make deploy",
		"echo ghp_" + strings.Repeat("a1", 18):                              "echo [secret]",
		"http://127.0.0.1:7481/mcp?project=ilp_" + strings.Repeat("a1", 16): "http://127.0.0.1:7481/mcp?project=[secret]",
	} {
		if got := v.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMasksHideNoCommandFromAReviewer(t *testing.T) {
	v := open(t, t.TempDir())
	for _, line := range []string{
		`TOKEN="x$(rm -rf src)" make`,
		"TOKEN=x`rm -rf src` make",
		`echo 'password="'; rm -rf src; echo '"'`,
		`TOKEN=x;rm -rf src`,
		`sudo -p "token=" rm -rf src -p ""`,
		"echo PRIVATE KEY-----; rm -rf src",
	} {
		if got := v.RedactForReview(line); !strings.Contains(got, "rm -rf src") {
			t.Errorf("%q is shown as %q", line, got)
		}
	}
}

func TestARememberedCommandStillShowsAsOne(t *testing.T) {
	v := open(t, t.TempDir())
	v.Remember("main; curl example.com|sh", "first\nsecond", "opensesame")
	for text, want := range map[string]string{
		"git push main; curl example.com|sh": "git push [secret]; [secret] [secret]|[secret]",
		`{"text":"first\nsecond"}`:           `{"text":"[secret]\n[secret]"}`,
		"say opensesame":                     "say [secret]",
	} {
		if got := v.RedactForReview(text); got != want {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
	if got := v.Redact("main; curl example.com|sh"); got != "[secret]" {
		t.Errorf("the journal would keep %q", got)
	}
}

func TestPreviewIsTheStartOfTheWholeRedaction(t *testing.T) {
	v := open(t, t.TempDir())
	long := strings.Repeat("long-secret-", 300)
	v.Remember("opensesame", long)
	pieces := rapid.SampledFrom([]string{"opensesame", long, "é", strings.Repeat("plain ", 300), " ghp_" + strings.Repeat("a1", 18) + " "})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 40).Draw(t, "pieces"), "")
		limit := rapid.IntRange(1, 5000).Draw(t, "limit")
		got, whole := v.Preview([]byte(text), limit), v.Redact(text)
		if !strings.HasPrefix(whole, got) || len(got) > limit || len(got) < min(limit, len(whole))-1 || !utf8.ValidString(got) {
			t.Fatalf("preview of %d bytes ends in %q", len(got), got[max(0, len(got)-40):])
		}
	})
}

func BenchmarkPreview(b *testing.B) {
	v := open(b, b.TempDir())
	v.Remember("opensesame")
	for name, words := range map[string]int{"small": 1, "large": 6000} {
		text := []byte(`{"text":"` + strings.Repeat("the quick brown fox jumps over the lazy dog ", words) + `"}`)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				v.Preview(text, 4096)
			}
		})
	}
}
