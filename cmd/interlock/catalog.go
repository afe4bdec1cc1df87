package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/catalog"
	"interlock/internal/clip"
	"interlock/internal/provider"
)

func catalogCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "catalog", Short: "List the known servers and skills, with their states", Args: arguments(0, 0)}
	asJSON := jsonFlag(cmd)
	refresh := cmd.Flags().Bool("refresh", false, "scan first")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		query := api.CatalogQuery{Refresh: *refresh}
		if collectSeldom(); *asJSON {
			return printReply(cmd, api.ListCatalog, query)
		}
		inventory, err := call(cmd, api.ListCatalog, query)
		if err != nil {
			return err
		}
		rows := make([][]string, len(inventory.Capabilities))
		for i, item := range inventory.Capabilities {
			digest := "none"
			if item.Identity != nil {
				digest = item.Identity.Short()
			}
			rows[i] = []string{string(item.Kind), clip.Letters(item.Name, 48), string(item.State), digest, item.HostName, item.Provider.Title(), item.Source}
		}
		err = printTable(cmd, "The catalog is empty. Add a server with `interlock server add`.", []string{"KIND", "NAME", "STATE", "DIGEST", "HOST", "PROVIDER", "SOURCE"}, rows)
		return cmp.Or(err, printProblems(cmd, inventory.Problems))
	}
	return cmd
}

func printProblems(cmd *cobra.Command, problems []provider.Problem) (err error) {
	for _, problem := range problems {
		err = cmp.Or(err, say(cmd, "Problem: %s: %s", printable(problem.Source), printable(problem.Message)))
	}
	return err
}

func approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve mcp|skill NAME",
		Short: "Pin the present identity of a server or a skill",
		Long:  "Pins the present identity with Allow or Ask. A server behind the endpoint is\nstarted, to pin its tools as it lists them now.",
		Args:  arguments(2, 2),
	}
	var approval catalog.Approval
	refOf, host, asJSON := digestFlag(cmd), hostFlag(cmd), jsonFlag(cmd)
	cmd.Flags().BoolVar(&approval.Ask, "ask", false, "ask a person before each use")
	cmd.Flags().StringSliceVar(&approval.ReadOnly, "read-only", nil, "the `TOOL,...` that only read (default: unchanged tools keep their marks)")
	cmd.Flags().StringVar(&approval.Note, "note", "", "a note for whoever asked")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		approval.Ref = refOf(args[0], args[1])
		approval.Host = *host
		for i, name := range approval.ReadOnly {
			approval.ReadOnly[i] = strings.TrimSpace(name)
		}
		pinned, err := call(cmd, api.Approve, approval)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, pinned[0])
		}
		return printPinned(cmd, pinned[0])
	}
	return cmd
}

func printPinned(cmd *cobra.Command, pinned catalog.Pinned) error {
	lines := []string{"Approved " + pinned.Name + " with " + pinned.Decision.Title() + ": " + string(pinned.Digest)}
	if pinned.Target != "" {
		lines = append(lines, "  server  "+pinned.Target)
	}
	for _, file := range pinned.Files {
		lines = append(lines, "  file    "+file.Path)
	}
	for _, tool := range pinned.Tools {
		line := "  tool    " + tool.Name
		if tool.ReadOnly {
			line += " (read-only)"
		}
		lines = append(lines, line)
	}
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return say(cmd, "%s", strings.Join(lines, "\n"))
}

func revokeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke mcp|skill NAME", Short: "Take back an approval, and stop the server", Args: arguments(2, 2)}
	refOf := digestFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		revoked, err := call(cmd, api.Revoke, refOf(args[0], args[1]))
		for _, ref := range revoked {
			err = cmp.Or(err, say(cmd, "Revoked %s: %s", printable(ref.Name), ref.Digest))
		}
		return err
	}
	return cmd
}
