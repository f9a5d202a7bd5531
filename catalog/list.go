package catalog

import (
	"context"
	"iter"

	"github.com/stocktake/stocktake/internal/listing"
	"github.com/stocktake/stocktake/internal/stream"
)

// ListOptions selects the assets of a listing. The zero value lists the children.
type ListOptions struct {
	// Recursive lists all descendants, each before what it holds.
	Recursive bool
	// Kind and Status, unless empty, keep only such assets. Deleted ones are listed
	// only if Status asks for them. [Missing] takes in those that have gone and that the
	// policy [Report] keeps present.
	Kind   Kind
	Status Status
	// Filter, unless empty, keeps only the assets that meet it.
	Filter Filter
	// After is the key of the last asset of the previous page.
	After Key
	// Limit is the most to list; zero means all.
	Limit int
}

// List yields what is under key; with no key, the systems. Columns come in the
// source's order and all else by name. It reads a page at a time and holds no
// transaction open while it yields, so the loop may write.
func (c *Catalog) List(ctx context.Context, key Key, options ListOptions) iter.Seq2[Asset, error] {
	return stream.Of(options.Limit, func(emit func(Asset) error) error {
		return listing.Run(ctx, c.engine(), key, listing.Options(options), emit)
	})
}
