package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/capability"
	"interlock/internal/catalog"
	"interlock/internal/configfile"
	"interlock/internal/fault"
)

func serverCommand() *cobra.Command {
	return parent("server", "Put MCP servers behind the endpoint", serverAddCommand(), serverImportCommand(), serverInspectCommand(), serverRemoveCommand(),
		serverMoveCommand(), serverMoveBackCommand())
}

// placementFlags gives a command the flags that say how a server is offered.
func placementFlags(cmd *cobra.Command) *catalog.NewServer {
	var n catalog.NewServer
	cmd.Flags().BoolVar(&n.NoPrefix, "no-prefix", false, "offer its tools under their own names, not as NAME__tool")
	cmd.Flags().StringVar(&n.Project, "project", "", "offer it only to this project")
	cmd.Flags().BoolVar(&n.Replace, "replace", false, "replace a server of the same name")
	cmd.Flags().StringVar(&n.Reason, "reason", "", "why it is needed, for the reviewer")
	return &n
}

func serverAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME (-- COMMAND [ARG...] | --url URL)",
		Short: "Register a server; it waits for review, unstarted",
		Example: "  interlock server add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes\n" +
			"  interlock server add docs --url https://example.com/mcp --header 'Authorization: Bearer ${DOCS_TOKEN}'",
		Args: arguments(1, -1),
	}
	n := placementFlags(cmd)
	env := cmd.Flags().StringArray("env", nil, "a variable for its process, as `NAME=value`")
	headers := cmd.Flags().StringArray("header", nil, "a header for its requests, as `'Name: value'`")
	cmd.Flags().StringVar(&n.Server.URL, "url", "", "the address of a remote server")
	cmd.Flags().StringVar(&n.Server.Dir, "dir", "", "the folder that it starts in (default: its project's, or your home; this one if the command names a file here)")
	sse := cmd.Flags().Bool("sse", false, "the URL speaks the older SSE transport")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if n.Name = args[0]; len(args) > 1 {
			if cmd.ArgsLenAtDash() != 1 {
				return usageError(cmd, "put -- between the name and the command")
			}
			n.Server.Command, n.Server.Args = args[1], args[2:]
		}
		if *sse {
			n.Server.Transport = capability.SSE
		}
		if n.Server.Env, err = catalog.ParsePairs("env", *env); err != nil {
			return err
		}
		if n.Server.Headers, err = catalog.ParsePairs("headers", *headers); err != nil {
			return err
		}
		if n.Server.Dir != "" || n.Project == "" && namesFileHere(n.Server) {
			if n.Server.Dir, err = filepath.Abs(n.Server.Dir); err != nil {
				return err
			}
		}
		return addServers(cmd, []catalog.NewServer{*n})
	}
	return cmd
}

// namesFileHere reports whether a command line means something only in the current folder.
func namesFileHere(server capability.Server) bool {
	return slices.ContainsFunc(server.Words(), func(word string) bool {
		_, err := os.Stat(word)
		return err == nil && !filepath.IsAbs(word) && (word != server.Command || strings.ContainsAny(word, `/\`))
	})
}

func serverImportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "import FILE|-", Short: "Register the servers in a README's JSON snippet", Args: arguments(1, 1)}
	placement := placementFlags(cmd)
	name := cmd.Flags().String("name", "", "the name for a snippet's only server")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var snippet []byte
		if args[0] == "-" {
			snippet, err = readStdin(cmd, configfile.MaxSize)
		} else {
			snippet, err = configfile.ReadBytes(args[0])
		}
		if err != nil {
			return err
		}
		servers, err := catalog.ParseSnippet(snippet, *name)
		if err != nil {
			return err
		}
		for i, server := range servers {
			servers[i] = *placement
			servers[i].Name, servers[i].Server = server.Name, server.Server
		}
		return addServers(cmd, servers)
	}
	return cmd
}

func addServers(cmd *cobra.Command, servers []catalog.NewServer) error {
	added, err := call(cmd, api.AddServers, servers)
	for i, place := range added {
		err = cmp.Or(err, say(cmd, "Registered %s as %s.\nNothing was started. To use it: interlock approve mcp %[1]s", place.Name, place.Digest))
		if unpinned := servers[i].Server.Unpinned(); unpinned != nil {
			err = cmp.Or(err, say(cmd, "%s can fetch other code for %s under the same digest. To pin it, write %s.", unpinned.Launcher, unpinned.Package, unpinned.Pinned))
		}
	}
	return err
}

func serverInspectCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "inspect NAME", Short: "Start a server, list its tools and stop it, approving nothing", Args: arguments(1, 1)}
	refOf, host, asJSON := digestFlag(cmd), hostFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ref := refOf(string(capability.MCP), args[0])
		seen, err := call(cmd, api.InspectServer, api.OnHost{Ref: ref, Host: *host})
		switch receipt := seen.Receipt; {
		case err != nil:
			return err
		case !receipt.Initialized:
			return fault.New(fault.Unavailable, "%s", strings.TrimSpace(receipt.Name+" failed ("+string(receipt.Layer)+"): "+receipt.Error+"\n"+receipt.Output))
		case *asJSON:
			return printJSON(cmd, seen)
		}
		rows := make([][]string, len(seen.Tools))
		for i, tool := range seen.Tools {
			if rows[i] = []string{tool.Name, "", tool.Description}; tool.ClaimsRead {
				rows[i][1] = "read-only"
			}
		}
		return printTable(cmd, "It has no tools.", []string{"TOOL", "CLAIMS", "DESCRIPTION"}, rows)
	}
	return cmd
}

func serverRemoveCommand() *cobra.Command {
	return &cobra.Command{Use: "remove NAME", Short: "Stop a server and take it from behind the endpoint", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := call(cmd, api.RemoveServer, args[0]); err != nil {
				return err
			}
			return say(cmd, "Removed %s.", args[0])
		}}
}
