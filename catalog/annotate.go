package catalog

import (
	"context"

	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/inherit"
)

// Annotate edits what people wrote about the asset at key, and returns the asset. See [Version]
// for read.
func (c *Catalog) Annotate(ctx context.Context, key Key, edit Annotation, read ...Version) (asset Asset, err error) {
	err = c.engine().Update(ctx, func(tx *engine.Tx) error {
		found, err := tx.Annotate(ctx, key, edit, read...)
		if err == nil {
			asset, err = inherit.Asset(ctx, tx.View, found)
		}
		return err
	})
	return asset, err
}
