package web

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"interlock/internal/account"
	"interlock/internal/station"
	"interlock/internal/station/stationtest"
)

const password = "a password for tests"

var must = stationtest.Must

// visitor holds what one browser, or one script, sends with its requests.
type visitor struct{ cookie, proof, authorization string }

func newRequest(method, target, body string, headers ...string) *http.Request {
	request := httptest.NewRequest(method, "http://127.0.0.1:7480"+target, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

func (v visitor) send(server http.Handler, request *http.Request) *httptest.ResponseRecorder {
	v.identify(request)
	response := httptest.NewRecorder()
	server.ServeHTTP(response, request)
	return response
}

func (v visitor) identify(request *http.Request) {
	request.Header.Set("Cookie", v.cookie)
	request.Header.Set("Interlock-Proof", v.proof)
	request.Header.Set("Authorization", v.authorization)
}

func loginForm(name, next string) string {
	return url.Values{"name": {name}, "password": {password}, "next": {next}}.Encode()
}

// signedIn adds a user who is called as their role is, and returns them with a session and a token.
func signedIn(t testing.TB, s *station.Station, role account.Role) visitor {
	t.Helper()
	must(t, s.Accounts.AddUser(t.Context(), account.System, account.NewUser{Name: string(role), Role: role, Password: password}))
	server := Handler(s)
	response := visitor{}.send(server, newRequest(post, "/login", loginForm(string(role), "")))
	cookie, _, _ := strings.Cut(response.Header().Get("Set-Cookie"), ";")

	request := newRequest(post, "/api/tokens/add", `"test"`)
	request.SetBasicAuth(string(role), password)
	token, err := io.ReadAll(visitor{authorization: request.Header.Get("Authorization")}.send(server, request).Body)
	must(t, err)
	return visitor{cookie, response.Header().Get("Interlock-Proof"), "Bearer " + strings.Trim(string(token), `"`)}
}
