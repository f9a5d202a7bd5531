package lineage

import (
	"context"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/joins"
)

// A ForeignKey is one key of one table, with all its columns.
type ForeignKey struct {
	// From is the referring table, and To the one that it refers to.
	From, To     catalog.Key
	FromID, ToID catalog.ID
	// Columns are in the order of those of To. There are none for a link that a person drew between the tables.
	Columns []catalog.ColumnPair
	// Optional is set if a row of From may refer to nothing: a column is not known to be NOT NULL.
	// Unique is set if at most one row of From refers to each row of To.
	Optional, Unique bool
}

// ForeignKeys lists those with an end at or under key, in the order of their tables; with no key, all.
func (g *Graph) ForeignKeys(ctx context.Context, key catalog.Key) (keys []ForeignKey, err error) {
	err = g.core.Read(ctx, catalog.ViewAssets, func(v *engine.View) error {
		records := []catalog.ID{0}
		if len(key) > 0 {
			top, err := v.Lookup(ctx, key)
			if err != nil {
				return err
			}
			records[0] = top.Record.ID
		}
		err := v.Descend(ctx, []catalog.ID{records[0]}, func(rec *catalog.Record) bool {
			records = append(records, rec.ID)
			return true
		})
		if err != nil {
			return err
		}
		found, err := joins.ForeignKeys(ctx, v, records)
		for _, one := range found {
			keys = append(keys, ForeignKey(one))
		}
		return err
	})
	return keys, err
}
