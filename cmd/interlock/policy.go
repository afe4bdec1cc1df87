package main

import (
	"io"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/policy/policyfile"
)

func policyCommand() *cobra.Command {
	export := &cobra.Command{Use: "export", Short: "Print the policy as a file", Args: arguments(0, 0)}
	cmd := parent("policy", "Export and apply policy files", export, policyApplyCommand())
	project := cmd.PersistentFlags().String("project", "", "a project's policy, and not the station's")
	export.RunE = func(cmd *cobra.Command, _ []string) error {
		file, err := call(cmd, api.ExportPolicy, *project)
		if err == nil {
			_, err = io.WriteString(cmd.OutOrStdout(), file)
		}
		return err
	}
	return cmd
}

func policyApplyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "apply FILE", Short: "Save a policy file as a revision, if it passes its own tests", Args: arguments(1, 1)}
	dryRun := cmd.Flags().Bool("dry-run", false, "show what would change, and save nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		content, err := readFile(args[0], policyfile.MaxSize)
		if err != nil {
			return err
		}
		changes, err := call(cmd, api.ApplyPolicy, api.PolicyFile{Project: cmd.Flag("project").Value.String(), Content: content, DryRun: *dryRun})
		if err != nil {
			return err
		}
		for _, change := range changes {
			if err := say(cmd, "%s", change); err != nil {
				return err
			}
		}
		switch {
		case len(changes) == 0:
			return say(cmd, "Nothing changes.")
		case *dryRun:
			return say(cmd, "Nothing was saved.")
		}
		return say(cmd, "Saved.")
	}
	return cmd
}
