package capability

import "slices"

// Tier ranks areas by what an agent can change through them.
type Tier string

// The tiers, from the least to the most powerful.
const (
	TierRead      Tier = "Read"
	TierConfigure Tier = "Configure"
	TierCommand   Tier = "Command"
	TierRestore   Tier = "Restore"
)

// Tiers lists the tiers in order.
var Tiers = []Tier{TierRead, TierConfigure, TierCommand, TierRestore}

// LiveWrite reports whether the tier's areas act on the world outside Interlock
// or replace its configuration.
func (t Tier) LiveWrite() bool { return t == TierCommand || t == TierRestore }

// AreaID names a group of the endpoint's tools that has one switch.
type AreaID string

// The areas.
const (
	AreaStation          AreaID = "station"
	AreaCatalog          AreaID = "catalog"
	AreaSkills           AreaID = "skills"
	AreaActivity         AreaID = "activity"
	AreaConnectedReads   AreaID = "connected-reads"
	AreaRequests         AreaID = "requests"
	AreaServers          AreaID = "servers"
	AreaGovernance       AreaID = "governance"
	AreaTasks            AreaID = "tasks"
	AreaEnvironment      AreaID = "environment"
	AreaBudgets          AreaID = "budgets"
	AreaConnectedActions AreaID = "connected-actions"
	AreaShell            AreaID = "shell"
	AreaBroker           AreaID = "broker"
	AreaProcesses        AreaID = "processes"
	AreaSnapshots        AreaID = "snapshots"
)

// Area describes one switch of the Agent page.
type Area struct {
	ID        AreaID
	Tier      Tier
	Title     string
	Purpose   string // what an agent can do there
	OpenAtNew bool   // whether a new station has it on
}

// Areas lists every area, by tier.
var Areas = []Area{
	{AreaStation, TierRead, "Station", "See hosts and providers, and learn why a capability does not work.", true},
	{AreaCatalog, TierRead, "Catalog", "Search capabilities, read a card, and ask how an action would be decided.", true},
	{AreaSkills, TierRead, "Skills", "List approved skills and read their files as they were approved.", true},
	{AreaActivity, TierRead, "Activity", "Query events and usage.", true},
	{AreaConnectedReads, TierRead, "Connected reads", "Use the tools that an approver marked read-only, and connected servers' resources and prompts.", true},
	{AreaRequests, TierConfigure, "Requests", "Ask for a capability to be reviewed, with a reason.", true},
	{AreaServers, TierConfigure, "Servers", "Register a server. It waits for review and is not started.", false},
	{AreaGovernance, TierConfigure, "Governance", "Add a Deny, or propose another rule for a person to accept.", false},
	{AreaTasks, TierConfigure, "Tasks", "Create a Task, or draft a message for a person to send.", false},
	{AreaEnvironment, TierConfigure, "Environment", "List variable names, propose a value, or ask for a secret by name.", false},
	{AreaBudgets, TierConfigure, "Budgets", "Read budgets, and add or lower one.", false},
	{AreaConnectedActions, TierCommand, "Connected actions", "Use all other approved tools of connected servers.", false},
	{AreaShell, TierCommand, "Shell", "Run a command in a project's folder, under Governance.", false},
	{AreaBroker, TierCommand, "Broker", "Perform an operation with a credential that the agent never sees.", false},
	{AreaProcesses, TierCommand, "Processes", "Start, stop or restart an approved server.", false},
	{AreaSnapshots, TierRestore, "Snapshots", "List snapshots, and restore one after a person's yes.", false},
}

// FindArea returns the area with that id.
func FindArea(id AreaID) (Area, bool) {
	i := slices.IndexFunc(Areas, func(a Area) bool { return a.ID == id })
	if i < 0 {
		return Area{}, false
	}
	return Areas[i], true
}
