package bigquery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/bigquery"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/harvest"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/bigquery"
	"github.com/stocktake/stocktake/scope"
)

func TestDatasetsTablesAndNestedFields(t *testing.T) {
	snapshot := capture(t, shop(t).URL())
	try.Whole(t, snapshot)
	assert.Empty(t, snapshot.Warnings())
	var places []string
	for item := range snapshot.Items(nil) {
		places = append(places, strings.Join(item.Place, "."))
	}
	assert.Equal(t, []string{
		"shop", "shop.bought", "shop.bought.rates", "shop.sales", "shop.sales.buyers", "shop.sales.mails",
		"shop.sales.orders", "shop.web", "shop.web.events_*",
	}, places)
	assert.Equal(t, map[string]string{"description": "What we sold", "location": "US", "tags": "gold, team=sales"},
		try.Said(item(t, snapshot, "shop.sales").Attributes))

	orders := item(t, snapshot, "shop.sales.orders")
	assert.Equal(t, map[string]string{
		"description": "One \"row\" an order,\nin €", "tags": "tier=1", "primary_key": "id, day",
		"table_type": "partitioned", "partitioned_by": "day", "clustered_by": "buyer, id",
	}, try.Said(orders.Attributes))
	assert.Equal(t, []string{". references sales.buyers buyer>id"}, try.Links(orders))
	assert.Equal(t, []string{
		"id", "day", "buyer", "lines", "lines.qty", "lines.by", "lines.by.mail", "lines.by.a > b", "lines.colour",
	}, paths(orders.Fields))
	assert.Equal(t, map[string]string{"position": "1", "type": "INT64", "nullable": "false"},
		try.Said(orders.Fields[0].Attributes))
	assert.Equal(t, "CURRENT_DATE()", orders.Fields[1].Attributes.Get("default"))
	lines := orders.Fields[3]
	assert.Contains(t, lines.Attributes.Get("type"), "ARRAY<STRUCT<qty")
	assert.Equal(t, map[string]string{"position": "1", "type": "NUMERIC(10, 2)", "description": "How many"},
		try.Said(lines.Fields[0].Attributes))
	assert.Equal(t, "Email address", lines.Fields[1].Fields[0].Attributes.Get("tags"))
}

func TestEveryTypeOfTable(t *testing.T) {
	s := shop(t)
	id := fake.Columns("id")
	s.Put(
		fake.Table{Name: "shop.more.kept_20260101", Type: "SNAPSHOT", Base: "shop.sales.buyers", Columns: id},
		fake.Table{Name: "shop.more.trial", Type: "CLONE", Base: "shop.sales.buyers", Columns: id},
		fake.Table{Name: "shop.more.landed", Type: "EXTERNAL", URIs: []string{"gs://lake/in/*.parquet"}, Columns: id},
		fake.Table{Name: "shop.more.loaded", Clauses: []string{"PARTITION BY DATE(_PARTITIONTIME)"}, Columns: id},
		fake.Table{Name: "shop.more.bare"},
		fake.Table{Name: "shop.more.old", SQL: "SELECT id FROM [shop:sales.buyers]", LegacySQL: true, Columns: id},
		fake.Table{
			Name: "shop.more.ranked", Type: "MATERIALIZED VIEW", Clauses: []string{"CLUSTER BY n"},
			Columns: fake.Columns("n"),
			SQL:     "SELECT COUNT(id) OVER (\nPARTITION BY id\n) AS n FROM `shop.sales.buyers`",
		})
	snapshot := capture(t, s.URL())
	for name, want := range map[string]map[string]string{
		"kept_20260101": {"table_type": "snapshot"},
		"trial":         {"table_type": "clone"},
		"landed":        {"table_type": "external", "format": "parquet", "location": "gs://lake/in/*.parquet"},
		"loaded":        {"table_type": "partitioned", "partitioned_by": "DATE(_PARTITIONTIME)"},
		"old":           {"definition": "SELECT id FROM [shop:sales.buyers]"},
	} {
		table := item(t, snapshot, "shop.more."+name)
		assert.Equal(t, want, try.Said(table.Attributes), name)
		assert.Equal(t, []string{"id"}, paths(table.Fields), name)
	}
	ranked := item(t, snapshot, "shop.more.ranked")
	assert.Equal(t, catalog.KindView, ranked.Kind)
	assert.Equal(t, "materialized n ", fmt.Sprint(ranked.Attributes.Get("table_type"), " ",
		ranked.Attributes.Get("clustered_by"), " ", ranked.Attributes.Get("partitioned_by")))
	assert.Equal(t, scope.Unlisted, item(t, snapshot, "shop.more.bare").FieldsListed)
	assert.Contains(t, fmt.Sprint(snapshot.Warnings()), "legacy SQL")

	r := synced(t, s.URL())
	assert.Subset(t, r.Links("bq.shop.more"), []string{
		"bq.shop.sales.buyers.id > bq.shop.more.kept_20260101.id native",
		"bq.shop.sales.buyers.id > bq.shop.more.trial.id native",
		"bq.shop.sales.buyers.id > bq.shop.more.ranked.n native",
		`"gs://lake".in > bq.shop.more.landed unresolved`,
	})
	assert.Contains(t, r.Copies(), "bq.shop.sales.buyers.id > bq.shop.more.kept_20260101.id")
	assert.NotContains(t, r.Copies(), "bq.shop.sales.buyers.id > bq.shop.more.trial.id")
}

