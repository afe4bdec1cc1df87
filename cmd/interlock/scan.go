package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"interlock/internal/capability"
	"interlock/internal/clip"
	"interlock/internal/fault"
	"interlock/internal/provider"
)

// scanReport is what scan prints. It holds no secret.
type scanReport struct {
	Capabilities []scanned          `json:"capabilities"`
	Problems     []provider.Problem `json:"problems"`
	Denies       []provider.Deny    `json:"denies"`
	Projects     []provider.Folder  `json:"projects"`
	Providers    []provider.Install `json:"providers"`
	Endpoints    []scanned          `json:"endpoints"` // Interlock's own entries
}

type scanned struct {
	provider.Entry
	Digest *capability.Digest  `json:"digest"`
	Server *capability.Server  `json:"server,omitzero"`
	Tools  provider.ToolFilter `json:"tools,omitzero"`
}

func scanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan [DIR...]",
		Short: "List the MCP servers and skills that your coding apps have",
		Long: "Lists what the providers have in your home folder and in the given project folders.\n" +
			"It stores nothing and starts nothing. A broken file is reported, and hides nothing else.",
	}
	asJSON := jsonFlag(cmd)
	known := cmd.Flags().Bool("known", false, "also scan every project folder that a provider has worked in")
	cmd.RunE = func(cmd *cobra.Command, dirs []string) error {
		machine, err := provider.ThisMachine()
		if err != nil {
			return err
		}
		for i, dir := range dirs {
			if info, err := os.Stat(dir); err != nil || !info.IsDir() {
				return fault.New(fault.NotFound, "%s is not a folder. Name the folders of your projects, or none.", dir)
			}
			if dirs[i], err = filepath.Abs(dir); err != nil {
				return err
			}
		}
		collectSeldom()
		scan := provider.NewScanner(machine).Scan
		if *known {
			scan = provider.NewScanner(machine).ScanKnown
		}
		report := newScanReport(scan(dirs...))
		if *asJSON {
			return printJSON(cmd, report)
		}
		return report.print(cmd, machine.Home)
	}
	return cmd
}

func newScanReport(f provider.Findings) scanReport {
	report := scanReport{Problems: f.Problems, Denies: f.Denies, Projects: f.Folders, Providers: f.Installs}
	report.Capabilities = make([]scanned, 0, len(f.Servers)+len(f.Skills))
	for _, server := range f.Servers {
		row := scanned{server.Entry, new(server.Digest), new(server.Config.Masked()), server.Tools}
		if server.Own {
			row.Server.URL, _, _ = strings.Cut(row.Server.URL, "?") // a project's key
			report.Endpoints = append(report.Endpoints, row)
		} else {
			report.Capabilities = append(report.Capabilities, row)
		}
	}
	for _, skill := range f.Skills {
		row := scanned{Entry: skill.Entry}
		if skill.Digest != "" {
			row.Digest = new(skill.Digest)
		}
		report.Capabilities = append(report.Capabilities, row)
	}
	return report
}

func (r scanReport) print(cmd *cobra.Command, home string) error {
	slices.SortStableFunc(r.Capabilities, func(a, b scanned) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	rows := make([][]string, len(r.Capabilities))
	for i, c := range r.Capabilities {
		state, source := "on", c.Source
		switch {
		case c.Off != "":
			state = "off"
		case c.ShadowedBy != "":
			state = "shadowed"
		case c.Waiting != "":
			state = "waiting"
		}
		if below, ok := strings.CutPrefix(source, home+string(filepath.Separator)); ok {
			source = filepath.Join("~", below)
		}
		if c.Scope == provider.ScopeLocal {
			source += " for " + c.Project
		}
		rows[i] = []string{string(c.Kind), clip.Letters(c.NativeName(), 48), c.Provider.Title(), string(c.Scope), state, cmp.Or(c.Entry.Digest.Short(), "none"), source}
	}
	err := printTable(cmd, "No MCP servers or skills were found. To include a project, name its folder: interlock scan .",
		[]string{"KIND", "NAME", "PROVIDER", "SCOPE", "STATE", "DIGEST", "SOURCE"}, rows)
	return cmp.Or(err, printProblems(cmd, r.Problems))
}
