package account

import "context"

type bearerKey struct{}

// WithBearer returns a context that says who made a request.
func WithBearer(ctx context.Context, bearer Bearer) context.Context {
	return context.WithValue(ctx, bearerKey{}, bearer)
}

// BearerIn returns who made the request, or the zero Bearer, who may do nothing.
func BearerIn(ctx context.Context) Bearer {
	bearer, _ := ctx.Value(bearerKey{}).(Bearer)
	return bearer
}

// ActorIn returns the actor of BearerIn.
func ActorIn(ctx context.Context) Actor { return BearerIn(ctx).Actor }
