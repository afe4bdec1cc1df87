package catalog

import "context"

// TakePublication is what the station does with a host's report of its catalog.
func (c *Catalog) TakePublication(ctx context.Context, host string, body []byte) error {
	return c.takePublication(ctx, host, body)
}
