package provider

import (
	"slices"
	"testing"

	"interlock/internal/capability"
)

func TestLoopbackIsSparedTheProxy(t *testing.T) {
	for want, env := range map[string][]string{
		"":                        {"NO_PROXY=a", "HTTP_PROXY="},
		"127.0.0.1,localhost":     {"all_proxy=p"},
		"127.0.0.1,localhost,a,b": {"HTTPS_PROXY=p", "NO_PROXY=a, localhost", "no_proxy=b,a"},
		"*":                       {"HTTP_PROXY=p", "no_proxy=*"},
	} {
		if got := spareLoopback(capability.Gemini, env); want == "" && got != nil || want != "" && !slices.Equal(got, []string{"NO_PROXY=" + want, "no_proxy=" + want}) {
			t.Errorf("%v gets %v; want %q", env, got, want)
		}
	}
}
