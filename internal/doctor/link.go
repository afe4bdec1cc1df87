package doctor

import "cmp"

// link has no check for a computer that is alone.
func (e examination) link() []Check {
	q, link := question{transport, "Link"}, e.server.Link
	switch {
	case e.server.Address == "" && e.station != nil && e.station.Settings.View().Adopted:
		return []Check{q.unknown("This computer is a host, and enforces the last policy that it accepted.", "Run `interlock serve`.")}
	case !link.On:
		return nil
	case !link.Working:
		return []Check{q.no(cmp.Or(link.Problem, "It is still connecting."), "")}
	case link.Station != "":
		return []Check{q.yes("Connected to the station " + link.Station + ".")}
	}
	return []Check{q.yes("Open for hosts.")}
}
