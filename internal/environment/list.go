package environment

import (
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/capability"
)

// Entry is a variable or a secret as it may be shown.
type Entry struct {
	Ref
	ProjectName string      `json:"project_name,omitzero"`
	Kind        Kind        `json:"kind"`
	Value       string      `json:"value,omitzero"` // a variable's, for an admin
	Recipients  []Recipient `json:"recipients"`
	Broker      []string    `json:"broker,omitempty"` // the operations and model routes that name it
	By          string      `json:"by"`
	Time        time.Time   `json:"time"`
	Unreadable  bool        `json:"unreadable,omitzero"`   // its key is lost or locked
	FromStation bool        `json:"from_station,omitzero"` // only the station that this host has joined can change it
}

// Recipient is a grant, with what has become of its server.
type Recipient struct {
	Grant
	Label   string            `json:"label"`
	Gone    bool              `json:"gone,omitzero"`
	Changed capability.Digest `json:"changed,omitzero"` // the server's present digest, if the grant does not cover it
}

// List returns the entries: the station's first, and each project's together.
func (s *Service) List(actor account.Actor) ([]Entry, error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	servers := map[Server]Server{}
	for _, server := range s.config.Servers() {
		servers[Server{Name: server.Name, Host: server.Host}] = server
	}
	var entries []Entry
	for _, e := range s.state.Load().sorted() {
		shown := Entry{Ref: e.Ref, Kind: e.Kind, By: e.By, Time: e.Time, Unreadable: !e.readable, FromStation: e.Kept}
		if e.Project != "" {
			shown.ProjectName = s.projectName(e.Project)
		}
		if e.Kind != Variable {
			shown.Broker = s.config.Settings.View().Broker.Using(e.Name)
		}
		if actor.Can(account.Administer) && e.Kind == Variable {
			shown.Value = strings.ReplaceAll(s.config.Vault.RedactWithheld(e.value), capability.Withheld, capability.Mask)
		}
		for _, g := range e.Grants {
			recipient := Recipient{Grant: g, Label: s.describe(g)}
			if now, ok := servers[Server{Name: g.Name, Host: g.Host}]; !g.Tasks && now != g.Server {
				recipient.Gone, recipient.Changed = !ok, now.Digest
			}
			shown.Recipients = append(shown.Recipients, recipient)
		}
		entries = append(entries, shown)
	}
	return entries, nil
}

// Servers returns the servers that a value can be given to.
func (s *Service) Servers(actor account.Actor) ([]Server, error) {
	if err := actor.Need(account.Read); err != nil {
		return nil, err
	}
	return s.config.Servers(), nil
}
