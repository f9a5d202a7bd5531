package catalog

import (
	"context"

	"github.com/stocktake/stocktake/internal/engine"
)

// Properties returns the properties that are defined, ordered by name.
func (c *Catalog) Properties(ctx context.Context) ([]Property, error) {
	return reading(ctx, c, func(v *engine.View) ([]Property, error) { return v.Properties(ctx) })
}

// Property returns the one with a name in any letter case. It fails with [ErrNotFound].
func (c *Catalog) Property(ctx context.Context, name string) (Property, error) {
	defined, err := c.Properties(ctx)
	if err != nil {
		return Property{}, err
	}
	return engine.PropertyNamed(defined, name)
}

// SetProperty defines a property, or replaces its definition, and returns it. It needs [ChangeModel].
// The values that assets have are converted to fit; if one cannot be, it fails with [ErrConflict] and
// names the asset. See [Version] for read.
func (c *Catalog) SetProperty(ctx context.Context, property Property, read ...Version) (Property, error) {
	return writing(ctx, c, func(tx *engine.Tx) (Property, error) {
		defined, err := tx.SetProperty(ctx, property, read...)
		return defined.Value, err
	})
}

// RemoveOptions adjusts the removal of a property, a term or a tag.
type RemoveOptions struct {
	// Force takes it off the assets that it is written on, whose history keeps it. Otherwise the
	// removal fails with [ErrConflict] if there are any.
	Force bool
}

// RemoveProperty removes a property, and returns how many assets it was taken off.
func (c *Catalog) RemoveProperty(ctx context.Context, name string, options RemoveOptions) (assets int, err error) {
	return writing(ctx, c, func(tx *engine.Tx) (int, error) { return tx.RemoveProperty(ctx, name, options.Force) })
}
