package bigquery_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/harvest"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/bigquery"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/scope"
)

const events = `bq.shop.web."events_*"`

func TestShardsAreOneTable(t *testing.T) {
	s := shop(t)
	table := item(t, capture(t, s.URL()), "shop.web.events_*")
	assert.Equal(t, map[string]string{"table_type": "sharded", "partitions": "2", "description": "Clicks"},
		try.Said(table.Attributes))
	assert.Equal(t, []string{"page", "user", "old"}, paths(table.Fields), "the newest shard's, and then the others'")

	s.TakeLog()
	capture(t, s.URL(), "shop.web")
	before := s.TakeLog().Rows
	for day := range 100 {
		name := "shop.web.events_" + time.Date(2025, 1, 1+day, 0, 0, 0, 0, time.UTC).Format("20060102")
		s.Put(fake.Table{Name: name, Columns: fake.Columns("page", "user")})
	}
	capture(t, s.URL(), "shop.web")
	assert.Equal(t, before+100, s.TakeLog().Rows, "a shard sends its name, and not its columns")
}

func TestOnlyTablesThatEndInADateAreFolded(t *testing.T) {
	s := empty(t)
	names := []string{"sales_2025", "sales_2026", "sku_12345678", "x_120260131", "20260131"}
	for _, name := range names {
		s.Put(fake.Table{Name: "shop.d." + name, Columns: fake.Columns("a")})
	}
	s.Put(fake.Table{Name: "shop.d.view_20260131", SQL: "SELECT 1 AS a", Columns: fake.Columns("a")})
	snapshot := capture(t, s.URL())
	for _, name := range append(names, "view_20260131") {
		assert.Equal(t, []string{"a"}, paths(item(t, snapshot, "shop.d."+name).Fields))
	}
}

func TestWhatPeopleWroteStaysAsShardsComeAndGo(t *testing.T) {
	s := empty(t)
	s.Put(fake.Table{Name: "shop.web.events_20260130", Columns: fake.Columns("user")})
	r := synced(t, s.URL())
	table, column := r.Tag(events, "checked"), r.Tag(events+".user", "personal")
	assert.Equal(t, "events_20260130", table.Attributes.Get(catalog.AttrDisplayName))

	s.Put(fake.Table{Name: "shop.web.events_20260131", Columns: fake.Columns("page")})
	r.Sync("bq")
	assert.Equal(t, column.ID, r.Get(events+".user").ID)
	s.Put(fake.Table{Name: "shop.web.events_20260201", Columns: fake.Columns("page", "user")})
	r.Sync("bq")
	s.Put(fake.Table{Name: "shop.web.events_20260202", Columns: fake.Columns("page", "user")})
	s.Drop("shop.web.events_20260130")
	assert.Empty(t, r.Lines(r.Sync("bq")), "a day's shard is no change")
	s.Drop("shop.web.events_20260131", "shop.web.events_20260201")
	r.Sync("bq")
	assert.Equal(t, table.Curation, r.Get(events).Curation)
	assert.Equal(t, column.Curation, r.Get(events+".user").Curation)
}

func TestShardsCanBeExcludedByTheirOwnNames(t *testing.T) {
	filter, err := scope.NewFilter(nil, []string{"shop.web.events_2026*"})
	require.NoError(t, err)
	snapshot, err := connector.Capture(t.Context(), quick(), try.Parse(t, quick(), shop(t).URL()), filter)
	require.NoError(t, err)
	assert.Empty(t, snapshot.Root().Child("shop").Child("web").Children())
}

func TestViewsOverShards(t *testing.T) {
	s := shop(t)
	for i, from := range []string{"`shop.web.events_*`", "`web.events_2026*`", "web.events_20260131"} {
		s.Put(fake.Table{Name: fmt.Sprint("shop.web.v", i), SQL: "SELECT page FROM " + from,
			Columns: fake.Columns("page")})
	}
	links := synced(t, s.URL()).Links(events)
	for i := range 3 {
		assert.Contains(t, links, fmt.Sprintf("%s.page > bq.shop.web.v%d.page native", events, i))
	}
}

// mention has another system say that a report reads the names.
func mention(t *testing.T, r *rig.Rig, names ...catalog.Name) {
	snapshot := catalog.NewSnapshot(catalog.Origin{Technology: "tool"}, scope.Filter{})
	snapshot.Add(catalog.Item{Place: scope.Place{"w"}, Kind: catalog.KindWorkspace})
	for i, name := range names {
		report := catalog.Item{Place: scope.Place{"w", fmt.Sprint("r", i)}, Kind: catalog.KindReport}
		report.References = []catalog.Reference{{From: name, Relation: catalog.Flows}}
		snapshot.Add(report)
	}
	_, err := r.Harvester.SyncSnapshot(t.Context(), "tool", snapshot, harvest.SyncOptions{})
	require.NoError(t, err)
}

func TestOtherSystemsNamesLandOnTheShardedTable(t *testing.T) {
	inProject := catalog.Connection{Technology: "bigquery", Database: "shop"}
	names := []catalog.Name{
		{Connection: inProject, Path: place("web.events_*")},
		{Connection: inProject, Path: place("web.events_202601*")},
		{Connection: inProject, Path: place("web.events_20260131")},
		{Connection: catalog.Connection{Alias: "bigquery", Technology: "bigquery"},
			Path: place("shop.web.events_20270101")},
	}
	others := []catalog.Name{
		{Connection: catalog.Connection{Alias: "bigquery", Technology: "bigquery"}, Path: place("mart.gold.contacts")},
		{Connection: inProject, Path: place("web.events_intraday_20260131")},
		{Connection: catalog.Connection{Technology: "postgres", Host: "db"}, Path: place("web.events_20260131")},
	}
	for _, toolFirst := range []bool{true, false} {
		s, r := shop(t), newRig(t)
		shard := fake.Table{Name: "shop.web.events_20260131", Columns: fake.Columns("page")}
		s.Drop("shop.web.events_20260130", shard.Name)
		r.Put(harvest.Spec{Code: "bq", URL: s.URL()})
		r.Put(harvest.Spec{Code: "other", URL: s.URL("projects=mart")})
		r.Sync("bq")
		r.Sync("other")
		if s.Put(shard); toolFirst {
			mention(t, r, append(names, others...)...)
		}
		if r.Sync("bq"); !toolFirst {
			mention(t, r, append(names, others...)...)
		}
		var want []string
		for i := range names {
			want = append(want, fmt.Sprintf("%s > tool.w.r%d dictionary", events, i))
		}
		assert.ElementsMatch(t, want, r.Links(events))
		assert.Contains(t, r.Links("tool"), "other.mart.gold.contacts > tool.w.r4 dictionary")
	}
}
