package fleet

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"interlock/internal/fault"
)

// minPayload is NATS's own default, which holds a part or a report with its headers.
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

// checkStrict refuses a server that would take its own answer to a report for a request of its API. A host names the
// subject of that answer, and only the newest servers keep it from naming one of JetStream's.
func (h *hub) checkStrict(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	reply, err := h.conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.NAMES", []byte(`{"stream":"any","seq":1}`))
	if err != nil {
		return queueFault(err)
	}
	said, err := decode[struct {
		Error *jetstream.APIError `json:"error"`
	}](reply.Data)
	if err == nil && said.Error == nil {
		return fault.Field("url", "That NATS server cannot keep a host away from JetStream's API. Put `strict: true` in the jetstream block of each server's configuration.")
	}
	return err
}
