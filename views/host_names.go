package views

import "context"

type hostNamesKey struct{}

// WithHostNames returns a context in which components can name hosts. other returns the name of the host with an id, or
// "" for this computer.
func WithHostNames(ctx context.Context, other func(id string) string) context.Context {
	return context.WithValue(ctx, hostNamesKey{}, other)
}

// otherHost returns the name of a host, or "" if it is this computer.
func otherHost(ctx context.Context, id string) string {
	if other, ok := ctx.Value(hostNamesKey{}).(func(string) string); ok {
		return other(id)
	}
	return ""
}
