package main

import (
	"slices"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/capability"
)

func accessCommand() *cobra.Command {
	on := &cobra.Command{Use: "on", Short: "Open the endpoint", Args: arguments(0, 0)}
	port := on.Flags().Int("port", 0, "the loopback port (default: the saved one)")
	on.RunE = func(cmd *cobra.Command, _ []string) error {
		change := api.AccessChange{On: true}
		if cmd.Flags().Changed("port") {
			change.Port = port
		}
		access, err := call(cmd, api.SetAccess, change)
		if err != nil {
			return err
		}
		return say(cmd, "Open at %s", access.URL())
	}
	off := &cobra.Command{Use: "off", Short: "Close the endpoint and stop the connected servers", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := call(cmd, api.SetAccess, api.AccessChange{}); err != nil {
				return err
			}
			return say(cmd, "Closed")
		}}
	return parent("access", "Turn the master switch of the MCP endpoint", on, off)
}

func areaCommand() *cobra.Command {
	return parent("area", "Open or close areas of the endpoint",
		areaSwitch("on", "Open areas; `all` names every one", true),
		areaSwitch("off", "Close areas; `all` names every one", false))
}

func areaSwitch(word, short string, on bool) *cobra.Command {
	cmd := &cobra.Command{Use: word + " ID...", Short: short, Args: arguments(1, -1), ValidArgs: []string{"all"}}
	for _, area := range capability.Areas {
		cmd.ValidArgs = append(cmd.ValidArgs, string(area.ID))
	}
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		change := api.AreasChange{On: on}
		if slices.Contains(ids, "all") {
			ids = append(ids, cmd.ValidArgs...)
		}
		for _, id := range ids {
			if id != "all" {
				change.Areas = append(change.Areas, capability.AreaID(id))
			}
		}
		access, err := call(cmd, api.SetAreas, change)
		if err != nil {
			return err
		}
		return say(cmd, "%d of %d capability groups open", len(access.Areas), len(capability.Areas))
	}
	return cmd
}
