package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/environment"
)

func secretImportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "import FILE", Short: "Import a .env file, or - for standard input; what is not plainly a setting becomes a secret", Args: arguments(1, 1)}
	in := environment.Import{Kinds: map[string]environment.Kind{}}
	cmd.Flags().BoolVar(&in.Replace, "replace", false, "replace the values that are there already")
	cmd.Flags().BoolVar(&in.DryRun, "dry-run", false, "show what it would do, and save nothing")
	named := map[environment.Kind]*[]string{}
	for _, kind := range environment.Kinds {
		named[kind] = cmd.Flags().StringSlice(string(kind), nil, "the names to import as "+string(kind))
	}
	project, recipients, asJSON := scopeFlag(cmd), recipientFlags(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		in.Project = *project
		for _, kind := range environment.Kinds {
			for _, name := range *named[kind] {
				in.Kinds[name] = kind
			}
		}
		if in.Grants, err = recipients(); err != nil {
			return err
		}
		if in.File, err = readDotenv(cmd, args[0]); err != nil {
			return err
		}
		report, err := call(cmd, api.ImportEnvironment, in)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, report)
		}
		return printImport(cmd, report, in.DryRun)
	}
	return cmd
}

// readDotenv reads one byte past the limit, for the server to refuse.
func readDotenv(cmd *cobra.Command, path string) ([]byte, error) {
	if path == "-" {
		return readStdin(cmd, environment.MaxFile+1)
	}
	return readFile(path, environment.MaxFile)
}

func printImport(cmd *cobra.Command, report []environment.Imported, dryRun bool) error {
	rows := make([][]string, len(report))
	for i, row := range report {
		if rows[i] = []string{strconv.Itoa(row.Line), row.Name, string(row.Kind), string(row.Effect)}; row.Why != "" {
			rows[i][2], rows[i][3] = "", string(row.Effect)+": "+row.Why
		}
	}
	if err := printTable(cmd, "", []string{"LINE", "NAME", "KIND", "RESULT"}, rows); err != nil {
		return err
	}
	if dryRun {
		return say(cmd, "This was a dry run: nothing was saved.")
	}
	return say(cmd, "%s", environment.Tally(report))
}
