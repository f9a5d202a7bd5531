package catalog

import (
	"context"
	"io"

	"github.com/stocktake/stocktake/internal/engine"
)

// Export writes the whole catalogue as it stands at one moment, as JSON Lines: assets with
// their ids, links, history, sources and runs. Secrets stay encrypted.
func (c *Catalog) Export(ctx context.Context, w io.Writer) (moved ExportCounts, err error) {
	err = c.engine().Read(ctx, ManageAccess, func(v *engine.View) error {
		moved, err = v.Export(ctx, w)
		return err
	})
	return moved, err
}

// Import fills an empty catalogue from an export, whichever store made it. It is one
// transaction: a file that is damaged or cut short leaves the catalogue empty. Users that the
// catalogue has already, as that of a server does, stay as they are beside the export's.
func (c *Catalog) Import(ctx context.Context, r io.Reader) (moved ExportCounts, err error) {
	err = c.engine().Write(ctx, ManageAccess, func(tx *engine.Tx) error {
		moved, err = tx.Import(ctx, r)
		return err
	})
	if err != nil {
		return ExportCounts{}, err
	}
	return moved, nil
}
