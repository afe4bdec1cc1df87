package main

import (
	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/broker"
	"interlock/internal/settings"
)

func brokerRouteCommand() *cobra.Command {
	var draft broker.RouteDraft
	on := &cobra.Command{Use: "on anthropic|openai --secret NAME", Short: "Send the model requests of Claude Code's or Codex's Tasks through Interlock", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			draft.API = settings.ModelAPI(args[0])
			route, err := call(cmd, api.SetModelRoute, draft)
			if err != nil {
				return err
			}
			return say(cmd, "%s model route: %s", route.API.Title(), route)
		}}
	on.Flags().StringVar(&draft.Secret, "secret", "", "the name of the use-only secret that holds the API key")
	on.Flags().StringVar(&draft.URL, "url", "", "the API's address (default: its maker's)")
	on.Flags().StringVar(&draft.MaxOutput, "max-output", "", "the longest reply under a budget, in tokens (default 32000)")
	off := &cobra.Command{Use: "off anthropic|openai", Short: "Let those Tasks use their provider's own sign-in", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			model := settings.ModelAPI(args[0])
			if _, err := call(cmd, api.RemoveModelRoute, model); err != nil {
				return err
			}
			return say(cmd, "%s model route: off. Budgets only observe these Tasks now.", model.Title())
		}}
	return parent("route", "Turn a model route on or off", on, off)
}

func brokerPriceCommand() *cobra.Command {
	var draft broker.PriceDraft
	set := &cobra.Command{Use: "set MODEL --input DOLLARS --output DOLLARS", Short: "Enter what a million of a model's tokens cost", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			draft.Model = args[0]
			price, err := call(cmd, api.SetPrice, draft)
			if err != nil {
				return err
			}
			return say(cmd, "%s: %s", price.Model, price)
		}}
	set.Flags().StringVar(&draft.Input, "input", "", "the price of input")
	set.Flags().StringVar(&draft.Output, "output", "", "the price of output")
	set.Flags().StringVar(&draft.CacheRead, "cache-read", "", "the price of cached input (default: that of input)")
	set.Flags().StringVar(&draft.CacheWrite, "cache-write", "", "the price of writing the cache (default: a quarter more than input)")
	set.Flags().StringVar(&draft.Window, "window", "", "the most tokens that the model reads, which bounds a request with a PDF")
	remove := &cobra.Command{Use: "remove MODEL", Short: "Remove a price", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := call(cmd, api.RemovePrice, args[0]); err != nil {
				return err
			}
			return say(cmd, "Removed the price of %s", args[0])
		}}
	return parent("price", "Set or remove the price of a model", set, remove)
}
