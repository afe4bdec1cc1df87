package catalog_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/environment"
	"interlock/internal/station/stationtest"
	"interlock/store"
	"interlock/store/db"
)

func wantNothingPlanted(t *testing.T, folder string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(folder, "*"))
	for _, file := range files {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte("planted")) {
			t.Errorf("%s holds a value", file)
		}
	}
}

func TestAValueUnderANeutralNameIsNotStoredInClear(t *testing.T) {
	s, ctx := stationtest.New(t), t.Context()
	local := capability.Server{Transport: capability.Stdio, Command: "docs-server", Env: map[string]string{"MODE": "planted1"}}
	remote := capability.Server{Transport: capability.HTTP, URL: "https://example.com/mcp", Headers: map[string]string{"X-Team": "planted2"}}
	_, err := s.Catalog.AddServer(ctx, stationtest.Admin, catalog.NewServer{Name: "local", Server: local}, catalog.NewServer{Name: "remote", Server: remote})
	must(t, err)
	must(t, s.Close())
	wantNothingPlanted(t, s.Data)

	s = stationtest.Open(t, s.Config)
	for name, want := range map[string]capability.Server{"local": local, "remote": remote} {
		card, err := s.Catalog.Card(ctx, reviewer, mcp(name))
		must(t, err)
		if card.Digest != want.Digest(nil) || card.Server.Digest(nil) != card.Digest {
			t.Errorf("after a restart, %s is %+v", name, card.Server)
		}
	}
}

func TestAnotherHostsValuesAreNotStoredInClear(t *testing.T) {
	e := newEstate(t)
	laptop := e.fleet.Join(t, "laptop")
	e.on(laptop).write(".claude.json", `{"mcpServers": {"docs": {"command": "sh", "env": {"MODE": "planted"}}}}`)
	ref := e.published(laptop, mcp("docs"))
	laptop.Stop()
	e.fleet.Stop()
	wantNothingPlanted(t, e.Data)

	e.fleet.Start()
	card, err := e.fleet.Catalog.Card(t.Context(), reviewer, ref)
	if must(t, err); card.Server.Env["MODE"] != "planted" {
		t.Errorf("read back, it is %+v", card.Server)
	}
}

func TestValuesThatWereStoredInClearAreEncryptedByAScan(t *testing.T) {
	s, ctx := stationtest.New(t), t.Context()
	server := capability.Server{Transport: capability.Stdio, Command: "docs-server", Env: map[string]string{"MODE": "planted"}}
	_, err := s.Catalog.AddServer(ctx, stationtest.Admin, catalog.NewServer{Name: "docs", Server: server})
	must(t, err)
	must(t, s.Store.Write(ctx, func(tx *store.Tx) error {
		const theirs = `{"host":"h","places":[{"kind":"mcp","name":"theirs","server":{"command":"sh","env":{"MODE":"planted"}}}]}`
		rows, err := tx.Places(ctx)
		must(t, err)
		var body map[string]jsontext.Value
		must(t, json.Unmarshal(rows[0].Body, &body))
		delete(body, "values")
		body["server"], _ = json.Marshal(server)
		row := db.PutPlaceParams{ID: strings.Trim(string(body["id"]), `"`), Sealed: rows[0].Sealed}
		row.Body, _ = json.Marshal(body)
		return errors.Join(tx.PutPlace(ctx, row), tx.PutPublished(ctx, db.PutPublishedParams{Host: "h", Body: []byte(theirs)}))
	}))
	must(t, s.Close())

	s = stationtest.Open(t, s.Config)
	_, err = s.Catalog.Scan(ctx)
	must(t, errors.Join(err, s.Close()))
	wantNothingPlanted(t, s.Data)
	card, err := stationtest.Open(t, s.Config).Catalog.Card(ctx, reviewer, mcp("docs"))
	if must(t, err); card.Server.Env["MODE"] != "planted" {
		t.Errorf("read back, it is %+v", card.Server)
	}
}

func TestASecretOfEnvironmentIsMaskedUnderAnyName(t *testing.T) {
	s, ctx := stationtest.New(t), t.Context()
	server := capability.Server{Transport: capability.Stdio, Command: "docs-server", Args: []string{"-k", "plum-orchard"}, Env: map[string]string{"MODE": "plum-orchard", "LEVEL": "debug"}}
	_, err := s.Catalog.AddServer(ctx, stationtest.Admin, catalog.NewServer{Name: "docs", Server: server})
	must(t, err)
	must(t, s.Environment.Set(ctx, stationtest.Admin, environment.Setting{Ref: environment.Ref{Name: "KEY"}, Kind: environment.Secret, Value: "plum-orchard"}))
	card, err := s.Catalog.Card(ctx, reviewer, mcp("docs"))
	must(t, err)
	if card.Target != "docs-server -k [secret]" || card.Server.Env["MODE"] != capability.Mask || card.Server.Env["LEVEL"] != "debug" || card.Digest != server.Digest(nil) {
		t.Errorf("the card shows %s with %v", card.Target, card.Server.Env)
	}
}
