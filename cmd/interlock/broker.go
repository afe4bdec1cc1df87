package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/broker"
	"interlock/internal/policy"
)

func brokerCommand() *cobra.Command {
	remove := &cobra.Command{Use: "remove NAME", Short: "Remove an operation", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := call(cmd, api.RemoveOperation, args[0]); err != nil {
				return err
			}
			return say(cmd, "Removed %s", args[0])
		}}
	return parent("broker", "Let agents use a secret without having it",
		brokerListCommand(), brokerAddCommand(), brokerCallCommand(), remove, brokerRouteCommand(), brokerPriceCommand())
}

func brokerListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the operations, the model routes and the prices", Args: arguments(0, 0)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		overview, err := call(cmd, api.ShowBroker, api.None{})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, overview)
		}
		var rows [][]string
		var notes []string
		for _, o := range overview.Operations {
			rows = append(rows, []string{o.Operation.Name, o.Decision.Title(), o.Operation.Secret, o.Operation.Method + " " + o.Operation.URL})
			if o.Problem != "" {
				notes = append(notes, o.Operation.Name+": "+o.Problem)
			}
		}
		if err := printTable(cmd, "No operations. Add one with `interlock broker add`.", []string{"NAME", "DECISION", "SECRET", "REQUEST"}, rows); err != nil {
			return err
		}
		for _, route := range overview.Routes {
			state := "off"
			if route.On {
				state = strings.TrimSpace(route.String() + ". " + route.Problem)
			}
			notes = append(notes, route.API.Title()+" model route: "+state)
		}
		for _, price := range overview.Prices {
			notes = append(notes, price.Model+": "+price.String())
		}
		for _, model := range overview.Unpriced {
			notes = append(notes, model+": no price")
		}
		notes = append(notes, overview.Separation.Standing.Title()+". "+strings.Join(overview.Separation.Evidence, " "))
		return say(cmd, "\n%s", strings.TrimSpace(strings.Join(notes, "\n")))
	}
	return cmd
}

func brokerAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME METHOD URL --secret NAME", Short: "Bind a use-only secret to one request, as a tool", Args: arguments(3, 3),
		Example: "  interlock broker add create_issue POST 'https://api.github.com/repos/acme/{repo}/issues' \\\n" +
			"    --secret GITHUB_TOKEN --param 'repo: app|site' --param title --param 'labels?: list'",
	}
	var draft broker.Draft
	flags := cmd.Flags()
	flags.StringVar(&draft.Secret, "secret", "", "the name of a use-only secret")
	flags.StringVar(&draft.Place, "place", broker.DefaultPlace, "where the secret goes: a header, '?name' or 'basic USER'")
	flags.StringVar(&draft.Description, "description", "", "what agents are told of the tool")
	flags.StringVar(&draft.Project, "project", "", "the only project that may use it")
	flags.StringVar(&draft.Body, "body", "", `a JSON object of fixed members, in which "{name}" places a parameter`)
	flags.BoolVar(&draft.Form, "form", false, "send the body as a form")
	flags.BoolVar(&draft.Replace, "replace", false, "replace the operation that has this name")
	parameters := flags.StringArray("param", nil, "a parameter, as 'name[?]: type [# help]'")
	headers := flags.StringArray("header", nil, "a fixed header, as 'Name: value'")
	allow := flags.Bool("allow", false, "let agents call it without asking a person")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		draft.Name, draft.Method, draft.URL = args[0], args[1], args[2]
		draft.Parameters, draft.Headers = strings.Join(*parameters, "\n"), strings.Join(*headers, "\n")
		if *allow {
			draft.Decision = policy.Allow
		}
		saved, err := call(cmd, api.SaveOperation, draft)
		if err != nil {
			return err
		}
		return say(cmd, "Saved. Agents have the tool %s while the Broker area is open.\n%s", saved.Name, saved.Reason)
	}
	return cmd
}

func brokerCallCommand() *cobra.Command {
	return &cobra.Command{Use: "call NAME [PARAMETER=VALUE]...", Short: "Make a real test call of an operation", Args: arguments(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			trial := api.OperationTrial{Operation: args[0]}
			for _, arg := range args[1:] {
				name, text, ok := strings.Cut(arg, "=")
				if !ok {
					return usageError(cmd, fmt.Sprintf("%q is not PARAMETER=VALUE", arg))
				}
				trial.Fields = append(trial.Fields, broker.Field{Name: name, Text: text})
			}
			reply, err := call(cmd, api.TryOperation, trial)
			switch {
			case err != nil:
				return err
			case !reply.OK():
				return errors.New(reply.String())
			}
			return say(cmd, "%s", reply)
		}}
}
