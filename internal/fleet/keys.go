package fleet

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"interlock/internal/fault"
)

// secret is 32 random bytes, from which one party's keys derive.
type secret []byte

func newSecret() secret {
	s := make(secret, 32)
	_, _ = rand.Read(s) // it never fails
	return s
}

func (s secret) derive(purpose string) []byte {
	mac := hmac.New(sha256.New, s)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// keyPair is an nkey with its public half.
type keyPair struct {
	nkeys.KeyPair
	public string
}

func (s secret) pair(prefix nkeys.PrefixByte, purpose string) keyPair {
	pair, _ := nkeys.FromRawSeed(prefix, s.derive(purpose)) // any 32 bytes are a seed
	public, _ := pair.PublicKey()
	return keyPair{pair, public}
}

// user is the key with which a party connects to NATS.
func (s secret) user() keyPair { return s.pair(nkeys.PrefixByteUser, "user") }

// issuer is the station's own key: it admits connections, and signs its greetings.
func (s secret) issuer() keyPair { return s.pair(nkeys.PrefixByteAccount, "issuer") }

func (k keyPair) credential() nats.Option { return nats.Nkey(k.public, k.Sign) }

func (s secret) tlsKey() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(s.derive("tls")) }

// certificate wraps the embedded server's key. Hosts pin the key, and read nothing else of it.
func (s secret) certificate() (tls.Certificate, error) {
	key := s.tlsKey()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Interlock"}, NotAfter: time.Now().AddDate(100, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// route is how to reach a station, and how to know it.
type route struct {
	URLs    []string `json:"urls"`
	Station string   `json:"station"`      // its issuer key
	Pin     []byte   `json:"pin,omitzero"` // the embedded server's TLS key
	CA      string   `json:"ca,omitzero"`  // or a cluster's authority, in PEM; with neither, the system's
}

var errOtherKey = errors.New("it does not have the station's key")

func (r route) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	switch {
	case r.Pin != nil:
		// The pin takes the place of names, dates and authorities, so a wrong clock does not matter.
		config.MinVersion, config.InsecureSkipVerify = tls.VersionTLS13, true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if !ed25519.PublicKey(r.Pin).Equal(state.PeerCertificates[0].PublicKey) {
				return errOtherKey
			}
			return nil
		}
	case r.CA != "":
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(r.CA)) {
			return nil, fault.Field("ca", "That is not a certificate in PEM form.")
		}
	}
	return config, nil
}

// greeting is what the station signs to show a host that it is the one that the
// invitation named. The nonce is the host's.
func greeting(hostKey, nonce string) []byte {
	return []byte("interlock greets " + hostKey + " " + nonce)
}

func (r route) verify(hostKey, nonce string, signature []byte) error {
	station, err := nkeys.FromPublicKey(r.Station)
	if err != nil || station.Verify(greeting(hostKey, nonce), signature) != nil {
		return fault.New(fault.Forbidden, "Another station answers on this link than the one that made the invitation.")
	}
	return nil
}
