package catalog

import (
	"context"
	"fmt"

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

// An AssetEdit is an [Annotation] of the asset at Key. See [Version] for Read.
type AssetEdit struct {
	Key Key
	Annotation
	Read []Version
}

// AnnotateAll is [Catalog.Annotate] for several assets, such as a table and its columns. It makes all
// of the edits or none, and its error names the asset whose edit was refused.
func (c *Catalog) AnnotateAll(ctx context.Context, edits ...AssetEdit) error {
	keys := make([]Key, len(edits))
	for i := range edits {
		keys[i] = edits[i].Key
	}
	return c.engine().Update(ctx, func(tx *engine.Tx) error {
		if err := tx.RequireSomewhere(ctx, Curate); err != nil {
			return err
		}
		ids, err := tx.Locate(ctx, keys)
		if err != nil {
			return err
		}
		results, err := tx.AnnotateEach(ctx, ids, func(i int, found engine.Found) (Annotation, error) {
			return edits[i].Annotation, found.Curation().Version().Check("what is written on it", edits[i].Read)
		})
		if err != nil {
			return err
		}
		for i, result := range results {
			switch {
			case !result.Found:
				return Errorf(ErrNotFound, "nothing was saved, since there is no asset %s", keys[i])
			case result.Err != nil:
				return fmt.Errorf("%s: %w", keys[i], result.Err)
			}
		}
		return nil
	})
}
