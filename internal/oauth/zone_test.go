package oauth

import (
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func TestARemoteAnswerCannotPointAtThisComputer(t *testing.T) {
	local := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was reached") }))
	defer local.Close()
	for _, z := range []zone{internet, privateNetwork} {
		for _, address := range []string{local.URL, strings.Replace(local.URL, "127.0.0.1", "localhost", 1)} {
			if _, err := z.get(t.Context(), address); err == nil || !strings.Contains(err.Error(), "local address") {
				t.Errorf("%s: got %v", address, err)
			}
		}
		if _, err := z.direct().DialContext(t.Context(), "tcp", local.Listener.Addr().String()); !errors.Is(err, errTooNear) {
			t.Errorf("a name that resolves to it gets %v", err)
		}
	}
}

func TestZones(t *testing.T) {
	for ip, want := range map[string]zone{
		"192.0.2.1": internet, "10.1.2.3": privateNetwork, "100.64.0.1": privateNetwork, "fd00::1": privateNetwork,
		"127.8.8.8": thisComputer, "::ffff:127.0.0.1": thisComputer, "0.0.0.0": offLimits, "fe80::1": offLimits,
	} {
		if got := zoneOf(netip.MustParseAddr(ip)); got != want {
			t.Errorf("%s: got %d, want %d", ip, got, want)
		}
	}
	for _, address := range []string{"http://example.com/", "javascript://example.com/%0aalert(1)", "/authorize", ""} {
		if _, err := thisComputer.admit(address); err == nil {
			t.Errorf("%q is admitted", address)
		}
	}
}

func TestOnlyTheBearerChallengeIsRead(t *testing.T) {
	got := bearerParameters([]string{`Basic scope="no"`, `bearer Scope = "a, \"b\"",error=x, resource_metadata="/m?a=b", DPoP, error=no`})
	if want := (map[string]string{"scope": `a, "b"`, "error": "x", "resource_metadata": "/m?a=b"}); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
