package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/capability"
)

func diagnoseCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "diagnose mcp|skill NAME", Short: "Find out why a server or a skill does not work", Args: arguments(2, 2)}
	refOf, host, asJSON := digestFlag(cmd), hostFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ref := refOf(args[0], args[1])
		diagnoses, err := call(cmd, api.Diagnose, api.OnHost{Ref: ref, Host: *host})
		if err == nil && *asJSON {
			return printJSON(cmd, diagnoses)
		}
		for _, d := range diagnoses {
			rows := make([][]string, len(d.Checks))
			for i, check := range d.Checks {
				if rows[i] = []string{check.Name, string(check.Finding), check.Detail}; check.Finding != capability.No && check.Fix != "" {
					rows[i][2] += " " + check.Fix
				}
			}
			if d.Source != "" {
				err = cmp.Or(err, say(cmd, "%s: %s", d.Provider.Title(), printable(d.Source+" on "+d.HostName)))
			} else {
				err = cmp.Or(err, say(cmd, "On %s:", printable(d.HostName)))
			}
			err = cmp.Or(err, printTable(cmd, "", []string{"CHECK", "PASSED", "EVIDENCE"}, rows), say(cmd, "%s\n", d.Summary))
		}
		return err
	}
	return cmd
}
