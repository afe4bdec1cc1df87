package views

import (
	"slices"
	"strings"

	"interlock/internal/governance"
	"interlock/internal/policy"
)

// categoryText is what the Governance page says about a category.
type categoryText struct {
	glyph   Glyph
	covers  string
	builtIn string // what a station that inherits gets
	field   string // the label of a rule's name
	example string
	hint    string
}

func textOf(category policy.Category) categoryText {
	const (
		iconGlobe  Glyph = ring + "M3 12h18M12 3c-5 5-5 13 0 18M12 3c5 5 5 13 0 18"
		iconUpload Glyph = "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v4a1 1 0 0 0 1 1h14a1 1 0 0 0 1-1v-4"
		iconPen    Glyph = "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5"

		commands = "A program, then subcommands, then flags. Their order and spelling do not matter."
	)
	switch category {
	case policy.MCP:
		return categoryText{IconServer, "Tools of MCP servers", "Ask", "Server", "github",
			"Leave the tool empty for the whole server; * stands for any text. A rule on a tool does not stop other ways to do the same thing."}
	case policy.Skills:
		return categoryText{IconBook, "Skills and their scripts", "Ask", "Skill", "release-notes",
			"A name covers every version. To allow one exact version, approve it in the Catalog."}
	case policy.Shell:
		return categoryText{IconTerminal, "Ordinary commands", "Allow, but Ask for what destroys data or raises privilege", "Command", "git reset --hard", commands}
	case policy.Scripts:
		return categoryText{IconFile, "Commands that run a script file", "Allow", "Script", "scripts/release.sh",
			"The script's path or name. What the script does inside is not read."}
	case policy.FileWrites:
		return categoryText{iconPen, "Edits, redirects and known writers", "Allow in the project and temporary folders, Ask elsewhere", "Path", "~/.ssh",
			"A glob. It covers everything inside what it matches; ~/ is the home folder, and a relative path starts at the project."}
	case policy.Deploy:
		return categoryText{iconUpload, "Publishing and remote changes", "Ask", "Command", "git push", commands}
	case policy.Network:
		return categoryText{iconGlobe, "Transfers, logins and fetches", "Ask, but Allow to other programs on this computer", "Host or command", "example.com",
			"A host, which covers its subdomains, or a program such as curl or ssh."}
	default:
		return categoryText{IconUsers, "Starting sub-agents", "Allow", "Sub-agent", "Explore", "Its name; * stands for any text."}
	}
}

// inherited says what Inherit gives a category at the editor's level.
func inherited(e governance.Editor, category policy.Category) string {
	station := e.Station.Sections[category]
	if e.Level.IsStation() {
		return textOf(category).builtIn
	}
	text := textOf(category).builtIn
	if station.Default != policy.Inherit {
		text = station.Default.Title()
	}
	if len(station.Rules) > 0 {
		text += ", after " + Plural(len(station.Rules), "station rule")
	}
	if len(e.Around) > 0 {
		text += "; also any Deny or Ask of " + strings.Join(e.Around, " and ")
	}
	return text
}

// caveat says what a level's one answer for a category does not do, or no longer does.
func caveat(e governance.Editor, category policy.Category) string {
	own, station := e.Policy.Sections[category].Default, e.Station.Sections[category]
	switch {
	case own == policy.Inherit || own == policy.Deny:
		return ""
	case e.Level.IsStation() && own == policy.Allow && category == policy.Shell:
		return "Allow replaces the built-in Asks: rm -r, sudo and the like run without asking."
	case e.Level.IsStation() && own == policy.Allow && category == policy.FileWrites:
		return "Allow covers files outside the project too."
	case !e.Level.IsStation() && station.Default == policy.Deny:
		return "The station's Deny is final, so this has no effect where the station denies."
	}
	return ""
}

func governanceURL(e governance.Editor, path string, pairs ...string) string {
	return Link("/governance"+path, append(pairs, "project", e.Level.ID)...)
}

// ruleURL names one rule to a route under /governance.
func ruleURL(level governance.Level, path string, category policy.Category, rule policy.Rule, pairs ...string) string {
	return Link("/governance"+path, append(pairs, "project", level.ID, "category", string(category),
		"name", rule.Name, "tool", rule.Tool, "digest", string(rule.Digest))...)
}

func answerOptions() []Option { return decisionOptions(policy.Allow, policy.Ask, policy.Deny) }

func defaultOptions() []Option { return append(decisionOptions(policy.Inherit), answerOptions()...) }

func modeOptions() []Option {
	return append(defaultOptions(), Option{string(governance.Custom), "Custom", Accent})
}

// otherwise says what a Custom category gives to whatever its rules do not name.
func otherwise(e governance.Editor, category policy.Category) string {
	if fallback := e.Policy.Sections[category].Default; fallback != policy.Inherit {
		return "Otherwise " + fallback.Title()
	}
	return "Otherwise inherits: " + inherited(e, category)
}

// changes reports whether the draft changes a category.
func changes(e governance.Editor, category policy.Category) bool {
	return slices.ContainsFunc(e.Changes, func(c policy.Change) bool { return c.Category == category })
}