func TestRoutines(t *testing.T) {
	s := shop(t)
	s.Put(fake.Table{Name: "mart.gold.recent", SQL: "SELECT who FROM shop.sales.buyers_since(1)",
		Columns: fake.Columns("who")})
	s.PutRoutine(
		fake.Routine{Name: "shop.sales.buyers_since", Type: "TABLE FUNCTION",
			Rest: "(n INT64)\nAS SELECT buyer AS who FROM sales.orders"},
		fake.Routine{Name: "shop.sales.orders", Type: "FUNCTION", Language: "JAVASCRIPT", Returns: "INT64",
			Rest: "() RETURNS INT64 LANGUAGE js AS 'return 1'"},
		fake.Routine{Name: "shop.sales.night", Type: "PROCEDURE", Rest: "()\nBEGIN CALL mart.gold.fill(); END"},
		fake.Routine{Name: "shop.sales.fetch", Type: "PROCEDURE",
			Rest: "()\nBEGIN INSERT sales.buyers (id) SELECT code FROM `far-away.open.people`; END"},
		fake.Routine{Name: "shop.sales.made_up", Type: "PROCEDURE", Rest: "(t STRING)\nBEGIN EXECUTE IMMEDIATE t; END"})
	snapshot := capture(t, s.URL(both))

	fill := item(t, snapshot, "mart.gold.fill()")
	assert.Equal(t, "Nightly", fill.Attributes.Get("description"))
	assert.True(t, fill.ReferencesListed)
	assert.ElementsMatch(t, []string{
		"sales.buyers flows .", ". flows gold.contacts", "sales.buyers flows gold.contacts Email>mail",
	}, try.Links(fill))
	assert.Contains(t, try.Links(item(t, snapshot, "shop.sales.night()")), ". calls gold.fill()")
	assert.Contains(t, try.Links(item(t, snapshot, "shop.sales.fetch()")), "open.people flows sales.buyers code>id")
	assert.ElementsMatch(t, []string{"sales.orders flows . buyer>who", "sales.buyers_since() flows ."},
		try.Links(item(t, snapshot, "mart.gold.recent")))
	assert.Equal(t, map[string]string{"routine_type": "function", "language": "javascript", "returns": "INT64"},
		try.Said(item(t, snapshot, "shop.sales.orders()").Attributes))
	assert.False(t, item(t, snapshot, "shop.sales.made_up()").ReferencesListed)
	require.Len(t, snapshot.Warnings(), 1)
	assert.Contains(t, snapshot.Warnings()[0], "made_up")

	narrowed := capture(t, s.URL(both), "mart.gold")
	assert.Equal(t, fill.Lineage, item(t, narrowed, "mart.gold.fill()").Lineage,
		"its tables are fetched from outside the filter")
}

func TestAProjectWithADomain(t *testing.T) {
	s := empty(t)
	s.Put(
		fake.Table{Name: "example.com:old.d.t", Columns: fake.Columns("a")},
		fake.Table{Name: "example.com:old.d.v", SQL: "SELECT * FROM `example.com:old.d.t`", Columns: fake.Columns("a")})
	assert.Contains(t, synced(t, s.URL("projects=example.com:old")).Links("bq"),
		`bq."example.com:old".d.t.a > bq."example.com:old".d.v.a native`)
}

