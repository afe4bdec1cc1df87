package loopback

import "testing"

func TestIsHost(t *testing.T) {
	for want, hosts := range map[bool][]string{
		true: {"127.0.0.1", "127.0.0.1:7480", "localhost", "LocalHost:0", "[::1]", "[::1]:65535"},
		false: {
			"", ":7480", "::1", "0.0.0.0:7480", "127.0.0.2", "127.1", "localhost.", "a.localhost", "localhost.example:80",
			"127.0.0.1.example", "localhost:", "localhost:65536", "localhost:80@example.test", "localhoſt", "[::1]x",
		},
	} {
		for _, host := range hosts {
			if IsHost(host) != want {
				t.Errorf("IsHost(%q) is %v", host, !want)
			}
		}
	}
}
