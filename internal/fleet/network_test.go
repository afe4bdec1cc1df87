package fleet_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"interlock/internal/fleet"
	"interlock/internal/station/stationtest"
)

// cable carries connections to one address, and can be pulled.
type cable struct {
	address string

	mu     sync.Mutex
	pulled bool
	conns  []net.Conn
}

func newCable(t *testing.T, to string) *cable {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	c := &cable{address: listener.Addr().String()}
	t.Cleanup(func() { _ = listener.Close(); c.pull(true) })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			c.carry(near, to)
		}
	}()
	return c
}

func (c *cable) carry(near net.Conn, to string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var far net.Conn
	if !c.pulled {
		far, _ = net.Dial("tcp", to)
	}
	if far == nil {
		_ = near.Close()
		return
	}
	c.conns = append(c.conns, near, far)
	for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
		go func() { _, _ = io.Copy(ends[0], ends[1]); _ = ends[0].Close() }()
	}
}

func (c *cable) pull(pulled bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pulled = pulled; pulled {
		for _, conn := range c.conns {
			_ = conn.Close()
		}
		c.conns = nil
	}
}

// cluster is nats-server processes, each behind a cable.
type cluster struct {
	nodes   []*process
	cables  []*cable
	options fleet.Options
}

// newCluster starts that many servers, each with accounts in its configuration file.
func newCluster(t *testing.T, size int, accounts string) *cluster {
	t.Helper()
	dir, c := t.TempDir(), &cluster{}
	c.options.CA = writeCertificate(t, dir)
	var routes, urls []string
	for range size {
		routes = append(routes, fmt.Sprint("nats://127.0.0.1:", stationtest.FreePort(t)))
	}
	for i, route := range routes {
		listen := fmt.Sprint("127.0.0.1:", stationtest.FreePort(t))
		config := fmt.Sprintf("server_name: n%d\nlisten: %q\njetstream { store_dir: %q }\ntls { cert_file: %q, key_file: %q, timeout: 10 }\n%s",
			i, listen, filepath.Join(dir, fmt.Sprint(i)), filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"), accounts)
		if size > 1 {
			config += fmt.Sprintf("cluster { name: test, no_advertise: true, listen: %q, routes: [%s] }\n", strings.TrimPrefix(route, "nats://"), strings.Join(routes, ", "))
		}
		file := filepath.Join(dir, fmt.Sprintf("n%d.conf", i))
		must(t, os.WriteFile(file, []byte(config), 0o600))
		c.nodes, c.cables = append(c.nodes, startProcess(t, roleNATS, file)), append(c.cables, newCable(t, listen))
		urls = append(urls, "tls://"+c.cables[i].address)
	}
	c.options.URL = strings.Join(urls, ",")
	return c
}

// writeCertificate makes one for 127.0.0.1 that is its own authority, and returns it.
func writeCertificate(t *testing.T, dir string) string {
	t.Helper()
	public, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	must(t, errors.Join(err, os.WriteFile(filepath.Join(dir, "cert.pem"), certificate, 0o600),
		os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600)))
	return string(certificate)
}
