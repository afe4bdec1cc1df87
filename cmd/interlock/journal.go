package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/journal"
	"interlock/internal/settings"
)

func journalCommand() *cobra.Command {
	return parent("journal", "Check the journal, and set what it keeps", journalVerifyCommand(), journalKeepCommand())
}

func journalVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "verify [MARK]...", Short: "Check that no row was changed or removed, and that the totals agree", Args: arguments(0, -1),
		Long: "Check that no row was changed or removed, and that the totals agree.\n\n" +
			"Somebody who can write the database can also forge its hashes. To rule that out, keep\n" +
			"the marks that this prints on another computer, and give them to a later check.",
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, marks []string) error {
		check, err := call(cmd, api.VerifyJournal, marks)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd, check)
		} else if len(check.Problems) == 0 {
			err = printCheck(cmd, check)
		}
		if len(check.Problems) > 0 {
			return errors.New("the journal is not intact:\n  " + strings.Join(check.Problems, "\n  "))
		}
		return err
	}
	return cmd
}

func printCheck(cmd *cobra.Command, check journal.Check) error {
	rows := make([][]string, len(check.Hosts))
	for i, host := range check.Hosts {
		rows[i] = []string{host.Host, strconv.FormatInt(host.Rows, 10), strconv.FormatInt(host.Expired, 10), host.Mark}
	}
	verdict := "The journal is intact."
	if !check.Expired.IsZero() {
		verdict += fmt.Sprintf(" Calls up to %s have expired.", localTime(check.Expired))
	}
	return errors.Join(say(cmd, "%s", verdict), printTable(cmd, "It has no rows.", []string{"HOST", "ROWS", "EXPIRED", "MARK"}, rows))
}

func journalKeepCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "keep", Short: "Show or set how long calls and daily totals are kept", Args: arguments(0, 0)}
	var given settings.Retention
	cmd.Flags().IntVar(&given.DetailDays, "calls", 0, "keep each call for this many days; older ones go at once")
	cmd.Flags().IntVar(&given.DailyDays, "daily", 0, "keep totals by day for this many days; those by month stay")
	cmd.Flags().IntVar(&given.GiB, "gib", 0, "let the oldest calls go early past this size")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := dial(cmd)
		if err != nil {
			return err
		}
		now, err := perform(c, api.ShowRetention, api.None{})
		pick := func(flag string, given, present int) int {
			if cmd.Flags().Changed(flag) {
				return given
			}
			return present
		}
		next := settings.Retention{
			DetailDays: pick("calls", given.DetailDays, now.DetailDays), DailyDays: pick("daily", given.DailyDays, now.DailyDays), GiB: pick("gib", given.GiB, now.GiB),
		}
		if err == nil && next != now {
			_, err = perform(c, api.SetRetention, next)
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, next)
		}
		return say(cmd, "%s", next)
	}
	return cmd
}
