package catalog

import (
	"context"

	"github.com/stocktake/stocktake/internal/engine"
)

// Settings returns the catalogue's settings.
func (c *Catalog) Settings(ctx context.Context) (settings Settings, err error) {
	err = c.engine().Read(ctx, ViewAssets, func(v *engine.View) error {
		settings, err = v.Settings(ctx)
		return err
	})
	return settings, err
}

// Configure lets edit change the settings, and returns them. See [Version] for read.
func (c *Catalog) Configure(ctx context.Context, edit func(*Settings), read ...Version) (settings Settings, err error) {
	err = c.engine().Update(ctx, func(tx *engine.Tx) error {
		settings, err = tx.Configure(ctx, edit, read...)
		return err
	})
	return settings, err
}
