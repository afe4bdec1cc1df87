package fleet

import (
	"cmp"
	"crypto/ed25519"
	"encoding/pem"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"interlock/internal/fault"
)

// DefaultListen is where the embedded server listens unless told otherwise: on every interface.
const DefaultListen = ":7482"

// maxAuthority bounds the certificates that every invitation has to carry.
const maxAuthority = 16 << 10

// Options says where the link is: on the embedded server at Listen, or on the outside cluster at URL.
type Options struct {
	Listen    string `json:"listen,omitzero"`
	Advertise string `json:"advertise,omitzero"` // how hosts reach the embedded server, if not at Listen
	URL       string `json:"url,omitzero"`       // one or more, between commas
	CA        string `json:"ca,omitzero"`        // the cluster's authority in PEM, if the system does not know it
}

// Address says where the link is.
func (o Options) Address() string { return cmp.Or(o.URL, o.Listen) }

func (o Options) checked() (_ Options, err error) {
	o.Listen, o.Advertise, o.URL = strings.TrimSpace(o.Listen), strings.TrimSpace(o.Advertise), strings.TrimSpace(o.URL)
	if o.URL == "" {
		return o.checkedEmbedded()
	}
	if o.Listen != "" || o.Advertise != "" {
		return o, fault.Field("url", "Give either an address to listen on or a cluster's URL, not both.")
	}
	var urls []string
	for _, each := range split(o.URL) {
		if !strings.Contains(each, "://") {
			each = "tls://" + each
		}
		parsed, err := url.Parse(each)
		if err != nil || parsed.Hostname() == "" || parsed.User != nil || parsed.Scheme != "tls" && parsed.Scheme != "nats" {
			return o, fault.Field("url", "Give the cluster as tls://HOST:PORT, with commas between several and no password: the station has a key of its own.")
		}
		urls = append(urls, "tls://"+parsed.Host)
	}
	if o.URL = strings.Join(urls, ","); o.URL == "" {
		return o, fault.Field("url", "Give the cluster as tls://HOST:PORT.")
	}
	o.CA, err = certificatesIn(o.CA)
	return o, err
}

func (o Options) checkedEmbedded() (Options, error) {
	if strings.TrimSpace(o.CA) != "" {
		return o, fault.Field("ca", "A certificate authority goes with a cluster's URL. The embedded server's key is pinned by the invitation.")
	}
	if o.Listen = cmp.Or(o.Listen, DefaultListen); !isAddress(o.Listen) {
		return o, fault.Field("listen", "Give an address and a port, such as 0.0.0.0:7482, not %q.", o.Listen)
	}
	for _, each := range split(o.Advertise) {
		if address := withPort(each, "1"); strings.ContainsAny(each, "/@") || !isAddress(address) || address[0] == ':' {
			return o, fault.Field("advertise", "Give the name or address by which hosts reach this computer, with a port if it differs, not %q.", each)
		}
	}
	return o, nil
}

func split(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func isAddress(address string) bool {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return err == nil
}

func withPort(address, port string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), port)
}

// certificatesIn keeps only the certificates, so that a private key in the same file gets into no invitation.
func certificatesIn(text string) (string, error) {
	var kept []byte
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			kept = append(kept, pem.EncodeToMemory(block)...)
		}
	}
	switch {
	case kept == nil && strings.TrimSpace(text) != "":
		return "", fault.Field("ca", "That holds no certificate in PEM form, which begins with -----BEGIN CERTIFICATE-----.")
	case len(kept) > maxAuthority:
		return "", fault.Field("ca", "Give only the authority that signed the cluster's certificates: the limit is %d KiB.", maxAuthority>>10)
	}
	return string(kept), nil
}

// route is how hosts reach this hub.
func (h *hub) route() route {
	r := route{Station: h.issuer.public}
	if h.options.URL != "" {
		r.URLs, r.CA = split(h.options.URL), h.options.CA
		return r
	}
	r.Pin = h.secret.tlsKey().Public().(ed25519.PublicKey)
	host, port, _ := net.SplitHostPort(h.options.Listen)
	addresses := split(h.options.Advertise)
	if len(addresses) == 0 {
		if addresses = []string{host}; host == "" || net.ParseIP(host).IsUnspecified() {
			addresses = ownAddresses()
		}
	}
	for _, address := range addresses {
		r.URLs = append(r.URLs, "tls://"+withPort(address, port))
	}
	return r
}

// ownAddresses lists the ways in which another computer may reach this one. A host
// tries each, and the pin tells it which is the station.
func ownAddresses() (addresses []string) {
	const most = 4
	found, _ := net.InterfaceAddrs() // with none, the name and loopback are left
	for _, each := range found {
		if network, ok := each.(*net.IPNet); ok && network.IP.IsGlobalUnicast() && network.IP.To4() != nil && len(addresses) < most {
			addresses = append(addresses, network.IP.String())
		}
	}
	if name, err := os.Hostname(); err == nil {
		addresses = append(addresses, name)
	}
	return append(addresses, "127.0.0.1")
}