func TestPermissionsOnTheProjectProveAListing(t *testing.T) {
	for name, c := range map[string]struct {
		quirks fake.Quirks
		want   catalog.Status
	}{
		"on the project":     {fake.Quirks{}, catalog.Deleted},
		"on each dataset":    {byDataset(), catalog.Missing},
		"nobody can tell us": {fake.Quirks{Disabled: "cloudresourcemanager"}, catalog.Missing},
	} {
		t.Run(name, func(t *testing.T) {
			s := shop(t)
			s.SetQuirks(c.quirks)
			r := synced(t, s.URL())
			s.Drop("shop.sales.orders", "shop.bought.rates")
			assert.Equal(t, harvest.Succeeded, r.Sync("bq").State)
			assert.Equal(t, c.want, r.Status("bq.shop.sales.orders"))
			assert.Equal(t, catalog.Missing, r.Status("bq.shop.bought.rates"), "a publisher may only have hidden it")
			warnings := fmt.Sprint(capture(t, s.URL()).Warnings())
			assert.Equal(t, c.want == catalog.Missing, strings.Contains(warnings, "deleting is held"))
		})
	}
}

func TestAPolicyOnOneDatasetDeletesNothing(t *testing.T) {
	for permission, want := range map[string]catalog.Status{
		"bigquery.datasets.get": catalog.Missing,
		"bigquery.tables.list":  catalog.Present,
		"bigquery.tables.get":   catalog.Present,
	} {
		s := shop(t)
		r := synced(t, s.URL())
		s.SetQuirks(fake.Quirks{Denied: map[string]string{"shop.sales": permission}})
		r.Sync("bq")
		assert.Equal(t, want, r.Status("bq.shop.sales.orders"), permission)
	}
}

func TestTheLastTableOfADatasetCanGo(t *testing.T) {
	s := shop(t)
	r := synced(t, s.URL())
	s.Drop("shop.web.events_20260130", "shop.web.events_20260131")
	s.PutDataset(fake.Dataset{Name: "shop.web", Location: "europe-west2", Models: []string{"churn"}})
	assert.Equal(t, harvest.Succeeded, r.Sync("bq").State)
	assert.Equal(t, catalog.Deleted, r.Status(`bq.shop.web."events_*"`))
}

func TestKeysHoweverTheDDLSpellsThem(t *testing.T) {
	for _, foreign := range []string{
		"FOREIGN KEY (`b`) REFERENCES `far-away.d.u`(`id`)",
		"FOREIGN KEY (b) REFERENCES far-away.d.u(id)",
		"CONSTRAINT `fk$1` FOREIGN KEY (b) REFERENCES `far-away`.d.u(id)",
		"CONSTRAINT fk$1 FOREIGN KEY (b) REFERENCES `far-away.d.u`(id)",
	} {
		s := empty(t)
		s.Put(fake.Table{Name: "shop.d.t", Keys: []string{"PRIMARY KEY (`a`)", foreign}, Columns: fake.Columns("a", "b")})
		table := item(t, capture(t, s.URL()), "shop.d.t")
		assert.Equal(t, "a", table.Attributes.Get("primary_key"), foreign)
		if assert.Len(t, table.References, 1, foreign) {
			assert.Equal(t, []string{"far-away", "d", "u"}, table.References[0].To.Path, foreign)
		}
	}
}

