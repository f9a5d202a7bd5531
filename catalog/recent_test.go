package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

func describing(key, text string, read ...catalog.Version) catalog.AssetEdit {
	return catalog.AssetEdit{Key: rig.Key(key), Annotation: catalog.Annotation{Description: &text}, Read: read}
}

func TestAnnotateAllMakesEveryEditOrNone(t *testing.T) {
	c, ctx := shop(), t.Context()
	const table, column = "pg.shop.sales.orders", "pg.shop.sales.clients.email"
	descriptions := func() (texts []string) {
		for _, key := range []string{table, column} {
			asset, err := c.Get(ctx, rig.Key(key))
			require.NoError(t, err)
			texts = append(texts, asset.Description)
		}
		return texts
	}
	require.NoError(t, c.AnnotateAll(ctx, describing(table, "a"), describing(column, "b")))
	assert.Equal(t, []string{"a", "b"}, descriptions())

	err := c.AnnotateAll(ctx, describing(table, "c"), describing(column, "d", catalog.Curation{}.Version()))
	require.ErrorIs(t, err, catalog.ErrConflict)
	require.ErrorContains(t, err, column)
	require.ErrorIs(t, c.AnnotateAll(ctx, describing(table, "c"), describing(table+".nothing", "d")), catalog.ErrNotFound)
	assert.Equal(t, []string{"a", "b"}, descriptions())

	recent, err := c.Recent(ctx, 2)
	require.NoError(t, err)
	require.Len(t, recent, 2)
	assert.ElementsMatch(t, []string{"a", "b"}, []string{recent[0].New, recent[1].New})
	assert.Greater(t, recent[0].Cursor, recent[1].Cursor)
	all, err := c.Recent(ctx, 10_000)
	require.NoError(t, err)
	assert.Len(t, all, len(rig.All(t, c.Changes(ctx, catalog.ChangeOptions{}))))
}

func TestTheVersionChangesWithAssetsAndDefinitions(t *testing.T) {
	c, ctx := shop(), t.Context()
	version := func() catalog.Version {
		v, err := c.Version(ctx)
		require.NoError(t, err)
		return v
	}
	first := version()
	assert.Equal(t, first, version())
	require.NoError(t, c.AnnotateAll(ctx, describing("pg", "a")))
	second := version()
	assert.NotEqual(t, first, second)
	_, err := c.SetTag(ctx, catalog.Tag{Name: "pii", Match: []string{"*email*"}})
	require.NoError(t, err)
	assert.NotEqual(t, second, version())
}
