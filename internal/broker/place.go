package broker

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"interlock/internal/fault"
)

// DefaultPlace is where a secret goes unless its operation says otherwise.
const DefaultPlace = "Authorization: Bearer " + secretMark

const secretMark = "{secret}"

// place is where an operation's secret goes: a header or a query parameter.
type place struct {
	header, query string
	text          string // holds secretMark
	basic         bool   // text is "user:password", to be encoded
}

// parsePlace reads "Name: text {secret}", "?name", "basic USER" or "basic {secret}".
func parsePlace(text string) (place, error) {
	if name, ok := strings.CutPrefix(text, "?"); ok {
		if name = strings.TrimSuffix(name, "="+secretMark); isToken(name) {
			return place{query: name}, nil
		}
	} else if word, user, _ := strings.Cut(text, " "); strings.EqualFold(word, "basic") && user != "" && !strings.ContainsFunc(user, isControl) {
		if user = strings.TrimSpace(user); user == secretMark {
			user += ":"
		} else if !strings.Contains(user, secretMark) {
			user += ":" + secretMark
		}
		return place{header: "Authorization", text: user, basic: true}, nil
	} else if name, value, ok := parseHeader(text); ok && strings.Count(value, secretMark) == 1 {
		return place{header: name, text: value}, nil
	}
	return place{}, fault.Field("place", `Say where the secret goes: a header such as "X-Api-Key: {secret}", a query parameter such as "?api_key", or "basic USER".`)
}

// put adds the secret to the request, and returns the scrubber of its replies.
func (p place) put(request *http.Request, secret string) scrubber {
	if p.query != "" {
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+escape(p.query)+"="+escape(secret), "&")
		return newScrubber(secret)
	}
	value := strings.ReplaceAll(p.text, secretMark, secret)
	if !p.basic {
		request.Header.Set(p.header, value)
		return newScrubber(secret)
	}
	value = base64.StdEncoding.EncodeToString([]byte(value))
	request.Header.Set(p.header, "Basic "+value)
	return newScrubber(secret, value)
}

// parseHeader reads "Name: value". It refuses the headers that frame or route a request.
func parseHeader(line string) (name, value string, ok bool) {
	name, value, _ = strings.Cut(line, ":")
	name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
	framing := []string{"Host", "Connection", "Content-Length", "Transfer-Encoding", "Upgrade", "Trailer", "Te", "Accept-Encoding", "Range"}
	return name, value, isToken(name) && value != "" && !strings.ContainsFunc(value, isControl) && !slices.Contains(framing, name)
}

func isToken(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !isUnreserved(r) })
}
