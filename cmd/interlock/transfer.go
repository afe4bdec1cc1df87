package main

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/clip"
	"interlock/internal/fault"
)

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "compare mcp|skill NAME", Short: "Show how a server or a skill stands on each host", Args: arguments(2, 2)}
	refOf, asJSON := digestFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		hosts, err := call(cmd, api.Compare, refOf(args[0], args[1]))
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, hosts)
		}
		rows := make([][]string, len(hosts))
		for i, r := range hosts {
			rows[i] = []string{r.Name, string(r.Finding), string(r.Approval), string(r.Cause), strings.TrimSpace(r.Detail + " " + r.Fix)}
		}
		return printTable(cmd, "", []string{"HOST", "READY", "APPROVAL", "CAUSE", "EVIDENCE"}, rows)
	}
	return cmd
}

func sendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send mcp|skill NAME HOST",
		Short: "Send an approved server or skill to a host",
		Long:  "Sends the approved copy, and waits for the host's receipt. It exits 0 only if\nthe host has applied it, or with --wait 0 once the transfer is saved.",
		Args:  arguments(3, 3),
	}
	refOf, asJSON := digestFlag(cmd), jsonFlag(cmd)
	receiver := cmd.Flags().String("provider", "", "the `PROVIDER` that gets a skill (default: one that has it elsewhere)")
	replace := cmd.Flags().StringSlice("replace", nil, "the `DIGEST` of a version there that it may replace")
	wait := cmd.Flags().Duration("wait", time.Minute, "how long to wait for the receipt")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		order := catalog.Order{
			Ref:  refOf(args[0], args[1]),
			Host: args[2], Provider: capability.Provider(*receiver),
		}
		for _, other := range *replace {
			order.Replace = append(order.Replace, capability.Digest(strings.TrimSpace(other)))
		}
		c, err := dial(cmd)
		if err != nil {
			return err
		}
		t, err := perform(c, api.Send, order)
		if err == nil {
			t, err = awaitReceipt(c, t, *wait)
		}
		if err == nil && *asJSON {
			err = printJSON(cmd, t)
		}
		switch {
		case err != nil:
			return err
		case t.Pending() && *wait > 0:
			return fault.New(fault.Unavailable, "The transfer is %s, and %s has given no receipt yet. It stays pending: see `interlock host transfers`.", t.Progress, args[2])
		case !t.Pending() && t.Progress != catalog.Applied:
			return fault.New(fault.Conflict, "The transfer was %s. %s", t.Progress, t.Detail)
		case *asJSON:
			return nil
		}
		return say(cmd, "%s", strings.TrimSpace("The transfer is "+string(t.Progress)+". "+t.Detail))
	}
	return cmd
}

func awaitReceipt(c *client, t catalog.Transfer, wait time.Duration) (catalog.Transfer, error) {
	for end := time.Now().Add(wait); t.Pending() && time.Now().Before(end); {
		time.Sleep(200 * time.Millisecond)
		all, err := perform(c, api.ListTransfers, api.None{})
		if err != nil {
			return t, err
		}
		if i := slices.IndexFunc(all, func(other api.NamedTransfer) bool { return other.ID == t.ID }); i >= 0 {
			t = all[i].Transfer
		}
	}
	return t, nil
}

func transfersCommand() *cobra.Command {
	return listCommand("transfers", "List the transfers and their receipts", api.ListTransfers, table[api.NamedTransfer]{
		empty:   "Nothing has been sent. `interlock host send` sends an approved server or skill.",
		heading: []string{"ID", "HOST", "KIND", "NAME", "DIGEST", "STATE", "RECEIPT"},
		row: func(t api.NamedTransfer) []string {
			return []string{t.ID, t.HostName, string(t.Kind), clip.Letters(t.Name, 48), t.Digest.Short(), string(t.Progress), t.Detail}
		},
	})
}

func cancelTransferCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID", Short: "Withdraw a transfer that is pending", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := call(cmd, api.CancelTransfer, args[0]); err != nil {
				return err
			}
			return say(cmd, "Cancelled.")
		},
	}
}
