package fleet_test

import (
	"testing"

	"interlock/internal/fleet/fleettest"
)

// Unless a stream names a limit, NATS allows it 1,000 consumers, and each host needs one.
func TestMailHasRoomForMoreThanAThousandHosts(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	must(t, f.Fleet.AddMailConsumers(t.Context(), 1001))
}
