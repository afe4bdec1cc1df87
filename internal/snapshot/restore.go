package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/fault"
	"interlock/internal/journal"
	"interlock/internal/policy"
	"interlock/internal/settings"
)

// Preview is what restoring a snapshot would change.
type Preview struct {
	Snapshot
	Diff Diff `json:"diff"`
	// Seen stands for exactly these changes. Restore takes it.
	Seen string `json:"seen"`
}

// Preview compares the present settings with those that restoring the snapshot would give.
func (s *Service) Preview(ctx context.Context, actor account.Actor, id int64) (Preview, error) {
	if err := actor.Need(account.Read); err != nil {
		return Preview{}, err
	}
	snapshot, then, err := s.open(ctx, id)
	if err != nil {
		return Preview{}, err
	}
	now := &s.settings.View().Config
	diff := compare(now, restored(now, then))
	return Preview{snapshot, diff, s.fingerprint(diff)}, nil
}

// Restore makes the changes that a preview showed, as a new revision. If they would now be others, it makes none.
func (s *Service) Restore(ctx context.Context, actor account.Actor, id int64, seen string) error {
	if err := actor.Need(account.Administer); err != nil {
		return err
	}
	snapshot, then, err := s.open(ctx, id)
	if err != nil {
		return err
	}
	_, err = s.settings.Commit(ctx, actor, settings.Change{Area: journal.AreaSnapshots, Name: snapshot.Name, Edit: func(now *settings.Config) (string, error) {
		next := restored(now, then)
		diff := compare(now, next)
		if s.fingerprint(diff) != seen {
			return "", fault.New(fault.Conflict, "The settings have changed since this difference was shown. Nothing was restored: look at it again.")
		}
		if diff.Len() > 0 {
			*now = *next
		}
		return fmt.Sprintf("Restored snapshot %d", id), nil
	}})
	return err
}

func (s *Service) open(ctx context.Context, id int64) (Snapshot, *settings.Config, error) {
	if s.settings.View().Adopted {
		return Snapshot{}, nil, errOnHost
	}
	snapshot, err := s.find(ctx, id)
	if err != nil {
		return snapshot, nil, err
	}
	then, err := s.settings.At(ctx, snapshot.Revision)
	if err != nil {
		return snapshot, nil, err
	}
	return snapshot, &then.Config, nil
}

func (s *Service) fingerprint(diff Diff) string { return s.vault.Fingerprint(diff.encode()) }

// restored returns the settings after a restore. What is not named here stays as it is now.
func restored(now, then *settings.Config) *settings.Config {
	next := *now
	next.Access, next.Policy, next.Budgets, next.Broker = then.Access, then.Policy, then.Budgets, then.Broker
	next.Projects = restoredProjects(now, then)
	next.Dismissed = slices.DeleteFunc(slices.Clone(now.Dismissed), func(folder settings.HostFolder) bool {
		return slices.ContainsFunc(next.Projects, func(p settings.Project) bool { return p.Folders[folder.Host] == folder.Path })
	})
	return &next
}

// restoredProjects keeps a project that was added since, less its policy, because Tasks and
// totals belong to it. Only one whose name or folder an earlier project had makes way.
func restoredProjects(now, then *settings.Config) []settings.Project {
	projects := slices.Clone(then.Projects)
	for _, present := range now.Projects {
		i := slices.IndexFunc(projects, func(p settings.Project) bool { return p.ID == present.ID })
		if i < 0 {
			if !slices.ContainsFunc(then.Projects, func(p settings.Project) bool { return collide(p, present) }) {
				present.Policy = policy.Policy{}
				projects = append(projects, present)
			}
			continue
		}
		// Providers' files can hold any name that it has had.
		for _, name := range append(slices.Clip(present.Former), present.Name) {
			if _, err := then.Project(name); err != nil {
				projects[i].Former = append(slices.Clip(projects[i].Former), name)
			}
		}
	}
	return projects
}

func collide(earlier, later settings.Project) bool {
	for host, folder := range later.Folders {
		if earlier.Folders[host] == folder {
			return true
		}
	}
	return strings.EqualFold(earlier.Name, later.Name)
}
