package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"interlock/internal/doctor"
	"interlock/internal/station"
)

func doctorCommand() *cobra.Command {
	var asJSON *bool
	cmd := onStation("doctor", "Check Interlock, the transport, and each provider's entry and hooks", func(cmd *cobra.Command, config station.Config) error {
		checks := doctor.Examine(cmd.Context(), config)
		var rows [][]string
		var failed []string
		for _, check := range checks {
			finding := strings.ToUpper(string(check.Finding[:1])) + string(check.Finding[1:])
			if check.Failed {
				finding, failed = finding+" (!)", append(failed, check.Part+": "+check.Name)
			}
			rows = append(rows, []string{check.Part, check.Name, finding, check.Detail})
			if check.Fix != "" {
				rows = append(rows, []string{"", "", "", "→ " + check.Fix})
			}
		}
		var failure error
		if len(failed) > 0 {
			failure = fmt.Errorf("failed: %s", strings.Join(failed, "; "))
		}
		if *asJSON {
			return cmp.Or(printJSON(cmd, checks), failure)
		}
		return cmp.Or(printTable(cmd, "", []string{"PART", "CHECK", "PASSED", "EVIDENCE"}, rows), failure)
	})
	asJSON = jsonFlag(cmd)
	return cmd
}
