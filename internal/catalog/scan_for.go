package catalog

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"interlock/internal/provider"
)

// scanFor scans for some names. It stores nothing and reports false if the problems
// of the files that it read have changed, since only a whole scan can list them all.
func (c *Catalog) scanFor(ctx context.Context, refs []Ref) (findings provider.Findings, done bool, err error) {
	c.scans.Lock()
	defer c.scans.Unlock()
	present, err := c.loaded(ctx)
	if err != nil {
		return findings, false, err
	}
	focus, dirs, last := provider.Focus{}, c.projectFolders(), present.scans[c.store.Host]
	for _, ref := range refs {
		focus.Add(ref.Kind, ref.Name)
	}
	if findings = c.scanner.ScanFor(focus, dirs...); !last.foresees(findings) {
		return findings, false, nil
	}
	findings.Problems = last.Problems
	if err = c.takeIn(ctx, findings, dirs, focus.Has); err == nil && c.scans.overtaken != nil {
		maps.Copy(c.scans.overtaken, focus)
	}
	return findings, true, err
}

// foresees reports whether a partial scan met just the problems that this one, which may be nil, leads one to expect.
func (s *scan) foresees(partial provider.Findings) bool {
	if s == nil {
		return false
	}
	sources, unmet := map[string]bool{}, map[provider.Problem]bool{}
	for _, server := range partial.Servers {
		sources[server.Source] = true
	}
	for _, skill := range partial.Skills {
		sources[skill.Source] = true
	}
	for _, problem := range s.Problems {
		unmet[problem] = sources[problem.Source] || sources[filepath.Dir(problem.Source)]
	}
	for _, problem := range partial.Problems {
		if _, known := unmet[problem]; !known {
			return false
		}
		delete(unmet, problem)
	}
	return !slices.Contains(slices.Collect(maps.Values(unmet)), true)
}
