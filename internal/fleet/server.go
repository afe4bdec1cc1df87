package fleet

import (
	"crypto/tls"
	"fmt"
	"net"
)

// Folder holds the embedded server's files, inside the data folder. It is emptied at each start.
const Folder = "link"

// MaxPending is how many bytes may wait for one connection. The station's must hold
// a part of a large report from every host, when they all return at once.
const MaxPending = 256 << 20

// natsAccount is the NATS account of the station and its hosts.
const natsAccount = "INTERLOCK"

// Server is a running embedded NATS server. It is handed in, so that only the
// programs that run one have to contain it.
type Server interface {
	Port() int
	InProcessConn() (net.Conn, error)
	// Disconnect closes the connections that were admitted under that name.
	Disconnect(name string)
	Stop()
}

// ServerConfig says what embedded server to start.
type ServerConfig struct {
	Listen      string // host and port; port 0 is any free one
	Certificate tls.Certificate
	// Ready is closed once the station admits connections. One that came sooner would wait for its time-out.
	Ready    <-chan struct{}
	Folder   string
	Accounts string // in the form of nats-server's configuration file
}

// accounts makes a server ask the station about every connection but the station's
// own. An embedded server and an outside cluster get the same text.
func (s secret) accounts() string {
	return fmt.Sprintf(`accounts {
  %[1]s {
    jetstream: enabled
    users: [{nkey: %[2]s}]
  }
}
authorization {
  timeout: 10
  auth_callout {
    issuer: %[3]s
    account: %[1]s
    auth_users: [%[2]s]
    allowed_accounts: [%[1]s]
  }
}
`, natsAccount, s.user().public, s.issuer().public)
}
