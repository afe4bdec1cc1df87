// Package loopback says which hosts are this computer, for both of Interlock's listeners.
package loopback

import (
	"strconv"
	"strings"
)

// IsHost reports whether a Host header, or an address, is exactly 127.0.0.1,
// localhost or [::1], with any port or none.
func IsHost(hostPort string) bool {
	host := hostPort
	if colon := strings.LastIndexByte(hostPort, ':'); colon > strings.LastIndexByte(hostPort, ']') {
		if _, err := strconv.ParseUint(hostPort[colon+1:], 10, 16); err != nil {
			return false
		}
		host = hostPort[:colon]
	}
	// The length keeps out the letters outside ASCII that fold to these.
	return host == "127.0.0.1" || host == "[::1]" || len(host) == len("localhost") && strings.EqualFold(host, "localhost")
}
