package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"interlock/internal/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return say(cmd, "interlock %s (%s, %s/%s)", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		}}
}
