package catalog

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/stream"
)

// Recent returns the last n changes of the feed, the newest first.
func (c *Catalog) Recent(ctx context.Context, n int) ([]Change, error) {
	after, err := reading(ctx, c, func(v *engine.View) (Serial, error) { return v.CursorBefore(ctx, n) })
	if err != nil || n <= 0 {
		return nil, err
	}
	changes, err := stream.Collect(c.Changes(ctx, ChangeOptions{After: after, Limit: n}))
	slices.Reverse(changes)
	return changes, err
}

// Version returns that of the whole catalogue, at the cost of one small read. While it stays the same, so
// do assets, links, terms, tags and properties, and what was worked out from them can be kept.
func (c *Catalog) Version(ctx context.Context) (Version, error) {
	return reading(ctx, c, func(v *engine.View) (Version, error) { return v.Version(ctx) })
}
