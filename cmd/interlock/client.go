package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"interlock/handlers/api"
	"interlock/internal/fault"
	"interlock/internal/station"
)

// client calls the running server. Its credential lives only in this process.
type client struct {
	cmd       *cobra.Command
	address   string
	authorize func(*http.Request)
}

// apiToken is what INTERLOCK_TOKEN held when the program started.
var apiToken string

// takeToken moves the token out of the environment, which libraries pass on to the programs that they start.
func takeToken() {
	apiToken = strings.TrimSpace(os.Getenv(station.TokenVariable))
	_ = os.Unsetenv(station.TokenVariable) // it fails only for a malformed name
}

// dial finds the server and the user's credential, asking for it if need be.
func dial(cmd *cobra.Command) (*client, error) {
	dir, err := dataFolderOf(cmd)
	if err != nil {
		return nil, err
	}
	c := &client{cmd: cmd}
	if c.address, err = station.Address(dir); err != nil {
		return nil, err
	}
	if apiToken != "" {
		c.authorize = func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+apiToken) }
		return c, nil
	}
	if isJoined(cmd) {
		c.authorize = func(*http.Request) {} // a host has no users, and says where to go
		return c, nil
	}
	if !atTerminal() {
		return nil, fault.New(fault.Unauthenticated, "Set INTERLOCK_TOKEN to an API token from your account page, or run this at a terminal to sign in.")
	}
	name, err := prompt(cmd, "Name: ")
	if err != nil {
		return nil, err
	}
	password, err := promptHidden(cmd, "Password: ")
	c.authorize = func(r *http.Request) { r.SetBasicAuth(name, password) }
	return c, err
}

// isJoined reports whether the data folder is known to be a joined host's.
func isJoined(cmd *cobra.Command) bool {
	config, err := stationConfig(cmd)
	if err != nil {
		return false
	}
	s, err := station.OpenExisting(cmd.Context(), config)
	if err != nil {
		return false
	}
	defer func() { _ = s.Close() }() // it was only read
	return s.Settings.View().Adopted
}

// call performs a command's only operation.
func call[In, Out any](cmd *cobra.Command, operation api.Operation[In, Out], in In) (out Out, err error) {
	c, err := dial(cmd)
	if err != nil {
		return out, err
	}
	return perform(c, operation, in)
}

// perform performs one of a command's operations.
func perform[In, Out any](c *client, operation api.Operation[In, Out], in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, fmt.Errorf("the input is not valid text: %w", err)
	}
	request, err := http.NewRequestWithContext(c.cmd.Context(), http.MethodPost, "http://"+c.address+operation.Path, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	request.Header.Set("Content-Type", "application/json")
	c.authorize(request)
	// A bare transport follows no redirect and uses no proxy: the credential goes only here.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return out, fmt.Errorf("the server at %s did not answer: %w", c.address, err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		err := json.UnmarshalRead(response.Body, &out)
		return out, err
	}
	var failure api.Failure
	if json.UnmarshalRead(response.Body, &failure) != nil || failure.Message == "" {
		failure.Message = "The server answered " + response.Status + "."
	}
	return out, &fault.Error{Field: failure.Field, Message: failure.Message}
}
