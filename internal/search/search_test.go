package search_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/internal/stream"
)

// The hits that a person would expect are fixed in storetest, for every store.

func searchOver(records ...*catalog.Record) *catalog.Catalog {
	ctx, store := context.Background(), memstore.New()
	if err := store.Update(ctx, func(w catalog.Writer) error { return w.Write(ctx, &catalog.Batch{Records: records}) }); err != nil {
		log.Fatal(err)
	}
	return catalog.New(store, catalog.Options{})
}

func searchRecord(n, parent int64, kind catalog.Kind, name string, columns ...string) *catalog.Record {
	r := &catalog.Record{Node: store.Node{ID: catalog.RecordID(n), Parent: catalog.RecordID(parent), Kind: kind, Name: name, Status: catalog.Present}}
	for _, column := range columns {
		r.Fields = append(r.Fields, store.Node{ID: engine.NewFieldID(r), Parent: r.ID, Kind: catalog.KindColumn, Name: column, Status: catalog.Present})
	}
	return r
}

func ExampleCatalog_Search() {
	c := searchOver(
		searchRecord(1, 0, catalog.KindSystem, "shop"),
		searchRecord(2, 1, catalog.KindTable, "customers", "id", "email"),
		searchRecord(3, 1, catalog.KindTable, "orders", "id", "customerEmail"),
	)
	for asset, err := range c.Search(context.Background(), "customer email", catalog.SearchOptions{Limit: 20}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(asset.Kind, asset.Key)
	}
	// Output:
	// column shop.orders.customerEmail
	// column shop.customers.email
}

// The index may spare a search the reading of records, but never change its answer.
func TestSearchAgreesWithScoringEverything(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	words := strings.Fields("order orders Order Item items id ID sales Sale customer email e Größe 2 2024 net tax 顧客 date key value OrderItem")
	text := func(most int, separators ...string) string {
		text := pick(words...)
		for range rng.IntN(most) {
			text += pick(separators...) + pick(words...)
		}
		return text
	}
	name := func() string { return text(3, "_", "_", "", " ", ".") }

	records, keys := []*catalog.Record{searchRecord(1, 0, catalog.KindSystem, "pg")}, []catalog.Key{{"pg"}}
	for n := 2; n <= 300; n++ {
		parent, kind := rng.IntN(min(n-1, 8)), catalog.Kind(pick("table", "table", "view"))
		if n <= 8 {
			kind = catalog.KindFolder
		} else if rng.IntN(15) == 0 {
			parent = rng.IntN(n - 1) // which may be a table
		}
		r := searchRecord(int64(n), int64(parent+1), kind, name(), name(), name(), name())
		if n <= 8 {
			r.Name += fmt.Sprint(" ", n)
		}
		r.Fields[2].Parent, r.Fields[2].Kind = r.Fields[1].ID, catalog.KindField
		r.Fields[0].Status = catalog.Status(pick("present", "present", "missing", "deleted"))
		for node := range r.Nodes() {
			if rng.IntN(4) == 0 {
				node.Notes = []store.Note{{Curation: catalog.Curation{Description: text(25, " ")}}}
			}
		}
		records, keys = append(records, r), append(keys, keys[parent].Child(r.Name))
	}
	c := searchOver(records...)

	withHits := 0
	for range 400 {
		query := text(3, " ", " ", ".", "", "_")
		opts := catalog.SearchOptions{
			Kind: catalog.Kind(pick("", "", "", "column", "view")), Status: catalog.Status(pick("", "", "", "", "missing", "present")),
			Limit: rng.IntN(3) * 10,
		}
		if rng.IntN(4) == 0 {
			opts.Under = keys[rng.IntN(8)]
		}
		want, err := search.Everything(t.Context(), (*engine.Core)(c), query, search.Options(opts))
		require.NoError(t, err)
		var got []catalog.ID
		for asset, err := range c.Search(t.Context(), query, opts) {
			require.NoError(t, err)
			got = append(got, asset.ID)
		}
		require.Equal(t, want, got, "%q %+v", query, opts)
		withHits += min(len(got), 1)
	}
	assert.Greater(t, withHits, 300)
}

func TestSearchLetsTheLoopWrite(t *testing.T) {
	records := []*catalog.Record{searchRecord(1, 0, catalog.KindSystem, "pg")}
	for n := range int64(2 * engine.PageSize) {
		records = append(records, searchRecord(n+2, 1, catalog.KindTable, fmt.Sprint("t", n), "email"))
	}
	c, seen := searchOver(records...), map[catalog.ID]bool{}
	for asset, err := range c.Search(t.Context(), "email", catalog.SearchOptions{}) {
		require.NoError(t, err)
		require.NoError(t, (*engine.Core)(c).Update(t.Context(), func(*engine.Tx) error { return nil }))
		seen[asset.ID] = true
	}
	assert.Len(t, seen, 2*engine.PageSize)
}

func TestSearchRefusals(t *testing.T) {
	c := searchOver(searchRecord(1, 0, catalog.KindSystem, "pg"))
	search := func(text string, opts catalog.SearchOptions) error {
		_, err := stream.Collect(c.Search(t.Context(), text, opts))
		return err
	}
	var many string
	for n := range 100 {
		many += fmt.Sprint(n, " ")
	}
	for _, text := range []string{" ", strings.Repeat("x", 5000), many} {
		assert.ErrorIs(t, search(text, catalog.SearchOptions{}), catalog.ErrInvalid)
	}
	assert.ErrorIs(t, search("x", catalog.SearchOptions{Status: "gone"}), catalog.ErrInvalid)
	assert.ErrorIs(t, search("x", catalog.SearchOptions{Status: catalog.Deleted}), catalog.ErrInvalid)
	assert.ErrorIs(t, search("x", catalog.SearchOptions{Under: catalog.Key{"nowhere"}}), catalog.ErrNotFound)
}
