package main

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
)

func projectCommand() *cobra.Command {
	url := &cobra.Command{Use: "url NAME", Short: "Print the endpoint URL that selects a project's policy; it is a secret", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			url, err := call(cmd, api.ProjectURL, args[0])
			if err != nil {
				return err
			}
			return say(cmd, "%s", url)
		}}
	return parent("project", "List, add and change projects", projectListCommand(), projectAddCommand(), url, projectRenameCommand(),
		projectFolderCommand(), projectRemoveCommand(), projectWantCommand(), projectWantsCommand())
}

func projectListCommand() *cobra.Command {
	return listCommand("list", "List the projects", api.ListProjects, table[api.Project]{
		empty:   "No projects. Add one with `interlock project add DIR`.",
		heading: []string{"NAME", "FOLDER"},
		row: func(project api.Project) []string {
			var folders []string
			if project.Folder != "" {
				folders = append(folders, project.Folder)
			}
			for _, host := range slices.Sorted(maps.Keys(project.Elsewhere)) {
				folders = append(folders, project.Elsewhere[host]+" on "+host)
			}
			return []string{project.Name, strings.Join(folders, ", ")}
		},
	})
}

func projectAddCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add DIR", Short: "Make a project of a folder", Args: arguments(1, 1)}
	name := cmd.Flags().String("name", "", "its name (default: the folder's)")
	host := cmd.Flags().String("host", "", "a joined host, on which DIR is a full path (default: this computer)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		folder := args[0]
		if *host == "" {
			if folder, err = filepath.Abs(folder); err != nil {
				return err
			}
		}
		project, err := call(cmd, api.AddProject, api.Project{Name: *name, Folder: folder, Host: *host})
		if err != nil {
			return err
		}
		return say(cmd, "Added %s at %s", project.Name, project.Folder)
	}
	return cmd
}