func TestWhatIsLeftOutIsNotJudged(t *testing.T) {
	for name, c := range map[string]struct {
		change      func(*fake.Server)
		key, reason string
	}{
		"an unreachable location": {
			func(s *fake.Server) { s.SetQuirks(fake.Quirks{Unreachable: "europe-west2"}) },
			`bq.shop.web."events_*"`, "could not reach its datasets in europe-west2",
		},
		"an unlinked dataset": {
			func(s *fake.Server) { s.PutDataset(fake.Dataset{Name: "shop.bought", Type: "LINKED", Unlinked: true}) },
			"bq.shop.bought.rates", "unlinked",
		},
		"every grant gone": {
			func(s *fake.Server) { s.SetQuirks(byDataset("shop.sales", "shop.web", "shop.bought")) },
			"bq.shop.sales.orders", "is shown none of its datasets",
		},
		"a grant that goes during the run": {
			func(s *fake.Server) {
				s.SetQuirks(fake.Quirks{OnCall: func(request string, quirks *fake.Quirks) {
					quirks.Withheld = []string{"shop.sales"}
					if strings.Contains(request, "SESSION_USER") {
						quirks.Lacks = nil
					} else if strings.Contains(request, "/datasets?") {
						quirks.Lacks = []string{"bigquery.datasets.get"}
					}
				}})
			},
			"bq.shop.sales.orders", "lost a permission",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := shop(t)
			r := synced(t, s.URL())
			c.change(s)
			assert.Contains(t, fmt.Sprint(capture(t, s.URL()).Coverage().Gaps()), c.reason)
			assert.NotEqual(t, harvest.Succeeded, r.Sync("bq").State)
			assert.Equal(t, catalog.Present, r.Status(c.key))
		})
	}
}

func TestAnExternalDatasetIsNotListed(t *testing.T) {
	s := shop(t)
	s.PutDataset(fake.Dataset{Name: "shop.spanner", Type: "EXTERNAL"})
	snapshot := capture(t, s.URL())
	try.Whole(t, snapshot)
	assert.Equal(t, "external", item(t, snapshot, "shop.spanner").Attributes.Get("dataset_type"))
	assert.Equal(t, scope.Unlisted, snapshot.Coverage().Listed(place("shop.spanner"), string(catalog.KindTable)))
	assert.Contains(t, fmt.Sprint(snapshot.Warnings()), "shop.spanner")
}

func TestAPolicyTagWhoseNameIsWithheld(t *testing.T) {
	s := shop(t)
	s.SetQuirks(fake.Quirks{Disabled: "datacatalog"})
	snapshot := capture(t, s.URL())
	try.Whole(t, snapshot)
	assert.Equal(t, emailTag, item(t, snapshot, "shop.sales.buyers").Fields[1].Attributes.Get("tags"))
	assert.Contains(t, fmt.Sprint(snapshot.Warnings()), "Data Catalog Viewer")
}

func TestABusyServiceGivesTheSame(t *testing.T) {
	s := shop(t)
	url := s.URL("projects=*", everything)
	want := slices.Collect(capture(t, url).Items(nil))
	for name, quirks := range map[string]fake.Quirks{
		"small pages": {PageSize: 1}, "slow jobs": {Polls: 3}, "throttled": {Throttled: 4}, "by dataset": byDataset(),
	} {
		s.SetQuirks(quirks)
		snapshot := capture(t, url)
		try.Whole(t, snapshot)
		assert.Equal(t, want, slices.Collect(snapshot.Items(nil)), name)
	}
}

func TestACostlyQueryIsNotRunAgain(t *testing.T) {
	s := empty(t)
	s.Put(fake.Table{Name: "shop.d.t"})
	s.SetQuirks(fake.Quirks{QueryBytes: 2 << 30})
	assert.Contains(t, fmt.Sprint(capture(t, s.URL("max_gigabytes=1")).Coverage().Gaps()), "Raise max_gigabytes")
	assert.Equal(t, 2, s.TakeLog().Queries, "one for tables and one for routines")
}

func large(t testing.TB) *fake.Server {
	s := empty(t)
	for dataset := range 20 {
		tables := make([]fake.Table, 500)
		for i := range tables {
			tables[i] = fake.Table{
				Name:    fmt.Sprintf("shop.d%d.t%d", dataset, i),
				Columns: fake.Columns(strings.Fields("a b c d e f g h i j")...),
			}
		}
		s.Put(tables...)
	}
	return s
}

func TestTenThousandTablesTakeFewCalls(t *testing.T) {
	s := large(t)
	snapshot := capture(t, s.URL())
	try.Whole(t, snapshot)
	assert.Equal(t, 1+20+10_000+100_000, snapshot.Len())
	log := s.TakeLog()
	assert.Equal(t, 28, log.Calls)
	assert.Equal(t, 3, log.Queries)
}

func BenchmarkTenThousandTables(b *testing.B) {
	url := large(b).URL()
	for b.Loop() {
		capture(b, url)
	}
}

func TestLive(t *testing.T) { try.Live(t, bigquery.Connector{}, "STOCKTAKE_LIVE_BIGQUERY") }
