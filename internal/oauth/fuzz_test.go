package oauth

import (
	"maps"
	"strings"
	"testing"
)

// Nothing inside a quoted value becomes a parameter or a challenge of its own.
func FuzzChallenge(f *testing.F) {
	f.Add(`a", resource_metadata="https://example.test`, `\", Bearer scope=x`)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	f.Fuzz(func(t *testing.T, scope, realm string) {
		got := bearerParameters([]string{`Basic realm="` + quote(realm) + `"`, `Bearer scope="` + quote(scope) + `", DPoP algs="` + quote(realm) + `"`})
		if !maps.Equal(got, map[string]string{"scope": strings.TrimSpace(scope)}) {
			t.Errorf("the parameters are %q", got)
		}
	})
}
