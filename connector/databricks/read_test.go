package databricks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/harvest"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/databricks"
	"github.com/stocktake/stocktake/scope"
)

func TestWhatIsBrought(t *testing.T) {
	s := shop(t)
	s.Record(fake.Event{From: "shop.sales.orders", User: "other"}, fake.Event{From: "shop.sales.orders", DaysAgo: 31})
	r := synced(t, s.URL(everything))
	for key, attributes := range map[string]map[string]string{
		"shop":       {"tags": "on=shop", "readers": "everyone", "catalog_type": "managed"},
		"shop.sales": {"tags": "on=shop.sales", "readers": "clerks", "owner": fake.Owner},
		"shop.sales.orders": {
			"tags": "on=shop.sales.orders", "readers": "analysts", "description": "One row an order", "format": "delta",
			"table_type": "managed", "query_count": "2", "user_count": "2",
		},
		"shop.sales.orders.Email":                {"tags": "on=shop.sales.orders.email", "description": "Of the buyer", "position": "1"},
		"shop.sales.orders.lines.qty":            {"type": "bigint", "nullable": "false", "description": "How many"},
		"shop.sales.orders.lines.notes":          {"type": "map<string,struct<by:string>>"},
		"shop.sales.orders.lines.notes.value.by": {"type": "string"},
		`shop.sales."orders (volume)"`:           {"tags": "on=shop.sales./orders", "readers": "loaders", "location": "s3://landing/orders", "display_name": "orders"},
	} {
		for name, want := range attributes {
			assert.Equal(t, want, r.Get("dbx."+key).Attributes.Get(name), "%s of %s", name, key)
		}
	}
	for _, asset := range r.Assets("dbx") {
		assert.NotContains(t, []string{"system", "information_schema"}, asset.Name)
	}
}

func TestTheDefaultsStartNoWarehouse(t *testing.T) {
	s := shop(t)
	capture(t, s.URL())
	assert.Zero(t, s.TakeLog().Statements)
	_, err := try.Capture(t, quick(), s.URL("warehouse=", "bring=tags"))
	assert.ErrorContains(t, err, "bringing tags takes a SQL warehouse")
}

func TestLineage(t *testing.T) {
	s := shop(t)
	s.Put(fake.Table{Name: "mart.gold.orders", Columns: fake.Columns("email")},
		fake.Table{Name: "mart.gold.elsewhere", SQL: "select email from orders", Columns: fake.Columns("email"), Properties: map[string]string{
			"view.catalogAndNamespace.numParts": "2", "view.catalogAndNamespace.part.0": "shop", "view.catalogAndNamespace.part.1": "sales",
		}},
		fake.Table{Name: "mart.gold.metrics", Type: "METRIC_VIEW", SQL: "version: 0.1\nsource: orders"})
	s.Record(
		fake.Event{From: "mart.gold.orders", To: "mart.gold.contacts", Indirect: true},
		fake.Event{From: "mart.gold.orders", To: "mart.gold.contacts", Metastore: "another"},
		fake.Event{From: "mart.gold.orders", To: "mart.gold.contacts", DaysAgo: 400},
		fake.Event{From: "mart.gold.contacts", To: "shop.sales.buyers"},
		fake.Event{To: "mart.gold.contacts"})
	r := synced(t, s.URL(everything))
	want := []string{
		"dbx.shop.sales.orders > dbx.shop.sales.buyers native",
		"dbx.shop.sales.orders.Email > dbx.shop.sales.buyers.address native",
		"dbx.shop.sales.orders > dbx.mart.gold.elsewhere native",
		"dbx.shop.sales.orders.Email > dbx.mart.gold.elsewhere.email native",
		"dbx.shop.sales.orders > dbx.mart.gold.contacts native",
		"dbx.shop.sales.orders.Email > dbx.mart.gold.contacts.mail native",
	}
	assert.ElementsMatch(t, want, r.Links("dbx"))
	assert.Zero(t, r.Sync("dbx").Warnings)

	s.SetQuirks(fake.Quirks{OldLineage: true})
	assert.Len(t, item(t, capture(t, s.URL(everything)), "mart.gold.contacts").References, 2)
}

