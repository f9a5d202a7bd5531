package catalog_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/internal/stream"
)

// Whatever is taken in can be listed, searched and exported.
func FuzzImport(f *testing.F) {
	var export bytes.Buffer
	_, err := shop().Export(f.Context(), &export)
	require.NoError(f, err)
	f.Add(export.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		ctx, c := t.Context(), catalog.New(memstore.New(), catalog.Options{})
		moved, err := c.Import(ctx, bytes.NewReader(data))
		if err != nil {
			require.ErrorIs(t, err, catalog.ErrInvalid)
			return
		}
		_, err = stream.Collect(c.List(ctx, nil, catalog.ListOptions{Recursive: true}))
		require.NoError(t, err)
		_, err = stream.Collect(c.Links(ctx, nil, catalog.LinkOptions{}))
		require.NoError(t, err)
		_, err = stream.Collect(c.Search(ctx, "sales.id", catalog.SearchOptions{}))
		require.NoError(t, err)
		again, err := c.Export(ctx, new(bytes.Buffer))
		require.NoError(t, err)
		require.Equal(t, moved.Assets, again.Assets)
	})
}
