package areas

import (
	"context"
	"errors"

	"interlock/internal/capability"
	"interlock/internal/catalog"
)

func (s *Service) serverTools() []tool {
	return []tool{
		define(capability.AreaServers, "server_register", "Register an MCP server, by its command or its URL. It is not started until a person approves it.", s.register),
	}
}

type registration struct {
	Name    string   `json:"name"`
	Reason  string   `json:"reason" help:"What you need it for; a person reads this"`
	Command string   `json:"command,omitzero" help:"The program, without its arguments"`
	Args    []string `json:"args,omitzero"`
	Env     []string `json:"env,omitzero" help:"Each as NAME=value"`
	URL     string   `json:"url,omitzero"`
	Headers []string `json:"headers,omitzero" help:"Each as Name: value"`
}

func (s *Service) register(ctx context.Context, c caller, in registration) (string, error) {
	env, envErr := catalog.ParsePairs("env", in.Env)
	headers, headersErr := catalog.ParsePairs("headers", in.Headers)
	if err := errors.Join(envErr, headersErr); err != nil {
		return "", err
	}
	_, err := s.Catalog.AddServer(ctx, c.Actor, catalog.NewServer{
		Name: in.Name, Wish: catalog.Wish{Reason: in.Reason, Task: c.origin.Task},
		Server: capability.Server{Command: in.Command, Args: in.Args, Env: env, URL: in.URL, Headers: headers},
	})
	return "Registered. Its tools appear once a person has approved it in Interlock's Catalog.", err
}
