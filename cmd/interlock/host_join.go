package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"interlock/internal/configfile"
	"interlock/internal/fault"
	"interlock/internal/fleet"
	"interlock/internal/station"
)

// maxInvitation is more than the longest takes in any encoding.
const maxInvitation = 128 << 10

// asOwner works on the data folder while nothing serves it. Holding it is the permission.
func asOwner(cmd *cobra.Command, work func(*station.Station) error) (err error) {
	config, err := stationConfig(cmd)
	if err != nil {
		return err
	}
	claim, err := station.ClaimFolder(cmd.Context(), config.Data)
	if fault.Is(err, fault.Conflict) {
		return fault.New(fault.Conflict, "Interlock is serving %s. Stop `interlock serve` first, or run `interlock service uninstall`, and start it again afterwards.", config.Data)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, claim.Release()) }()
	s, err := station.Open(cmd.Context(), config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	return work(s)
}

// ownerFlags gives the command the owner's choices. The result changes those that were given, and asks for the rest if told to.
func ownerFlags(cmd *cobra.Command) (choose func(choices *fleet.Choices, ask bool) error) {
	flags := cmd.Flags()
	tasks := flags.Bool("accept-tasks", false, "let the station start coding agents and make test calls here, as you")
	installs := flags.Bool("accept-installs", false, "let the station install approved skills and server configurations here")
	port := flags.Int("port", 0, "the loopback port of this host's endpoint")
	return func(choices *fleet.Choices, ask bool) error {
		settle := func(flag string, given bool, choice *bool, question string) (err error) {
			if flags.Changed(flag) {
				*choice = given
			} else if ask {
				*choice, err = agrees(cmd, question)
			}
			return err
		}
		choices.Port = *port
		if err := settle("accept-tasks", *tasks, &choices.Accepts.Tasks, "May the station start coding agents and make test calls on this computer, as you?"); err != nil {
			return err
		}
		return settle("accept-installs", *installs, &choices.Accepts.Installs, "May the station install approved skills and server configurations here?")
	}
}

func hostJoinCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "join INVITATION", Short: "Pair this computer with a station; - reads the invitation from standard input", Args: arguments(1, -1)}
	name := cmd.Flags().String("name", "", "what the station calls this host (default: the computer's name)")
	choose := ownerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		how := fleet.Joining{Invitation: strings.Join(args, ""), Name: *name}
		if err := choose(&how.Choices, atTerminal()); err != nil {
			return err
		}
		if how.Invitation == "-" {
			input, err := readStdin(cmd, maxInvitation)
			if err != nil {
				return err
			}
			how.Invitation = string(configfile.Text(input))
		}
		return asOwner(cmd, func(s *station.Station) error {
			if err := s.Fleet.Join(cmd.Context(), how); err != nil {
				return err
			}
			return say(cmd, "Joined %s as %s. The station's policy holds here from now on, and it gets this computer's events.\n%s\n"+
				"Next: `interlock serve` or `interlock service install`, then `interlock connect PROVIDER`.", s.Fleet.Link().Station, s.Fleet.Name(s.Store.Host), describeChoices(s))
		})
	}
	return cmd
}

func describeChoices(s *station.Station) string {
	return s.Fleet.Self().Accepts.Sentence() + " Its endpoint is at " + s.Settings.View().Access.URL() + " while agent access is on."
}

func hostSetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "set", Short: "Change what this host accepts, or its port; --accept-tasks=false takes one back", Args: arguments(0, 0)}
	choose := ownerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return asOwner(cmd, func(s *station.Station) error {
			choices := fleet.Choices{Accepts: s.Fleet.Self().Accepts}
			if err := errors.Join(choose(&choices, false), s.Fleet.Choose(cmd.Context(), choices)); err != nil {
				return err
			}
			return say(cmd, "%s", describeChoices(s))
		})
	}
	return cmd
}

func hostLeaveCommand() *cobra.Command {
	return &cobra.Command{Use: "leave", Short: "Leave the station, and follow this computer's own settings again", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return asOwner(cmd, func(s *station.Station) error {
				told, err := s.Leave(cmd.Context())
				if err != nil {
					return err
				}
				if !told {
					cmd.PrintErrln("The station did not hear of it. Unless an admin has revoked this host, it is listed there as offline.")
				}
				return say(cmd, "Left. This computer follows its own settings again.")
			})
		}}
}
