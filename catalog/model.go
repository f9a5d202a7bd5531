package catalog

import (
	"context"
	"fmt"

	"github.com/stocktake/stocktake/internal/engine"
)

// Model returns the catalogue's metamodel.
func (c *Catalog) Model(ctx context.Context) (Model, error) {
	return reading(ctx, c, func(v *engine.View) (Model, error) { return v.Model(ctx) })
}

// ExtendModel adds the kinds, attributes and relation types that the model lacks, and
// returns them. What it has stays as it is. Links that were waiting for a relation
// are placed if they now can be.
func (c *Catalog) ExtendModel(ctx context.Context, more Model) (added Model, err error) {
	err = c.engine().Write(ctx, ChangeModel, func(tx *engine.Tx) error {
		added, err = tx.ExtendModel(ctx, more)
		if !added.IsZero() {
			tx.Audit("model.extend", "", fmt.Sprintf("%d kinds, %d relation types", len(added.Kinds), len(added.Relations)))
		}
		return err
	})
	return added, err
}
