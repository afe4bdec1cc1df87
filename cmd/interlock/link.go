package main

import (
	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/configfile"
	"interlock/internal/fleet"
)

func linkCommand() *cobra.Command {
	off := &cobra.Command{Use: "off", Short: "Close the link; hosts keep enforcing the last policy", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := call(cmd, api.CloseLink, api.None{}); err != nil {
				return err
			}
			return say(cmd, "Closed")
		}}
	config := &cobra.Command{Use: "config", Short: "Print what an outside NATS cluster needs in its configuration", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := call(cmd, api.ClusterConfig, api.None{})
			if err != nil {
				return err
			}
			return say(cmd, "%s", text)
		}}
	return parent("link", "Open or close the link for other hosts", linkOnCommand(), off, linkStatusCommand(), config, runNothingCommand())
}

func linkOnCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "on", Short: "Open the link, on the embedded NATS server or on a cluster", Args: arguments(0, 0)}
	var options fleet.Options
	cmd.Flags().StringVar(&options.Listen, "listen", "", "the embedded server's address (default: the saved one, or "+fleet.DefaultListen+")")
	cmd.Flags().StringVar(&options.Advertise, "advertise", "", "the name or address by which hosts reach it, if not that")
	cmd.Flags().StringVar(&options.URL, "url", "", "an outside cluster, as tls://HOST:PORT with commas between several")
	authority := cmd.Flags().String("ca", "", "a PEM file with the authority of the cluster's certificates")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *authority != "" {
			text, err := configfile.ReadBytes(*authority)
			if err != nil {
				return err
			}
			options.CA = string(configfile.Text(text))
		}
		link, err := call(cmd, api.OpenLink, options)
		if err != nil {
			return err
		}
		return say(cmd, "Open at %s", link.Address())
	}
	return cmd
}

func linkStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Say whether the link is open", Args: arguments(0, 0)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		link, err := call(cmd, api.LinkStatus, api.None{})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, link)
		}
		text := "Closed"
		switch {
		case link.Problem != "":
			text = "Not working. " + link.Problem
		case link.Working:
			text = "Open at " + link.Address()
		case link.On:
			text = "Connecting to " + link.Address()
		}
		if link.RunsNothing {
			text += "\nThe station runs nothing itself."
		}
		return say(cmd, "%s", text)
	}
	return cmd
}

func runNothingCommand() *cobra.Command {
	return &cobra.Command{Use: "run-nothing on|off", Short: "Keep agents' commands, servers and Tasks off the station's own OS user", Args: arguments(1, 1), ValidArgs: []string{"on", "off"},
		RunE: func(cmd *cobra.Command, args []string) error {
			said := map[string]string{"on": "The station runs nothing itself, and its own endpoint stays closed.", "off": "The station is a host like any other again."}[args[0]]
			if said == "" {
				return usageError(cmd, "the word must be on or off")
			}
			if _, err := call(cmd, api.RunNothing, args[0] == "on"); err != nil {
				return err
			}
			return say(cmd, "%s", said)
		}}
}
