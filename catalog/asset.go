package catalog

import (
	"context"

	"github.com/stocktake/stocktake/internal/engine"
)

// Get returns the asset at key, which may be a key that it had before a rename. It
// fails with a [*NotFoundError].
func (c *Catalog) Get(ctx context.Context, key Key) (asset Asset, err error) {
	err = c.engine().Read(ctx, ViewAssets, func(v *engine.View) error {
		found, err := v.Lookup(ctx, key)
		if err == nil {
			asset = found.Asset(found.Key)
		}
		return err
	})
	return asset, err
}

// GetByID returns the asset with the given id, deleted or not.
func (c *Catalog) GetByID(ctx context.Context, id ID) (asset Asset, err error) {
	err = c.engine().Read(ctx, ViewAssets, func(v *engine.View) error {
		found, err := v.Find(ctx, id)
		if err == nil {
			asset = found.Asset(found.Key)
		}
		return err
	})
	return asset, err
}
