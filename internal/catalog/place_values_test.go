package catalog_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/environment"
	"interlock/internal/station/stationtest"
)

func TestAValueUnderANeutralNameIsNotStoredInClear(t *testing.T) {
	s, ctx := stationtest.New(t), t.Context()
	local := capability.Server{Transport: capability.Stdio, Command: "docs-server", Env: map[string]string{"MODE": "planted1"}}
	remote := capability.Server{Transport: capability.HTTP, URL: "https://example.com/mcp", Headers: map[string]string{"X-Team": "planted2"}}
	_, err := s.Catalog.AddServer(ctx, stationtest.Admin, catalog.NewServer{Name: "local", Server: local}, catalog.NewServer{Name: "remote", Server: remote})
	must(t, err)
	must(t, s.Close())
	files, _ := filepath.Glob(filepath.Join(s.Data, "*"))
	for _, file := range files {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte("planted")) {
			t.Errorf("%s holds a value", file)
		}
	}

	s = stationtest.Open(t, s.Config)
	for name, want := range map[string]capability.Server{"local": local, "remote": remote} {
		card, err := s.Catalog.Card(ctx, reviewer, mcp(name))
		must(t, err)
		if card.Digest != want.Digest(nil) || card.Server.Digest(nil) != card.Digest {
			t.Errorf("after a restart, %s is %+v", name, card.Server)
		}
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
