package catalog_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestLossesAreListedByCause(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	w := r.Add("s", catalog.Mark, toy.New("d.a.t(x, y)", "d.a.u(x)", "d.b.t(x, y)", "d.b.u(x)", "d.b.v(z)"))
	r.Sync("s")
	w.Drop("d.a")
	w.Drop("d.b.u")
	w.Thing("d.b.t").Fields = w.Thing("d.b.t").Fields[:1]
	r.Sync("s")

	// One at a time, so that every loss is a cursor too.
	list := func(under catalog.Key, deleted bool) (rows []string) {
		for options := (catalog.LossOptions{Deleted: deleted, Limit: 1}); ; {
			page := rig.All(t, r.Catalog.Losses(t.Context(), under, options))
			if len(page) == 0 {
				return rows
			}
			assert.False(t, page[0].At.IsZero())
			rows, options.After = append(rows, fmt.Sprint(page[0].Key, ": ", page[0].Reason)), page[0].Key
		}
	}
	assert.Equal(t, []string{"s.d.a: not in the source", "s.d.b.t.y: not in the source", "s.d.b.u: not in the source"}, list(nil, false))
	assert.Equal(t, []string{"s.d.a.t: not in the source", "s.d.a.u: not in the source"}, list(rig.Key("s.d.a"), false))
	assert.Empty(t, list(nil, true))

	for _, key := range []string{"s.d.a", "s.d.b.v"} {
		_, err := r.Catalog.Delete(t.Context(), rig.Key(key))
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"s.d.a: not in the source; deleted by hand", "s.d.b.v: deleted by hand"}, list(nil, true))
	assert.Len(t, list(rig.Key("s.d.a"), true), 2)
}
