package fleet

import (
	"fmt"

	"interlock/internal/fault"
)

// minPayload is NATS's own default, which holds a part or a letter with its headers.
const minPayload = 1 << 20

// checkServer refuses an outside server, by what it says of itself, on which the link would not be safe or whole.
func checkServer(version string, maxPayload int64) error {
	var major, minor, patch int
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch) // what is no version is too old
	// Before these, a header for tracing let a client publish where its credential may not.
	if fixed := minor > 12 || minor == 12 && patch >= 6 || minor == 11 && patch >= 15; major < 2 || major == 2 && !fixed {
		return fault.Field("url", "That NATS server is version %.20s, which cannot keep a host to its own subjects. It needs 2.11.15, 2.12.6 or later.", version)
	}
	if maxPayload < minPayload {
		return fault.Field("url", "That NATS server takes messages of at most %d KiB. Its max_payload must be 1MB or more.", maxPayload>>10)
	}
	return nil
}
