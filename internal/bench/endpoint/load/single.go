package load

import (
	"context"
	"fmt"

	"interlock/internal/wire"
)

// Call calls the target's tool once, with a JSON object, and returns the text of its result.
func (t Target) Call(ctx context.Context, arguments string) (text string, err error) {
	res, err := t.once(ctx, wire.CallTool, fmt.Sprintf(`"name":%q,"arguments":%s`, t.Tool, arguments))
	if err != nil {
		return "", err
	}
	for _, content := range res.Content {
		text += content.Text
	}
	if res.IsError {
		return "", fmt.Errorf("the tool failed: %s", text)
	}
	return text, nil
}

// Tools lists the names of the target's tools.
func (t Target) Tools(ctx context.Context) (names []string, err error) {
	res, err := t.once(ctx, wire.ListTools, "")
	if err != nil {
		return nil, err
	}
	for _, tool := range res.Tools {
		names = append(names, tool.Name)
	}
	return names, nil
}

func (t Target) once(ctx context.Context, method, members string) (*result, error) {
	s, err := dial(ctx, t)
	if err != nil {
		return nil, err
	}
	defer s.close()
	return s.request(ctx, method, members)
}
