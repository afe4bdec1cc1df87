package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/fleet"
)

func hostCommand() *cobra.Command {
	invite := &cobra.Command{Use: "invite", Short: "Print an invitation that one computer can take within 30 minutes", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			invitation, err := call(cmd, api.InviteHost, api.None{})
			if err != nil {
				return err
			}
			return say(cmd, "%s", invitation.Text)
		}}
	revoke := &cobra.Command{Use: "revoke NAME", Short: "Refuse a host from now on", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			said, err := call(cmd, api.RevokeHost, args[0])
			if err != nil {
				return err
			}
			return say(cmd, "%s", said)
		}}
	cmd := parent("host", "Invite, compare and revoke hosts, send to them, or make this computer one")
	addGroup(cmd, "At the station, under your role:",
		invite,
		hostListCommand(),
		revoke,
		compareCommand(),
		sendCommand(),
		transfersCommand(),
		cancelTransferCommand(),
	)
	addGroup(cmd, "On the host, with its server stopped and without signing in:", hostJoinCommand(), hostSetCommand(), hostLeaveCommand())
	return cmd
}

func hostListCommand() *cobra.Command {
	return listCommand("list", "List the hosts", api.ListHosts, table[fleet.Host]{
		heading: []string{"NAME", "STATE", "SYSTEM", "VERSION", "SETTINGS", "PROBLEMS"},
		row:     hostRow,
	})
}

func hostRow(host fleet.Host) []string {
	state, settings := "online", fmt.Sprintf("%d %s", host.Settings.Saved, host.Settings.Stage())
	switch {
	case host.Self:
		state = "station"
	case !host.Revoked.IsZero():
		state, settings = "revoked", ""
	case !host.Online:
		state, settings = "offline", "unknown"
	}
	problems := make([]string, len(host.Problems))
	for i, problem := range host.Problems {
		problems[i] = problem.Message
	}
	return []string{host.Name, state, host.OS + "/" + host.Arch, host.Version, settings, strings.Join(problems, " ")}
}
