// Tank runs the two halves of the manual's industrial example.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"interlock/internal/modbustest"
)

const usage = `usage:
  tank simulate 127.0.0.1:PORT   be the controller
  tank mcp 127.0.0.1:PORT        be its MCP server, on standard input and output
  tank read 127.0.0.1:PORT       print its registers`

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New(usage)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	switch address := args[1]; args[0] {
	case "simulate":
		controller, err := modbustest.Simulate(ctx, address)
		if err != nil {
			return err
		}
		fmt.Println("The tank's controller listens on", controller)
		<-ctx.Done()
		return nil
	case "mcp":
		server, err := modbustest.NewServer(modbustest.Controller(address))
		if err != nil {
			return err
		}
		return server.Run(ctx, &mcp.StdioTransport{})
	case "read":
		reading, err := modbustest.Controller(address).Read(ctx)
		if err == nil {
			fmt.Printf("level %d%%, setpoint %d%%, pump on: %t\n", reading.Level, reading.Setpoint, reading.Pump)
		}
		return err
	}
	return errors.New(usage)
}
