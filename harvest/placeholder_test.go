package harvest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestWorkOnAPlaceholderThatNoLinkNamesGoesToTheAssetThatReturns(t *testing.T) {
	for _, deleted := range []string{"s.d.p.t", "s.d.p"} {
		for _, by := range []string{"sync", "restore", "put"} {
			t.Run(deleted+" by "+by, func(t *testing.T) {
				r := newRig(t)
				w := r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
				reader := w.Create("d.q.v(id)")
				reader.References = []catalog.Reference{{From: catalog.Name{Path: []string{"d", "p", "t"}}, Relation: catalog.Flows}}
				r.Sync("s")
				r.Tag("s.d.p.t", "before")
				for _, key := range []string{deleted, "s.d.q.v"} {
					_, err := r.Catalog.Delete(t.Context(), rig.Key(key))
					require.NoError(t, err)
					r.Tag("s.d.p.t", "meanwhile")
				}
				var err error
				switch by {
				case "sync":
					r.Sync("s")
				case "restore":
					_, err = r.Catalog.Restore(t.Context(), rig.Key(deleted))
				case "put":
					_, err = r.Catalog.Put(t.Context(), catalog.AssetSpec{Key: rig.Key("s.d.p.t"), Kind: catalog.KindTable})
				}
				require.NoError(t, err)
				var tags [][]string
				for _, asset := range r.Assets("") {
					assert.Equal(t, catalog.Present, asset.Status, asset.Key)
					if asset.Key.String() == "s.d.p.t" {
						tags = append(tags, asset.Tags)
					}
				}
				assert.Equal(t, [][]string{{"before", "meanwhile"}}, tags)
			})
		}
	}
}
