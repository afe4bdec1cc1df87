package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"interlock/internal/station"
	"interlock/web"
)

// coverage holds the routes, commands and tools that the steps have reached.
type coverage struct {
	routes  *echo.Echo // only asked which route a path belongs to
	reached sync.Map
}

func newCoverage(s *station.Station) *coverage { return &coverage{routes: web.Handler(s).(*echo.Echo)} }

func (c *coverage) add(name string) { c.reached.Store(name, true) }

func (c *coverage) request(method, path string) {
	found := c.routes.NewContext(nil, nil)
	c.routes.Router().Find(method, path, found)
	c.add(method + " " + found.Path())
}

// checkCoverage fails for what is neither reached nor excused, and for an excuse that is not needed.
func (b *bench) checkCoverage(ctx context.Context, steps []step) error {
	all, err := b.commands(ctx, "")
	if err != nil {
		return err
	}
	tools, _, err := b.do(ctx, "tools", "")
	if err != nil {
		return err
	}
	for tool := range strings.FieldsSeq(tools) {
		all = append(all, "tool "+tool)
	}
	for _, route := range b.coverage.routes.Routes() {
		all = append(all, route.Method+" "+route.Path)
	}
	missed := slices.DeleteFunc(all, func(name string) bool {
		_, reached := b.coverage.reached.Load(name)
		return reached
	})
	for _, s := range steps {
		if name, _, _ := strings.Cut(s.String(), ": "); s.section == excusesSection {
			if i := slices.Index(missed, name); i >= 0 {
				missed = slices.Delete(missed, i, i+1)
			} else {
				b.failures = append(b.failures, fmt.Errorf("%s needs no excuse", name))
			}
		}
	}
	for _, name := range missed {
		b.failures = append(b.failures, fmt.Errorf("%s has no step and no excuse", name))
	}
	return nil
}

// commands asks the program's shell completion for the commands under a parent.
func (b *bench) commands(ctx context.Context, parent string) (names []string, err error) {
	listed, _, err := b.command(ctx, "__complete"+parent+` ""`)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(listed) {
		if name, _, described := strings.Cut(line, "\t"); described && name != "help" && name != "completion" && name[0] != '-' {
			below, err := b.commands(ctx, parent+" "+name)
			if err != nil {
				return nil, err
			}
			names = append(append(names, below...), "run"+parent+" "+name)
		}
	}
	return names, nil
}
