package views

import (
	"testing"

	"interlock/internal/catalog"
)

func TestAWantIsUnknownOnAnOfflineHost(t *testing.T) {
	wanted := catalog.Wanted{Rows: []catalog.Row{{Places: []catalog.Place{{Host: "a"}, {Host: "b", Off: "It is switched off."}, {Host: "c"}}}}}
	page := ProjectPage{Names: Names{HostID: "a"}, Online: func(host string) bool { return host != "c" }}
	for host, want := range map[string]string{"a": "On a", "b": "Not on b", "c": "Unknown on c, which is offline", "d": "Not on d"} {
		if _, got := page.presence(wanted, Option{Value: host, Label: host}); got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}
