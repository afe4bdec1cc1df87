package vault_test

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/vault"
)

// A secret is masked among any neighbours and in each usual encoding, by the server and by a hook that has only its marks.
func FuzzRedact(f *testing.F) {
	f.Add("k/e y+\"é&<0123", "user:", "\n")
	f.Add("aaaaaaaaaaaa", "a", "aaaa")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, secret, before, after string) {
		if len(secret) < vault.MinSecret || strings.ContainsAny(secret, "[]") { // a mask could be a part of it
			return
		}
		holder, hook, whole := open(t, dir), open(t, dir), []byte(before+secret+after)
		holder.Withhold(secret)
		hook.Recognise(holder.Marks(secret))
		for _, text := range []string{string(whole), url.QueryEscape(string(whole)), hex.EncodeToString(whole), base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole)} {
			for how, got := range map[string]string{"withheld": holder.RedactWithheld(text), "remembered": holder.RedactKnown(text), "marked": hook.RedactKnown(text)} {
				if strings.Contains(got, secret) || !strings.Contains(got, capability.Mask) && !strings.Contains(got, capability.Withheld) {
					t.Errorf("%s: %q became %q", how, text, got)
				}
			}
		}
	})
}
