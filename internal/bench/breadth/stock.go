package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"interlock/internal/account"
	"interlock/internal/bench/rig"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/journal"
	"interlock/internal/settings"
	"interlock/internal/station"
)

const (
	user, password = "admin", "a password for the benchmark"
	historyDays    = 90
)

// size says how much a station holds. The steps need one project, one server and one skill.
type size struct{ projects, servers, skills, approved, rules, calls int }

// stock fills a new station. Its admin comes last, and marks it as finished.
func (z size) stock(ctx context.Context, s *station.Station) error {
	if len(s.Settings.View().Projects) > 0 {
		return fmt.Errorf("the station in %s was left half built: remove it", filepath.Dir(s.Data))
	}
	// A kept station must not shrink between two runs.
	if err := s.Settings.SetRetention(ctx, account.System, settings.Retention{DetailDays: 3650, DailyDays: 3650, GiB: 100}); err != nil {
		return err
	}
	history := rig.History{Calls: z.calls, Days: historyDays}
	for i := range z.projects {
		folder := filepath.Join(s.Machine.Home, "project"+strconv.Itoa(i))
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		project, err := s.Settings.AddProject(ctx, account.System, filepath.Base(folder), folder)
		if err != nil {
			return err
		}
		history.Projects = append(history.Projects, project.ID)
	}
	if err := errors.Join(install(s.Machine.Home, z.servers, z.skills), s.Catalog.Refresh(ctx, account.System)); err != nil {
		return err
	}
	all, err := s.Catalog.Identities(ctx, account.System, catalog.Filter{})
	if err != nil || len(all) != z.servers+z.skills {
		return errors.Join(err, fmt.Errorf("the scan found %d capabilities", len(all)))
	}
	for _, each := range all {
		history.Identities = append(history.Identities, journal.Identity(each.Ref))
	}
	if z.calls > 0 {
		began := time.Now()
		err := history.Record(ctx, s.Journal, func(calls int) {
			fmt.Fprintf(os.Stderr, "\r%d calls in %s ", calls, time.Since(began).Round(time.Second))
		})
		if fmt.Fprintln(os.Stderr); err != nil {
			return err
		}
	}
	return z.govern(ctx, s)
}

func (z size) govern(ctx context.Context, s *station.Station) error {
	approvals := make([]catalog.Approval, z.approved)
	for i := range approvals {
		approvals[i].Ref = catalog.Ref{Kind: capability.Skill, Name: "skill" + strconv.Itoa(i)}
	}
	if _, err := s.Catalog.Approve(ctx, account.System, approvals...); err != nil {
		return err
	}
	if err := rig.AddRules(ctx, s, z.rules); err != nil {
		return err
	}
	return s.Accounts.AddUser(ctx, account.System, account.NewUser{Name: user, Role: account.Admin, Password: password})
}

// install gives Claude Code servers and skills.
func install(home string, servers, skills int) error {
	for i := range skills {
		if err := installSkill(home, "skill"+strconv.Itoa(i)); err != nil {
			return err
		}
	}
	entries := make([]string, servers)
	for i := range entries {
		entries[i] = fmt.Sprintf(`"server%d": {"command": "server%[1]d", "args": ["--stdio"]}`, i)
	}
	return os.WriteFile(filepath.Join(home, ".claude.json"), []byte(`{"mcpServers": {`+strings.Join(entries, ",")+`}}`), 0o600)
}

func installSkill(home, name string) error {
	dir := filepath.Join(home, ".claude", "skills", name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	text := fmt.Sprintf("---\nname: %s\ndescription: Writes the report of %[1]s from the project's files. Use it when somebody asks for that report.\n---\n", name)
	return os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o600)
}
