package catalog_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

// unknowns returns where a table and its first column keep what a later release added.
func unknowns(rec *catalog.Record) []*model.Unknown {
	column := &rec.Fields[0]
	return []*model.Unknown{
		&rec.Unknown, &rec.Claims[0].Unknown, &rec.Notes[0].Unknown, &rec.Former[0].Unknown,
		&column.Unknown, &column.Claims[0].Unknown,
	}
}

func TestUnknownFieldsSurviveSyncsEditsAndAnExport(t *testing.T) {
	r, w := synced(t, "d.p.first(a, b)")
	ctx := t.Context()
	w.Rename("d.p.first", "d.p.second")
	r.Sync("s")
	r.Tag("s.d.p.second", "gold")
	query := catalog.RecordQuery{IDs: []catalog.ID{r.Get("s.d.p.second").ID}, Fields: true}
	require.NoError(t, r.Store.Update(ctx, func(w catalog.Writer) error {
		records, err := w.Records(ctx, query)
		require.NoError(t, err)
		for _, unknown := range unknowns(records[0]) {
			*unknown = laterField
		}
		return w.Write(ctx, &catalog.Batch{Records: records})
	}))

	w.Rename("d.p.second", "d.p.third")
	w.Thing("d.p.third").Fields[0].Attributes = catalog.Attributes{{Name: catalog.AttrType, Value: "text"}}
	r.Sync("s")
	key := rig.Key("s.d.p.third")
	untag := catalog.Annotation{Tags: catalog.ListEdit{Clear: true}}
	asset, err := r.Catalog.Annotate(ctx, key, untag, r.Get("s.d.p.third").Version())
	require.NoError(t, err)
	assert.Empty(t, asset.Unknown, "callers never see it")
	_, err = r.Catalog.Delete(ctx, key)
	require.NoError(t, err)
	_, err = r.Catalog.Restore(ctx, key)
	require.NoError(t, err)

	var export bytes.Buffer
	_, err = r.Catalog.Export(ctx, &export)
	require.NoError(t, err)
	twin := memstore.New()
	_, err = catalog.New(twin, catalog.Options{}).Import(ctx, &export)
	require.NoError(t, err)
	require.NoError(t, twin.View(ctx, func(r catalog.Reader) error {
		records, err := r.Records(ctx, query)
		require.NoError(t, err)
		assert.Equal(t, "third", records[0].Name)
		for i, unknown := range unknowns(records[0]) {
			assert.Equal(t, laterField, *unknown, i)
		}
		return nil
	}))
}

func TestImportRefusesWhatItWouldLose(t *testing.T) {
	r, _ := synced(t, "d.p.t(a)")
	var export strings.Builder
	_, err := r.Catalog.Export(t.Context(), &export)
	require.NoError(t, err)
	for old, later := range map[string]string{
		`"version":2`:  `"version":3,"later":1`,
		`"claims":[{"`: `"claims":[{"later":1,"`,
	} {
		require.Contains(t, export.String(), old)
		edited := strings.NewReader(strings.Replace(export.String(), old, later, 1))
		_, err := catalog.New(memstore.New(), catalog.Options{}).Import(t.Context(), edited)
		assert.ErrorIs(t, err, catalog.ErrInvalid)
		assert.ErrorContains(t, err, "from a newer version of Stocktake")
	}
}

func TestShelfKeepsMembersThatItDoesNotKnow(t *testing.T) {
	type part struct {
		N int `json:"n"`
	}
	type value struct {
		Name  string          `json:"name,omitempty"`
		Part  *part           `json:"part,omitempty"`
		List  []part          `json:"list,omitempty"`
		Named map[string]part `json:"named,omitempty"`
	}
	const shelf = engine.Shelf[value]("test/")
	for name, test := range map[string]struct {
		stored, want string
		edit         func(*value)
	}{
		"beside an edit":     {`{"name":"a","x":[1]}`, `{"name":"b","x":[1]}`, func(v *value) { v.Name = "b" }},
		"beside a removal":   {`{"name":"a","x":1}`, `{"x":1}`, func(v *value) { v.Name = "" }},
		"in an edited part":  {`{"part":{"n":1,"x":1}}`, `{"part":{"n":2,"x":1}}`, func(v *value) { v.Part.N++ }},
		"not a removed part": {`{"part":{"n":1,"x":1}}`, `{}`, func(v *value) { v.Part = nil }},
		"in an element that moved": {
			`{"list":[{"n":1,"x":1},{"n":2,"x":2}]}`, `{"list":[{"n":2,"x":2},{"n":3}]}`,
			func(v *value) { v.List = append(v.List[1:], part{3}) },
		},
		"in a map": {
			`{"named":{"a":{"n":1,"x":1},"b":{"n":2,"x":2}}}`, `{"named":{"b":{"n":2,"x":2}}}`,
			func(v *value) { delete(v.Named, "a") },
		},
	} {
		ctx, core := t.Context(), (*engine.Core)(catalog.New(memstore.New(), catalog.Options{}))
		require.NoError(t, core.Update(ctx, func(tx *engine.Tx) error {
			stored := func() string {
				entries, err := tx.Entries(ctx, catalog.EntryQuery{Prefix: string(shelf)})
				require.NoError(t, err)
				return string(entries[0].Value)
			}
			tx.Set("test/v", []byte(test.stored))
			v, _, err := shelf.Get(ctx, tx, "v")
			require.NoError(t, err)
			test.edit(&v)
			for range 2 {
				require.NoError(t, shelf.Put(tx, "v", v))
				assert.JSONEq(t, test.want, stored(), name)
			}

			shelf.Remove(tx, "v")
			require.NoError(t, shelf.Put(tx, "v", value{}))
			assert.Equal(t, "{}", stored(), "a new value inherits nothing")
			return nil
		}))
	}
}
