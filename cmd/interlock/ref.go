package main

import (
	"github.com/spf13/cobra"

	"interlock/internal/capability"
	"interlock/internal/catalog"
)

// digestFlag gives the command --digest, and returns what names a capability by that, a kind and a name.
func digestFlag(cmd *cobra.Command) func(kind, name string) catalog.Ref {
	digest := cmd.Flags().String("digest", "", "only this identity; its first digits are enough")
	return func(kind, name string) catalog.Ref {
		return catalog.Ref{Kind: capability.Kind(kind), Name: name, Digest: capability.Digest(*digest)}
	}
}

func hostFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("host", "", "on the host with this `NAME` (default: the nearest that has it)")
}
