package main

import (
	"errors"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/account"
	"interlock/internal/capability"
	"interlock/internal/fault"
	"interlock/internal/hook"
	"interlock/internal/provider"
	"interlock/internal/settings"
	"interlock/internal/station"
)

// connecting is one run of connect or disconnect.
type connecting struct {
	*consent
	provider capability.Provider
	approve  bool
	hook.Options
}

func newConnecting(use, short string, run func(*connecting, station.Config) error) (*connecting, *cobra.Command) {
	cmd := &cobra.Command{Use: use + " PROVIDER", Short: short, Args: providerArgument}
	for _, p := range provider.Hooked() {
		cmd.ValidArgs = append(cmd.ValidArgs, string(p))
	}
	c := &connecting{consent: consentFlags(cmd, "make the changes without asking; offers are taken only by their flags")}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c.provider = capability.Provider(args[0])
		config, err := stationConfig(cmd)
		if err != nil {
			return err
		}
		return run(c, config)
	}
	return c, cmd
}

func connectCommand() *cobra.Command {
	c, cmd := newConnecting("connect", "Add Interlock's hooks to claude, codex, gemini or cursor", (*connecting).connect)
	cmd.Flags().BoolVar(&c.Terminal, "ask-in-terminal", false, "Claude Code only: ask in its own terminal, not in Approvals")
	cmd.Flags().BoolVar(&c.Trust, "trust", false, "Codex only: mark these hooks as reviewed, in place of its /hooks")
	cmd.Flags().BoolVar(&c.PythonCache, "python-cache", false, "keep Python's caches out of skill folders")
	cmd.Flags().BoolVar(&c.approve, "approve-installed", false, "approve the provider's servers and skills as they stand (needs the server and a role)")
	return cmd
}

func disconnectCommand() *cobra.Command {
	_, cmd := newConnecting("disconnect", "Remove Interlock's hooks from a provider", (*connecting).disconnect)
	return cmd
}

func (c *connecting) connect(config station.Config) (err error) {
	ctx, title := c.cmd.Context(), c.provider.Title()
	s, err := station.OpenExisting(ctx, config)
	// A hook denies everything until there is data to decide with, so connecting creates it.
	if fault.Is(err, fault.NotFound) && !c.dryRun {
		s, err = station.Open(ctx, config)
	}
	var access settings.Access
	if err == nil {
		defer func() { err = errors.Join(err, s.Close()) }()
		access = s.Settings.View().Access
	} else if !c.dryRun || !fault.Is(err, fault.NotFound) {
		return err
	}

	err = c.offer(&c.PythonCache, provider.SetsEnvironment(c.provider), "A Python cache in a skill's folder counts as a change of the skill. Keep the caches elsewhere?")
	if err != nil {
		return err
	}
	if err := c.offer(&c.Trust, c.provider == capability.Codex, "Codex skips a hook until you have reviewed it. Count the changes shown next as that review?"); err != nil {
		return err
	}
	preview, err := config.Installer().PreviewConnect(c.provider, c.Options, access)
	if err != nil {
		return err
	}
	if agreed, err := c.agree(preview); !agreed {
		return err
	}
	if err := s.Hooks.Connect(ctx, account.System, c.provider, c.Options, preview.Stamp); err != nil {
		return err
	}
	next := "Start a new session of " + title + " to use it."
	if config.Machine.HookSetup(c.provider).Untrusted {
		next = "One step is left: Codex skips the hooks, without a warning, until you trust them.\n" +
			"Type /hooks in Codex, or run `interlock connect codex --trust`."
	}
	if err := say(c.cmd, "%s is connected, and the hook passed its test run. %s", title, next); err != nil {
		return err
	}
	if s.Settings.View().Adopted {
		return say(c.cmd, "Its servers and skills ask until they are approved, in the station's Catalog.")
	}
	return c.approveInstalled(config)
}

func (c *connecting) approveInstalled(config station.Config) error {
	_, stopped := station.Address(config.Data)
	if err := c.offer(&c.approve, stopped == nil, "Approve the servers and skills that it has today, as they stand, so that only changes ask?"); err != nil {
		return err
	}
	if !c.approve {
		return say(c.cmd, "Its servers and skills ask until they are approved: in the Catalog, or all as they stand with --approve-installed.")
	}
	approved, err := call(c.cmd, api.ApproveInstalled, c.provider)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, ref := range approved {
		rows = append(rows, []string{string(ref.Kind), ref.Name, ref.Digest.Short()})
	}
	return printTable(c.cmd, "Nothing was waiting for approval.", []string{"APPROVED", "NAME", "DIGEST"}, rows)
}

func (c *connecting) disconnect(config station.Config) error {
	preview, err := config.Installer().PreviewDisconnect(c.provider)
	if err != nil {
		return err
	}
	if agreed, err := c.agree(preview); !agreed {
		return err
	}
	if err := preview.Apply(); err != nil {
		return err
	}
	// This is the way out of a broken database, so it is recorded only if it can be.
	if s, err := station.OpenExisting(c.cmd.Context(), config); err == nil {
		_ = errors.Join(s.Hooks.Record(c.cmd.Context(), account.System, "Disconnected", preview), s.Close())
	}
	return say(c.cmd, "%s is disconnected. Sessions that are open may keep the hooks until they end.", c.provider.Title())
}
