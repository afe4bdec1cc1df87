package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/journal"
)

const hostOnline = "Host online"

// Diagnosis is why a capability does not work at one place, as far as can be seen.
type Diagnosis struct {
	Place    string              `json:"place,omitzero"` // its id; empty if the capability is nowhere
	Host     string              `json:"host"`
	HostName string              `json:"host_name"`
	Provider capability.Provider `json:"provider,omitzero"`
	Source   string              `json:"source,omitzero"`
	Project  string              `json:"project,omitzero"`
	Summary  string              `json:"summary"`
	Checks   []Check             `json:"checks"` // in order, up to the first failure
	Failure  *Check              `json:"failure,omitzero"`
}

// Check is one step of a diagnosis. Unknown does not stop it.
type Check struct {
	Name    string             `json:"name"`
	Finding capability.Finding `json:"finding"`
	Detail  string             `json:"detail,omitzero"`
	Layer   capability.Layer   `json:"layer,omitzero"` // of a failure
	Fix     string             `json:"fix,omitzero"`   // the narrow fix, or for Unknown the next check; it holds no outside text
	Help    string             `json:"help,omitzero"`  // a page of the Guide
}

func passed(detail string) Check { return Check{Finding: capability.Yes, Detail: detail} }

func unknown(detail, next string) Check {
	return Check{Finding: capability.Unknown, Detail: detail, Fix: next}
}

func failed(layer capability.Layer, detail, fix string) Check {
	return Check{Finding: capability.No, Layer: layer, Detail: detail, Fix: fix}
}

// patient is what one diagnosis looks at.
type patient struct {
	*Catalog
	x       *index
	entry   *entry
	place   *place
	project string         // whose rules apply
	agent   bool           // asks, and is told of no other project
	last    *journal.Entry // the latest call, if the actor may see one
}

// Diagnose scans, and checks each place of an identity: host, provider, published,
// Governance, sandbox, start and the last call. It starts nothing. An agent gets its
// own project's places, and details only of what is approved.
func (c *Catalog) Diagnose(ctx context.Context, actor account.Actor, ref Ref) ([]Diagnosis, error) {
	return c.DiagnoseOn(ctx, actor, ref, "")
}

// diagnoseOwn diagnoses the places on this host, as the last scan found them.
func (c *Catalog) diagnoseOwn(ctx context.Context, actor account.Actor, ref Ref) ([]Diagnosis, error) {
	x, err := c.indexed(ctx)
	if err != nil {
		return nil, err
	}
	e, err := x.findFor(actor, ref)
	if fault.Is(err, fault.NotFound) {
		return []Diagnosis{x.diagnoseMissing(actor)}, nil
	} else if err != nil {
		return nil, err
	}
	var diagnoses []Diagnosis
	for _, p := range e.places {
		if actor.IsAgent() && p.Project != "" && p.Project != actor.Project {
			continue
		}
		subject := patient{Catalog: c, x: x, entry: e, place: p, project: cmp.Or(p.Project, actor.Project), agent: actor.IsAgent()}
		if subject.last, err = c.lastCall(ctx, actor, p); err != nil {
			return nil, err
		}
		d := Diagnosis{Place: p.ID, Host: p.Host, HostName: x.hostName(p.Host), Provider: p.Provider, Source: p.Source, Project: p.Project, Checks: subject.examine()}
		if brief, _ := x.brief(actor, e); actor.IsAgent() && brief.State != StateApproved {
			d.Source = ""
			for i := range d.Checks {
				d.Checks[i].Detail = ""
			}
		}
		diagnoses = append(diagnoses, d.concluded())
	}
	return diagnoses, nil
}

func (p patient) examine() []Check {
	var checks []Check
	for _, step := range []struct {
		name, help string
		check      func() Check
	}{
		{hostOnline, "diagnostics", p.answering},
		{"Provider installed and signed in", "providers", p.providerReady},
		{"Published", "providers", p.published},
		{"Governance", "governance", p.governed},
		{"Sandbox", "diagnostics", p.sandboxFits},
		{"Starts", "diagnostics", p.starts},
		{"Last call", "events", p.lastCallEnded},
	} {
		check := step.check()
		if check.Finding == "" { // it does not apply
			continue
		}
		check.Name, check.Help, check.Detail = step.name, cmp.Or(check.Help, step.help), p.vault.Redact(check.Detail)
		if checks = append(checks, check); check.Finding == capability.No {
			break
		}
	}
	return checks
}

func (x *index) diagnoseMissing(actor account.Actor) Diagnosis {
	check := failed(capability.LayerProvider, "No provider on this host has it.", "Add it to the provider again, or add the folder that has it as a project.")
	check.Name, check.Help = "Published", "providers"
	if problems := x.problems(); len(problems) > 0 && !actor.IsAgent() {
		check.Detail += " It may be in a file that cannot be read, such as " + problems[0].Source + ": " + problems[0].Message
		check.Fix = "Mend the files that the catalog lists as problems. " + check.Fix
	}
	return Diagnosis{Host: x.host, HostName: x.hostName(x.host), Checks: []Check{check}}.concluded()
}

func (d Diagnosis) concluded() Diagnosis {
	var open []string
	for _, check := range d.Checks {
		if check.Finding == capability.Unknown {
			open = append(open, check.Name)
		}
	}
	switch last := &d.Checks[len(d.Checks)-1]; {
	case last.Finding == capability.No:
		d.Failure, d.Summary = last, "It stops at “"+last.Name+"”, in the "+string(last.Layer)+" layer. "+last.Fix
	case len(open) > 0:
		d.Summary = "No failure was observed. Still unknown: " + strings.Join(open, "; ") + "."
	default:
		d.Summary = "Every check passed."
	}
	return d
}

// lastCall returns the latest call by a place's route, or nil.
func (c *Catalog) lastCall(ctx context.Context, actor account.Actor, p *place) (*journal.Entry, error) {
	if p.Digest == "" || actor.IsAgent() && actor.Project == "" {
		return nil, nil
	}
	filter := journal.Filter{Kind: journal.KindCall, Digest: p.Digest, Host: p.Host, Project: cmp.Or(p.Project, actor.Project), Limit: 20}
	if !p.Connected() {
		filter.Route, filter.Provider = journal.RouteHook, p.Provider
	}
	page, err := c.journal.Query(ctx, filter)
	if i := slices.IndexFunc(page.Entries, func(e journal.Entry) bool { return (e.Route == journal.RouteHook) != p.Connected() }); i >= 0 {
		return &page.Entries[i], nil
	}
	return nil, err
}
