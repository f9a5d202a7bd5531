package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/scope"
)

func synced(t *testing.T, tables ...string) (*rig.Rig, *toy.World) {
	r := rig.New(t, nil, harvest.Options{})
	w := r.Add("s", catalog.Mark, toy.New(tables...))
	r.Sync("s")
	return r, w
}

func TestPagesOfAListingMakeUpTheWhole(t *testing.T) {
	r, w := synced(t, "d.p.b(z, a)", "d.p.a(x, nest, y)", "d.q.c(id)", "e.p.a(id)")
	w.Thing("d.p.a").Fields[1].Fields = []catalog.Field{{Name: "m", Fields: []catalog.Field{{Name: "deep"}}}, {Name: "k"}}
	w.Drop("d.q")
	w.Thing("d.p.b").Fields = w.Thing("d.p.b").Fields[:1]
	r.Sync("s")
	for _, tc := range []struct {
		under   string
		options catalog.ListOptions
		want    string
	}{
		{"", catalog.ListOptions{}, "s"},
		{"s.d.p.a", catalog.ListOptions{}, "x nest y"},
		{"s.d.p.a.nest", catalog.ListOptions{Recursive: true}, "m deep k"},
		{"s.d", catalog.ListOptions{Recursive: true}, "p a x nest m deep k y b z a q c id"},
		{"", catalog.ListOptions{Recursive: true, Kind: catalog.KindTable}, "a b c a"},
		{"s", catalog.ListOptions{Recursive: true, Kind: catalog.KindSchema}, "p q p"},
		{"s.d", catalog.ListOptions{Recursive: true, Kind: catalog.KindField}, "m deep k"},
		{"s", catalog.ListOptions{Recursive: true, Status: catalog.Missing}, "a q c id"},
	} {
		for _, size := range []int{0, 1, 2, 3} {
			var names []string
			for tc.options.After, tc.options.Limit = nil, size; ; {
				page := rig.All(t, r.Catalog.List(t.Context(), rig.Key(tc.under), tc.options))
				for _, asset := range page {
					names, tc.options.After = append(names, asset.Name), asset.Key
				}
				if size == 0 || len(page) < size || len(names) > 50 {
					break
				}
			}
			assert.Equal(t, tc.want, strings.Join(names, " "), "under %q in pages of %d", tc.under, size)
		}
	}
}

func TestListingLongerThanAPage(t *testing.T) {
	var tables []string
	for i := range engine.PageSize + 7 {
		tables = append(tables, fmt.Sprintf("d.p.t%d(id)", i))
	}
	r, _ := synced(t, tables...)
	assert.Len(t, r.Assets("s.d.p"), 2*len(tables))
}

func TestUnknownKeySaysHowFarItGot(t *testing.T) {
	r, _ := synced(t, "d.p.Item(id)", "d.p.item(id)", "d.p.Orders(id)")
	assert.Equal(t, "s.d.p.Orders.id", r.Get("S.d.p.orders.ID").Key.String())
	for key, want := range map[string]string{
		"s.d.p.ITEM": "list what is in s.d.p,", "s.d.x.y.z": "list what is in s.d,", "x.y": "there is no system x", "": "the key is empty",
	} {
		_, err := r.Catalog.Get(t.Context(), rig.Key(key))
		assert.ErrorIs(t, err, catalog.ErrNotFound)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnnotate(t *testing.T) {
	r, _ := synced(t, "d.p.t(id)")
	annotate := func(edit catalog.Annotation) (catalog.Asset, error) {
		return r.Catalog.Annotate(t.Context(), rig.Key("s.d.p.t"), edit)
	}
	text, none := "Orders.", ""
	asset, err := annotate(catalog.Annotation{
		Description: &text, Tags: catalog.ListEdit{Add: []string{"b", "a", "b"}}, Terms: catalog.ListEdit{Add: []string{"Order"}},
	})
	require.NoError(t, err)
	assert.Equal(t, catalog.Curation{Description: text, Tags: []string{"a", "b"}, Owners: []string{}, Terms: []string{"Order"}}, asset.Curation)

	feed := len(r.Feed())
	_, err = annotate(catalog.Annotation{Description: &text, Tags: catalog.ListEdit{Add: []string{"a"}}})
	require.NoError(t, err)
	_, err = annotate(catalog.Annotation{Description: &none, Owners: catalog.ListEdit{Add: []string{" "}}})
	require.ErrorIs(t, err, catalog.ErrInvalid)
	assert.Len(t, r.Feed(), feed, "neither a repeat nor a refusal is a change")

	asset, err = annotate(catalog.Annotation{Description: &none, Tags: catalog.ListEdit{Remove: []string{"a"}}, Terms: catalog.ListEdit{Clear: true}})
	require.NoError(t, err)
	assert.Equal(t, catalog.Curation{Tags: []string{"b"}, Owners: []string{}, Terms: []string{}}, asset.Curation)
}

func TestSnapshotRefusesWhatIsPastItsLimits(t *testing.T) {
	nested := catalog.Field{Name: "f"}
	for range model.MaxDepth {
		nested = catalog.Field{Name: "f", Fields: []catalog.Field{nested}}
	}
	wide := make([]catalog.Field, model.MaxItemFields+1)
	for i := range wide {
		wide[i].Name = fmt.Sprint(i)
	}
	for want, item := range map[string]catalog.Item{
		"nested more than": {Fields: []catalog.Field{nested}},
		"the limit is":     {Fields: wide},
		"longer than":      {Fields: []catalog.Field{{Name: strings.Repeat("n", model.MaxNameBytes+1)}}},
		"not valid text":   {Fields: []catalog.Field{{Name: "a\x00"}}},
	} {
		snapshot := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
		item.Place, item.Kind, item.FieldsListed = scope.Place{"t"}, catalog.KindTable, scope.Complete
		snapshot.Add(item)
		require.Len(t, snapshot.Coverage().Gaps(), 1)
		assert.Contains(t, snapshot.Coverage().Gaps()[0].Reason, want)
		for kept := range snapshot.Items(nil) {
			assert.Equal(t, scope.Unlisted, kept.FieldsListed, "its stored columns must not be judged")
		}
	}
}

func FuzzUnpack(f *testing.F) {
	head, fields := (&catalog.Record{Fields: []store.Node{{Name: "a", Claims: []store.Claim{{Absence: &model.Absence{}}}}}}).Pack()
	f.Add(head, fields)
	f.Fuzz(func(t *testing.T, head, fields []byte) {
		_, _ = store.UnpackMention(head) // it must only not panic
		if rec, err := store.UnpackRecord(head, fields); err == nil {
			again, err := store.UnpackRecord(rec.Pack())
			require.NoError(t, err)
			require.Equal(t, rec, again)
		}
	})
}
