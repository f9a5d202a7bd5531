package catalog_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
)

func TestALargeModelIsAddedOnce(t *testing.T) {
	const size = 20_000
	ctx, c := t.Context(), catalog.New(memstore.New(), catalog.Options{})
	before, err := c.Model(ctx)
	require.NoError(t, err)
	more := catalog.Model{Kinds: []catalog.KindType{{Name: "k1", Attributes: []string{"b", "a"}}}}
	for i := size; i > 0; i-- {
		more.Kinds = append(more.Kinds, catalog.KindType{Name: catalog.Kind(fmt.Sprint("k", i)), Attributes: []string{"c"}})
		more.Relations = append(more.Relations, catalog.RelationType{Name: catalog.Relation(fmt.Sprint("r", i))})
	}
	for _, again := range []bool{false, true} {
		added, err := c.ExtendModel(ctx, more)
		require.NoError(t, err)
		assert.Equal(t, again, added.IsZero())
	}
	after, err := c.Model(ctx)
	require.NoError(t, err)
	assert.Len(t, after.Kinds, len(before.Kinds)+size)
	assert.Len(t, after.Relations, len(before.Relations)+size)
	assert.True(t, slices.IsSortedFunc(after.Kinds, func(a, b catalog.KindType) int { return cmp.Compare(a.Name, b.Name) }))
	assert.Contains(t, after.Kinds, catalog.KindType{Name: "k1", Attributes: []string{"a", "b", "c"}})

	_, err = c.ExtendModel(ctx, catalog.Model{Relations: []catalog.RelationType{{Name: "twice"}, {Name: "twice"}}})
	assert.ErrorIs(t, err, catalog.ErrInvalid)
}
