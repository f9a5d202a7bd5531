package catalog

import (
	"cmp"
	"context"

	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/inherit"
)

// Delete deletes the asset at key and all that it holds, whatever their status. They
// can be restored, and a source that still shows them revives them.
func (c *Catalog) Delete(ctx context.Context, key Key) (done Deletion, err error) {
	err = c.engine().Update(ctx, func(tx *engine.Tx) error {
		found, err := tx.LookupFor(ctx, key, DeleteAssets)
		if err == nil {
			err = cmp.Or(tx.RequireOver(ctx, found.Key, engine.ToDelete(found.Node)...), engine.CheckDeletable(found))
		}
		if err != nil {
			return err
		}
		var ids []ID
		err = tx.Within(ctx, found, func(n *store.Node) bool {
			ids = append(ids, n.ID)
			return false
		})
		if err == nil {
			done, err = tx.Delete(ctx, ids, "deleted by hand")
		}
		return err
	})
	return done, err
}

// Purge removes the tombstones, history and activity that are older than
// Settings.RetentionDays. Every sync ends with it.
func (c *Catalog) Purge(ctx context.Context) (purged Purged, err error) {
	err = c.engine().Write(ctx, ManageAccess, func(tx *engine.Tx) error {
		purged, err = tx.Purge(ctx)
		return err
	})
	return purged, err
}

// Restore brings back a deleted asset, with its curation and links, together with
// what was deleted inside it at the same time. If its source still lacks it, it comes
// back missing, and held so that the next sync does not delete it again.
func (c *Catalog) Restore(ctx context.Context, key Key) (asset Asset, err error) {
	err = c.engine().Update(ctx, func(tx *engine.Tx) error {
		if err := tx.RequireSomewhere(ctx, DeleteAssets); err != nil {
			return err
		}
		found, err := tx.Seen(ctx, key, (*engine.View).LookupDeleted)
		if err != nil {
			return err
		}
		if found.Node == nil {
			if found, err = tx.LookupSeen(ctx, key); err == nil {
				err = Errorf(ErrConflict, "%s is not deleted: it is %s", found.Key, found.Status)
			}
			return err
		}
		if err := tx.RequireOver(ctx, found.Key, DeleteAssets); err != nil {
			return err
		}
		if err := tx.Restore(ctx, found, HoldRestored); err != nil {
			return err
		}
		if found, err = tx.Find(ctx, found.ID); err == nil {
			asset, err = inherit.Asset(ctx, tx.View, found)
		}
		return err
	})
	return asset, err
}
