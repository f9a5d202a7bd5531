package catalog

import (
	"context"

	"github.com/stocktake/stocktake/internal/engine"
)

// Settings returns the catalogue's settings.
func (c *Catalog) Settings(ctx context.Context) (Settings, error) {
	return reading(ctx, c, func(v *engine.View) (Settings, error) { return v.Settings(ctx) })
}

// Configure lets edit change the settings, and returns them. See [Version] for read.
func (c *Catalog) Configure(ctx context.Context, edit func(*Settings), read ...Version) (settings Settings, err error) {
	err = c.engine().Update(ctx, func(tx *engine.Tx) error {
		settings, err = tx.Configure(ctx, edit, read...)
		return err
	})
	return settings, err
}
