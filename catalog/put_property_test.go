package catalog_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

// Whatever a source does with the same few names, what was put stays present, what was only put keeps
// its key, and no two live assets have one key.
func TestNoSyncHarmsWhatWasPut(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		r, w := rig.New(t, nil, harvest.Options{}), toy.New("d.p.fixed(id)")
		w.NoIDs = seed%2 == 0
		r.Add("s", []catalog.Policy{catalog.Report, catalog.Mark, catalog.Delete}[seed%3], w)
		shown, own, story := map[string]bool{}, map[catalog.ID]bool{}, fmt.Sprint("seed ", seed)
		for step := range 20 {
			name, other := fmt.Sprint("d.p.t", random.IntN(4)), fmt.Sprint("d.p.t", random.IntN(4))
			switch act := random.IntN(5); {
			case act == 0:
				story += "; put " + name
				put(t, r, spec("s."+name, catalog.KindTable, "mine"))
				own[r.Get("s."+name).ID], own[r.Get("s."+name+".mine").ID] = true, true
			case !shown[name]:
				story += "; create " + name
				w.Create(fmt.Sprintf("%s(a%d, b%d)", name, step, step))
				shown[name] = true
			case act > 2 && !shown[other]:
				story += "; rename " + name + " " + other
				w.Rename(name, other)
				shown[name], shown[other] = false, true
			default:
				story += "; drop " + name
				w.Drop(name)
				shown[name] = false
			}
			if random.IntN(2) == 0 {
				story += "; sync"
				syncAndCheck(t, r, own, story)
			}
		}
	}
}

func syncAndCheck(t *testing.T, r *rig.Rig, own map[catalog.ID]bool, story string) {
	before := map[catalog.ID]catalog.Asset{}
	for id := range own {
		asset, err := r.Catalog.GetByID(t.Context(), id)
		require.NoError(t, err)
		before[id] = asset
	}
	r.Sync("s")
	for id, was := range before {
		is, err := r.Catalog.GetByID(t.Context(), id)
		require.NoError(t, err)
		require.Equal(t, catalog.Present, is.Status, story)
		require.Equal(t, was.PutBy, is.PutBy, story)
		if len(was.Sources) == 0 && was.Kind == catalog.KindTable {
			require.Equal(t, was.Key, is.Key, story)
		}
	}
	keys := map[string]bool{}
	for _, asset := range r.Assets("s") {
		require.False(t, keys[asset.Key.String()], "%s twice: %s", asset.Key, story)
		keys[asset.Key.String()] = true
	}
}