func TestALinkOutlivesTheWindowUnlessThatIsAllThereIs(t *testing.T) {
	s := shop(t)
	s.Record(fake.Event{From: "shop.sales.buyers", To: "mart.gold.contacts", DaysAgo: 20})
	r := synced(t, s.URL("bring=history"))
	r.Put(harvest.Spec{Code: "dbx", Settings: map[string]string{"days": "7"}})
	assert.Zero(t, r.Sync("dbx").Unlinked)
	assert.True(t, item(t, capture(t, s.URL("bring=history", "days=365")), "mart.gold.contacts").ReferencesListed)
}

func TestRenames(t *testing.T) {
	for _, dated := range []bool{true, false} {
		s := shop(t)
		if !dated {
			s.Set("shop", "created_at", nil)
		}
		r := synced(t, s.URL())
		before, shop := r.Tag("dbx.shop.sales.orders.lines.qty", "counted"), r.Get("dbx.shop")
		s.Rename("shop.sales.orders", "sold")
		s.Rename("shop.sales", "trade")
		r.Sync("dbx")
		s.Rename("shop", "store")
		r.Sync("dbx")
		assert.Equal(t, before.ID, r.Get("dbx.store.trade.sold.lines.qty").ID, "dated: %v", dated)
		assert.Equal(t, dated, shop.ID == r.Get("dbx.store").ID)
	}
}

func TestOnlyProvenListingsAreComplete(t *testing.T) {
	s := shop(t)
	for access, want := range map[fake.Access]string{
		fake.Admin: "complete complete complete", fake.Reader: "complete complete visible",
		fake.TableReader: "visible visible visible", fake.Browser: "visible visible visible",
	} {
		s.SetQuirks(fake.Quirks{Access: access})
		coverage, sales := capture(t, s.URL()).Coverage(), scope.Place{"shop", "sales"}
		assert.Empty(t, coverage.Gaps())
		assert.Equal(t, want, fmt.Sprint(coverage.Listed(sales[:1], "schema"), coverage.Listed(sales, "table"), coverage.Listed(sales, "volume")))
	}
	s.SetQuirks(fake.Quirks{})
	s.Set("shop", "catalog_type", "FOREIGN_CATALOG")
	assert.Equal(t, scope.Visible, capture(t, s.URL()).Coverage().Listed(scope.Place{"shop", "sales"}, "table"))
}

func TestADroppedTableIsDeleted(t *testing.T) {
	s := shop(t)
	r := synced(t, s.URL())
	s.Drop("shop.sales.buyers")
	r.Sync("dbx")
	assert.Equal(t, catalog.Deleted, r.Status("dbx.shop.sales.buyers"), r.Why("dbx.shop.sales.buyers"))
}

func TestAHiddenTableIsNeverDeleted(t *testing.T) {
	s := shop(t)
	s.SetQuirks(fake.Quirks{Access: fake.TableReader})
	r := synced(t, s.URL())
	s.Hide("shop.sales.orders")
	run := r.SyncWith("dbx", harvest.SyncOptions{Only: scope.Place{"shop", "sales", "orders"}})
	require.Len(t, run.Unread, 1, "asked for by name, it is known to be hidden")
	assert.Contains(t, run.Unread[0].Reason, "PERMISSION_DENIED")
	assert.Equal(t, catalog.Present, r.Status("dbx.shop.sales.orders"))
	r.Sync("dbx")
	assert.Equal(t, catalog.Missing, r.Status("dbx.shop.sales.orders"))
}

func TestACatalogThatShowsNoSchemaIsNotJudged(t *testing.T) {
	s := shop(t)
	s.SetQuirks(fake.Quirks{Access: fake.TableReader})
	r := synced(t, s.URL())
	s.Hide("mart.gold")
	s.Hide("mart.information_schema")
	assert.Contains(t, fmt.Sprint(r.Sync("dbx").Unread), "is shown none of its schemas")
	assert.Equal(t, catalog.Present, r.Status("dbx.mart.gold.contacts"))
}

