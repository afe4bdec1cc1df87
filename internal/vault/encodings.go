package vault

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MinSecret is the length of the shortest value that is searched for. A shorter
// one would match ordinary words, and the masks would give it away.
const MinSecret = 6

// formsOf returns the encodings of the secrets that are long enough, each once.
func formsOf(secrets []string) (forms []string) {
	for _, secret := range secrets {
		if len(secret) >= MinSecret {
			forms = append(forms, Encodings(secret)...)
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// Encodings returns the ways in which programs usually write a secret.
func Encodings(secret string) []string {
	// Invalid UTF-8 is replaced, as any encoder would.
	quoted, _ := jsontext.AppendQuote(nil, secret)
	inJSON := string(quoted[1 : len(quoted)-1])
	inHex := hex.EncodeToString([]byte(secret))
	forms := []string{
		secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`),
		strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(inJSON, "&", `\u0026`), "<", `\u003c`), ">", `\u003e`),
		url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret), inHex, strings.ToUpper(inHex),
	}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(secret)))
		// Within a longer text, as after "user:", it starts at any of three offsets, and shares its outer digits.
		for offset := range 3 {
			shifted := encoding.EncodeToString(append(make([]byte, offset), secret...))
			forms = append(forms, shifted[(offset*8+5)/6:(offset+len(secret))*8/6])
		}
	}
	return forms
}
