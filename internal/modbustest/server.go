package modbustest

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Reading is the state of the tank.
type Reading struct {
	Level    uint16 `json:"level"`
	Setpoint uint16 `json:"setpoint"`
	Pump     bool   `json:"pump"`
}

// Read asks the controller for each register.
func (c Controller) Read(ctx context.Context) (Reading, error) {
	level, levelErr := c.Input(ctx, Level)
	setpoint, setpointErr := c.Holding(ctx, Setpoint)
	pump, pumpErr := c.Holding(ctx, Pump)
	return Reading{level, setpoint, pump == 1}, cmp.Or(levelErr, setpointErr, pumpErr)
}

type setpointOrder struct {
	Percent uint16 `json:"percent"`
}

type pumpOrder struct {
	On bool `json:"on"`
}

// NewServer returns the MCP server of a controller. Reading and writing are
// separate tools, since a tool is the smallest thing that a rule can name.
func NewServer(c Controller) (*mcp.Server, error) {
	server := mcp.NewServer(&mcp.Implementation{Name: "tank", Version: "1"}, nil)
	write := func(ctx context.Context, register, value uint16) (Reading, error) {
		if err := c.Write(ctx, register, value); err != nil {
			return Reading{}, err
		}
		return c.Read(ctx)
	}
	mcp.AddTool(server, &mcp.Tool{Name: "read_tank", Description: "Read the level and the setpoint in per cent, and whether the pump runs.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, Reading, error) {
			reading, err := c.Read(ctx)
			return nil, reading, err
		})
	mcp.AddTool(server, &mcp.Tool{Name: "set_setpoint", Description: "Set the level that the pump aims for, in per cent."},
		func(ctx context.Context, _ *mcp.CallToolRequest, order setpointOrder) (*mcp.CallToolResult, Reading, error) {
			reading, err := write(ctx, Setpoint, order.Percent)
			return nil, reading, err
		})
	mcp.AddTool(server, &mcp.Tool{Name: "set_pump", Description: "Start or stop the pump."},
		func(ctx context.Context, _ *mcp.CallToolRequest, order pumpOrder) (*mcp.CallToolResult, Reading, error) {
			var value uint16
			if order.On {
				value = 1
			}
			reading, err := write(ctx, Pump, value)
			return nil, reading, err
		})
	return server, checkLoopback(string(c))
}
