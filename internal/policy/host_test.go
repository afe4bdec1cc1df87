package policy

import (
	"net/url"
	"strconv"
	"testing"
)

// Where both can read an address, a rule sees the host and the port that an HTTP client would call.
func FuzzHost(f *testing.F) {
	for _, seed := range []string{"example.test:8443/a?b#c", "me:x@Example.Test./@other", "[2001:db8::1]:80", `a.test\@b.test`, "a.test#@b.test"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		seen := parseHost("https://" + rest)
		called, err := url.Parse("https://" + rest)
		if err != nil || seen.name == "" {
			return
		}
		port, err := strconv.ParseUint(called.Port(), 10, 16)
		if seen.name != parseHost(called.Hostname()).name || err == nil && seen.port != int(port) {
			t.Errorf("a rule sees %+v, and a client calls %s", seen, called.Host)
		}
	})
}
