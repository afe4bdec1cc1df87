package relay

import (
	"slices"
	"strings"

	"interlock/internal/wire"
)

// Instructions returns those of the servers that the caller can use, as they were
// approved. Each has a heading that gives its prefix, unless it is alone and has none.
func (r *Relay) Instructions(caller wire.Caller) string {
	x, view := r.index.Load(), r.Settings.View()
	var usable []*server
	for _, s := range x.servers {
		if s.Info.Instructions == "" {
			continue
		}
		listed := func(t *tool) bool { return t.server == s && t.listed(view, caller.Project) }
		if s.shows(view, caller.Project, wire.ListPrompts) || s.shows(view, caller.Project, wire.ListResources) ||
			slices.ContainsFunc(x.tools().ordered, listed) {
			usable = append(usable, s)
		}
	}
	if len(usable) == 1 && usable[0].NoPrefix {
		return usable[0].Info.Instructions
	}
	parts := make([]string, len(usable))
	for i, s := range usable {
		heading := "# The server " + s.Name
		if !s.NoPrefix {
			heading += " (the names of its tools and prompts begin with " + portable(s.Name) + separator + ")"
		}
		parts[i] = heading + "\n\n" + strings.TrimSpace(s.Info.Instructions)
	}
	return strings.Join(parts, "\n\n")
}
