// Package embedded runs the link's NATS server inside the station.
package embedded

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"interlock/internal/fleet"
)

const (
	maxStore         = 1 << 30
	maxConnections   = 10_000
	maxSubscriptions = 1000 // of one connection
	startWait        = time.Minute
)

// Start implements [fleet.Runtime]'s StartServer.
func Start(config fleet.ServerConfig) (fleet.Server, error) {
	options, err := optionsOf(config)
	if err != nil {
		return nil, err
	}
	// Its messages belong to sessions that are over. So nothing need be synced, and a power cut leaves no torn file.
	if err := os.RemoveAll(config.Folder); err != nil {
		return nil, err
	}
	started, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	log := logger{fatal: make(chan error, 1)}
	started.SetLogger(log, false, false)
	started.Start() // it returns once it listens, or has said why not
	select {
	case err = <-log.fatal:
	default:
		if !started.ReadyForConnections(startWait) {
			err = errors.New("it did not become ready")
		}
	}
	if err != nil {
		running{started}.Stop()
		return nil, err
	}
	return running{started}, nil
}

func optionsOf(config fleet.ServerConfig) (*server.Options, error) {
	options := &server.Options{}
	if err := options.ProcessConfigString(config.Accounts); err != nil {
		return nil, err
	}
	host, port, err := net.SplitHostPort(config.Listen)
	if err == nil {
		options.Port, err = strconv.Atoi(port)
	}
	if options.Host = host; options.Port == 0 {
		options.Port = server.RANDOM_PORT
	}
	options.ServerName, options.NoSigs = "interlock", true
	options.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS13, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		<-config.Ready
		return &config.Certificate, nil
	}}
	options.TLSTimeout = options.AuthTimeout
	options.MaxConn, options.MaxPending, options.MaxSubs = maxConnections, fleet.MaxPending, maxSubscriptions
	options.JetStream, options.StoreDir, options.JetStreamMaxStore = true, config.Folder, maxStore
	return options, err
}

type running struct{ *server.Server }

func (r running) Port() int { return r.Addr().(*net.TCPAddr).Port }

func (r running) Disconnect(name string) {
	found, err := r.Connz(&server.ConnzOptions{Username: true, User: name, Limit: maxConnections})
	if err != nil {
		slog.Error("cannot list the link's connections", "error", err)
		return
	}
	for _, conn := range found.Conns {
		_ = r.DisconnectClientByID(conn.Cid) // it fails if that one has gone already
	}
}

func (r running) Stop() {
	r.Shutdown()
	r.WaitForShutdown()
}

// logger keeps the server from ending the process, and what any stranger can cause out of the log.
type logger struct{ fatal chan error }

func (l logger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}

func (logger) Errorf(format string, args ...any)  { slog.Debug("nats: " + fmt.Sprintf(format, args...)) }
func (l logger) Warnf(format string, args ...any) { l.Errorf(format, args...) }
func (logger) Noticef(string, ...any)             {}
func (logger) Debugf(string, ...any)              {}
func (logger) Tracef(string, ...any)              {}
