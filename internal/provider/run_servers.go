package provider

import "interlock/internal/capability"

// ServerStatus is a provider's word on one of its MCP servers.
type ServerStatus string

// The statuses that settle something. Claude Code has others, such as "pending".
const (
	ServerConnected   ServerStatus = "connected"
	ServerFailed      ServerStatus = "failed"
	ServerNeedsSignIn ServerStatus = "needs-auth"
)

// Words follow the provider's name in a sentence. They are empty for a status that settles nothing.
func (s ServerStatus) Words() string {
	switch s {
	case ServerConnected:
		return "connected to it"
	case ServerFailed:
		return "could not start or reach it"
	case ServerNeedsSignIn:
		return "lacked a sign-in for it"
	}
	return ""
}

// ServerReport is how one server stood as a turn began.
type ServerReport struct {
	Name   string       `json:"name"`
	Status ServerStatus `json:"status"`
}

// ReportsServers reports whether a headless run of the provider says how its servers stand.
func ReportsServers(p capability.Provider) bool { return p == capability.Claude }
