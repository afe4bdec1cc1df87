package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
)

// maxDiagnosed is how many hosts a diagnosis asks when none is picked.
const maxDiagnosed = 8

// DiagnoseOn is Diagnose on the host with that id or name. With none, it is on the first that have the identity. Each
// host examines its own disk. An agent gets the host that it runs on.
func (c *Catalog) DiagnoseOn(ctx context.Context, actor account.Actor, ref Ref, host string) ([]Diagnosis, error) {
	if err := actor.NeedOrAgent(account.Read); err != nil {
		return nil, err
	}
	if _, err := c.Scan(ctx, ref); err != nil {
		return nil, err
	}
	if actor.IsAgent() {
		return c.diagnoseOwn(ctx, actor, ref)
	}
	x, err := c.everywhere(ctx, host)
	if err != nil {
		return nil, err
	}
	var hosts []string
	if e, err := x.find(ref); err == nil {
		ref = e.Ref
		for _, p := range e.places {
			hosts = append(hosts, p.Host)
		}
	} else if !fault.Is(err, fault.NotFound) {
		return nil, err
	}
	if hosts = slices.Compact(hosts); x.picked != "" || len(hosts) == 0 {
		hosts = []string{cmp.Or(x.picked, x.host)}
	}
	hosts = hosts[:min(len(hosts), maxDiagnosed)]
	found, errs := make([][]Diagnosis, len(hosts)), make([]error, len(hosts))
	var asking sync.WaitGroup
	for i, host := range hosts {
		asking.Go(func() {
			if host == x.host {
				found[i], errs[i] = c.diagnoseOwn(ctx, actor, ref)
			} else {
				found[i] = c.diagnoseOther(ctx, host, ref)
			}
		})
	}
	asking.Wait()
	return slices.Concat(found...), errors.Join(errs...)
}

func (c *Catalog) diagnoseForStation(ctx context.Context, ref Ref) ([]Diagnosis, error) {
	if _, err := c.Scan(ctx, ref); err != nil {
		return nil, err
	}
	publications.Changed(c.fleet) // a program may have been installed, which no scan notices
	return c.diagnoseOwn(ctx, account.System, ref)
}

func (c *Catalog) diagnoseOther(ctx context.Context, host string, ref Ref) []Diagnosis {
	const mostPlaces, mostChecks = 50, 10
	ctx, cancel := context.WithTimeout(ctx, readingTime)
	defer cancel()
	online := passed("It answered over the link. That proves nothing of a server or a hook.")
	diagnoses, err := askDiagnosis.Call(ctx, c.fleet, host, ref)
	switch {
	case fault.Is(err, fault.Conflict):
		diagnoses = []Diagnosis{{Checks: []Check{failed(capability.LayerProvider, "It has another version under this name.", "Send it this version, or review that one.")}}}
		diagnoses[0].Checks[0].Name = "Published"
	case err != nil:
		diagnoses, online = []Diagnosis{{}}, unknown(fault.Public(err).Message, "Wait, or start Interlock there. Nothing else can be checked until it answers.")
	}
	online.Name, online.Help = hostOnline, "receipts"
	diagnoses = diagnoses[:min(len(diagnoses), mostPlaces)]
	for i, d := range diagnoses {
		checks := slices.DeleteFunc(d.Checks[:min(len(d.Checks), mostChecks)], func(check Check) bool { return check.Name == hostOnline })
		for j := range checks {
			if strings.Trim(checks[j].Help, "abcdefghijklmnopqrstuvwxyz-") != "" {
				checks[j].Help = ""
			}
		}
		diagnoses[i] = Diagnosis{
			Host: host, HostName: c.fleet.Name(host), Provider: d.Provider, Source: d.Source, Project: d.Project, Checks: append([]Check{online}, checks...),
		}.concluded()
	}
	return diagnoses
}
