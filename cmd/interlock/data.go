package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"interlock/internal/fault"
	"interlock/internal/provider"
	"interlock/internal/station"
)

// dataFolder returns the absolute path of the data folder, given the flag's value.
func dataFolder(flag string) (string, error) {
	if dir := cmp.Or(flag, os.Getenv("INTERLOCK_DATA")); dir != "" {
		return filepath.Abs(dir)
	}
	base, err := os.UserConfigDir()
	if err != nil {
		return "", fault.New(fault.Unavailable, "Your configuration folder is unknown: %v. Name a data folder with --data.", err)
	}
	return filepath.Join(base, "interlock"), nil
}

func dataFolderOf(cmd *cobra.Command) (string, error) {
	return dataFolder(cmd.Flag("data").Value.String())
}

// stationConfig describes the station that the command works on.
func stationConfig(cmd *cobra.Command) (config station.Config, err error) {
	if config.Data, err = dataFolderOf(cmd); err == nil {
		config.Machine, err = provider.ThisMachine()
	}
	return config, err
}
