package fleet_test

import (
	"strings"
	"testing"

	"interlock/internal/capability"
	"interlock/internal/environment"
	"interlock/internal/fleet"
	"interlock/internal/fleet/fleettest"
	"interlock/internal/settings"
)

func TestARevokedHostGivesUpItsSecretsAndInheritsNone(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t)
	online, away, kept := f.Join(t, "online"), f.Join(t, "away"), f.Join(t, "kept")
	holds := func(host *fleettest.Host, want string) {
		t.Helper()
		eventually(t, "the host has "+want, func() bool {
			got, err := host.Environment.ForExecution("", capability.Claude)
			return err == nil && strings.Join(got, " ") == want
		})
	}
	grant := func(name string, hosts ...string) {
		setting := environment.Setting{Ref: environment.Ref{Name: name}, Value: "a-long-value"}
		for _, host := range hosts {
			setting.Grants = append(setting.Grants, environment.Grant{Tasks: true, Server: environment.Server{Host: host}})
		}
		must(t, f.Environment.Set(t.Context(), admin, setting))
	}
	grant("KEY", "online", "away", "kept")
	for _, host := range []*fleettest.Host{online, away, kept} {
		holds(host, "KEY=a-long-value")
	}
	project, err := f.Settings.AddProjectAt(t.Context(), admin, "shop", settings.HostFolder{Host: online.ID, Path: t.TempDir()})
	must(t, err)
	must(t, f.Settings.SetProjectFolder(t.Context(), admin, project.ID, settings.HostFolder{Host: kept.ID, Path: t.TempDir()}, "kept"))
	away.Stop()
	for _, name := range []string{"online", "away"} {
		if said, err := f.RevokeHost(t.Context(), admin, name); err != nil || !strings.HasSuffix(said, "it was given: KEY.") {
			t.Errorf("revoking said %q: %v", said, err)
		}
	}
	if left := f.Environment.GrantedTo(online.ID); len(left.Items) > 0 {
		t.Errorf("it is still granted %d values", len(left.Items))
	}
	holds(online, "")
	away.Computer.Start()
	holds(away, "")
	holds(kept, "KEY=a-long-value")

	// The same id joins again.
	online.Fleet.Close()
	_, err = online.Leave(t.Context())
	must(t, err)
	must(t, online.Fleet.Join(t.Context(), fleet.Joining{Invitation: f.Invite(t), Name: "again", Choices: fleet.Choices{Accepts: fleet.Accepts{Tasks: true}}}))
	online.Computer.Stop()
	online.Start()
	if project, err = online.Settings.View().Project("shop"); err != nil || len(project.Folders) != 1 || project.Folders[kept.ID] == "" {
		t.Errorf("the project is %+v: %v", project, err)
	}
	grant("OTHER", "again")
	holds(online, "OTHER=a-long-value")
}