func TestAGrantThatGoesDuringARead(t *testing.T) {
	s := shop(t)
	s.Hide("shop.sales.orders")
	s.SetQuirks(fake.Quirks{Access: fake.Reader, OnCall: func(path string) {
		if strings.HasSuffix(path, "/schemas") {
			s.SetQuirks(fake.Quirks{Access: fake.TableReader})
		}
	}})
	coverage := capture(t, s.URL("catalog=shop")).Coverage()
	assert.Empty(t, coverage.Listings())
	assert.Contains(t, fmt.Sprint(coverage.Gaps()), "lost a privilege")
}

func TestReadersAreLeftAloneWhereOnlyOurOwnGrantsShow(t *testing.T) {
	s := shop(t)
	r := synced(t, s.URL("bring=readers"))
	s.SetQuirks(fake.Quirks{Access: fake.Reader})
	assert.Contains(t, fmt.Sprint(r.Sync("dbx").Unread), "is shown only its own grants")
	assert.Equal(t, "analysts", r.Get("dbx.shop.sales.orders").Attributes.Get("readers"))
	assert.Equal(t, "everyone", r.Get("dbx.shop").Attributes.Get("readers"))
}

func TestAnAwkwardWorkspaceReadsTheSame(t *testing.T) {
	s := shop(t)
	want := slices.Collect(capture(t, s.URL(everything)).Items(nil))
	for name, quirks := range map[string]fake.Quirks{
		"pages": {PageSize: 1, EmptyPages: true}, "chunks": {ChunkRows: 1}, "links": {InlineRows: 1, ChunkRows: 2}, "slow": {Polls: 3}, "throttled": {Throttled: 4},
	} {
		s.SetQuirks(quirks)
		assert.Equal(t, want, slices.Collect(capture(t, s.URL(everything)).Items(nil)), name)
	}
}

func estate(t testing.TB, catalogs, schemas, tables int) *fake.Server {
	s := empty(t)
	for n := range catalogs * schemas * tables {
		s.Put(fake.Table{Name: fmt.Sprintf("c%d.s%d.t%d", n%catalogs, n/catalogs%schemas, n), Columns: fake.Columns(strings.Split("abcdefghij", "")...)})
	}
	return s
}

func TestOneTableTakesAFewCalls(t *testing.T) {
	s := estate(t, 2, 2, 200)
	assert.Equal(t, 13, capture(t, s.URL(), "C0.S0.T0").Len())
	assert.Equal(t, 5, s.TakeLog().Calls)
}

// BenchmarkEstate reads 10,000 tables of ten columns, in ten catalogs, with no limit on the rate.
func BenchmarkEstate(b *testing.B) {
	s := estate(b, 10, 10, 100)
	for name, parameters := range map[string][]string{"default": nil, "everything": {everything}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, 110_110, capture(b, s.URL(parameters...)).Len())
			}
			log := s.TakeLog()
			b.ReportMetric(float64(log.Calls/b.N), "calls")
			b.ReportMetric(float64(log.Statements/b.N), "statements")
		})
	}
}

func TestATypeNestedPastTheLimitFailsItsTableAlone(t *testing.T) {
	s := empty(t)
	for _, depth := range []int{43, 50, 3000} {
		nested := strings.Repeat(`{"type":"struct","fields":[{"name":"f","type":`, depth) + `"long"` + strings.Repeat("}]}", depth)
		s.Put(fake.Table{Name: fmt.Sprint("a.b.t", depth), Columns: []fake.Column{{Name: "c", Type: "struct<>", JSON: nested}}})
	}
	snapshot := capture(t, s.URL())
	assert.Equal(t, scope.Complete, item(t, snapshot, "a.b.t43").FieldsListed)
	require.Len(t, snapshot.Coverage().Gaps(), 2)
	for _, gap := range snapshot.Coverage().Gaps() {
		assert.Contains(t, gap.Reason, "nested more than 48 deep")
		assert.Equal(t, scope.Unlisted, item(t, snapshot, gap.Place[:3].String()).FieldsListed)
	}
}
