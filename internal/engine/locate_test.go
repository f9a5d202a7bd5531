package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

// The tables are wide enough to be indexed, and the keys fill several pages.
func TestLocateFindsWhatLookupDoes(t *testing.T) {
	const tables, columns = 6, 40
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := rig.New(t, nil, harvest.Options{})
		w := r.Add("s", catalog.Delete, toy.New())
		for table := range tables {
			thing := w.Create(fmt.Sprintf("d.p.t%d(only%[1]d, C0)", table))
			for column := range columns {
				thing.AddColumn(fmt.Sprint("c", column))
			}
		}
		r.Sync("s")
		for table := range tables {
			w.Thing(fmt.Sprint("d.p.t", table)).Fields[2+random.IntN(columns)].Name = "renamed"
		}
		w.Rename("d.p.t0", "d.p.t6")
		w.Drop("d.p.t1")
		r.Sync("s")
		w.Rename("d.p", "d.q")
		w.Create("d.p.t2(c1)")
		r.Sync("s")

		keys := make([]catalog.Key, 3*engine.PageSize)
		for i := range keys {
			key := catalog.Key{
				"s", "d", []string{"p", "q"}[random.IntN(2)],
				fmt.Sprint("t", random.IntN(tables+2)), fmt.Sprint("c", random.IntN(columns+2)),
			}
			if at := random.IntN(2 * len(key)); at < len(key) {
				key[at] = strings.ToUpper(key[at])
			}
			keys[i] = key[:min(len(key), random.IntN(4*len(key)))]
		}
		require.NoError(t, (*engine.Core)(r.Catalog).View(t.Context(), func(v *engine.View) error {
			ids, err := v.Locate(t.Context(), keys)
			require.NoError(t, err)
			there := 0
			for i, key := range keys {
				found, err := v.Lookup(t.Context(), key)
				if errors.Is(err, catalog.ErrNotFound) {
					require.Zero(t, ids[i], "%s", key)
					continue
				}
				require.NoError(t, err)
				require.Equal(t, found.ID, ids[i], "%s", key)
				there++
			}
			require.Greater(t, there, len(keys)/2)
			return nil
		}))
	}
}
