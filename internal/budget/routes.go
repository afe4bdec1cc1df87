package budget

import (
	"interlock/internal/amount"
	"interlock/internal/capability"
	"interlock/internal/settings"
)

// Force says what a budget can do on a route.
type Force string

// The forces.
const (
	Strict   Force = "strict"   // the worst case is reserved first, and refused if it does not fit
	Observed Force = "observed" // what is reported afterwards is counted, and can pass the limit
	Unseen   Force = "unseen"   // nothing is counted
)

// Forces lists the forces, from the strongest.
var Forces = []Force{Strict, Observed, Unseen}

// Title returns the force as people read it.
func (f Force) Title() string {
	return map[Force]string{Strict: "Strict", Observed: "Observed only", Unseen: "Not counted"}[f]
}

// RoutesWith names the routes on which the budget has that force.
func (s Status) RoutesWith(force Force) (names []string) {
	for _, route := range s.Routes {
		if route.Force == force {
			names = append(names, route.Name)
		}
	}
	return names
}

// Route is a way of spending, with what a budget can do there.
type Route struct {
	Name  string `json:"name"`
	Force Force  `json:"force"`
	Note  string `json:"note"`
}

func routesOf(c *settings.Config, b *settings.Budget) []Route {
	if perCall(b) == 0 {
		return modelRoutes(c, b)
	}
	routes := []Route{{"Endpoint", Strict, "Connected servers, the Shell tool and broker operations. A call is reserved before it is passed on."}}
	if b.Kind == capability.Skill {
		routes[0].Note = "Lines of the Shell tool that run the skill's files. Reading its text there is not counted."
	}
	if b.Task == "" && b.Project == "" && (b.Kind == "" || b.Kind == capability.MCP) {
		routes = append(routes, Route{"Test calls", Strict, "A person's test call counts like an agent's."})
	}
	hooks := Route{"Hooks", Strict, "For as long as the provider runs Interlock's hook and obeys it, also with the server stopped. The Providers page shows the evidence."}
	if b.Kind == capability.Shell {
		hooks.Note += " A line is one call, however often it runs the command; what a script runs is not seen."
	}
	routes = append(routes, hooks,
		Route{"Calls that ran unchecked", Observed, "A provider reports a call that it did not ask about, or ran after a Deny."},
		Route{"Programs with no hook", Unseen, "Whatever passes neither a hook nor the endpoint."})
	if b.Kind == capability.Shell {
		routes = append(routes, Route{"Lines that cannot be read", Unseen, "Such as eval, or a program whose name is computed. Governance asks a person about these."})
	}
	if b.Task != "" {
		return append(routes, Route{"Calls outside the Task's runs", Unseen, "Only a run that Interlock starts names its Task."})
	}
	if b.Project != "" {
		return append(routes, Route{"The endpoint's bare URL", Unseen, "Such a call has no project, unless a hook saw it first."})
	}
	return routes
}

func modelRoutes(c *settings.Config, b *settings.Budget) []Route {
	routes := []Route{
		{"Model route", Strict, "A Task whose requests pass through Interlock with its API key. Each is bounded and reserved before it is sent."},
		{"Tasks on a provider's own sign-in", Observed, "A subscription, or the provider's own key. What a run reports is counted at its end, so it can pass the limit. No run starts once nothing is left."},
		{"Terminal sessions", Unseen, "An agent that you start yourself reports neither tokens nor cost."},
	}
	if b.Unit == amount.Dollars {
		routes[1].Note += " A run that reports no cost stays Unknown."
	}
	if len(c.Broker.Routes) == 0 {
		return routes[1:]
	}
	return routes
}
