package snowflake_test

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
	fake "github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/scope"
)

func bothWays(t *testing.T, test func(t *testing.T, read string)) {
	for _, read := range []string{"mode=account_usage", byDatabase} {
		t.Run(read, func(t *testing.T) { test(t, read) })
	}
}

func TestWhatIsBrought(t *testing.T) {
	bothWays(t, func(t *testing.T, read string) {
		s := shop(t)
		s.Record(fake.Query{User: "OTHER", Reads: [][]string{path("SHOP.SALES.ORDERS")}}, fake.Query{DaysAgo: 31, Reads: [][]string{path("SHOP.SALES.ORDERS")}})
		snapshot := capture(t, s.URL(everything, read))
		assert.Empty(t, snapshot.Coverage().Gaps())
		assert.Nil(t, snapshot.Root().Child("SNOWFLAKE"))

		orders := item(t, snapshot, "SHOP.SALES.ORDERS")
		for name, want := range map[string]string{
			"description": "One row an order", "owner": fake.Owner, "row_count": "12", "modified_at": "2027-01-14T08:00:00Z",
			"tags": "GOV.TAGS.LEVEL=3", "readers": "ANALYST", "query_count": "2", "user_count": "2",
		} {
			assert.Equal(t, want, orders.Attributes.Get(name), name)
		}
		require.Len(t, orders.Fields, 2)
		assert.Equal(t, "NUMBER(38,0)", orders.Fields[0].Attributes.Get("type"))
		assert.Equal(t, "false", orders.Fields[0].Attributes.Get("nullable"))
		assert.Equal(t, catalog.Attributes{
			{Name: "default", Value: "''"}, {Name: "description", Value: "Of the buyer"}, {Name: "nullable", Value: "true"},
			{Name: "position", Value: "2"}, {Name: "tags", Value: "GOV.TAGS.LEVEL=4"}, {Name: "type", Value: "VARCHAR(16777216)"},
		}, orders.Fields[1].Attributes)
		for name, want := range map[string][2]string{"SHOP": {"GOV.TAGS.LEVEL=1", "ANALYST"}, "SHOP.SALES": {"GOV.TAGS.LEVEL=2", "CLERK"}} {
			attributes := item(t, snapshot, name).Attributes
			assert.Equal(t, want, [2]string{attributes.Get("tags"), attributes.Get("readers")})
		}
		assert.Contains(t, item(t, snapshot, "SHOP.SALES.BUYERS").Query.SQL, "from orders")
		assert.Equal(t, "a b", item(t, snapshot, `SHOP."odd.one"."it's ""x"" \"`).Fields[0].Name)
		assert.Equal(t, read == byDatabase, snapshot.Coverage().Listed(path("SHOP.SALES"), "table") == scope.Visible)
	})
}

func TestKindsOfTable(t *testing.T) {
	s := empty(t)
	want := map[string]string{
		"DYNAMIC": "dynamic", "ICEBERG": "iceberg", "HYBRID": "hybrid", "TRANSIENT": "transient",
		"EXTERNAL TABLE": "external", "EVENT TABLE": "event", "BASE TABLE": "",
	}
	for kind := range want {
		s.Put(fake.Table{Database: "D", Schema: "S", Name: kind, Type: kind})
	}
	s.Put(fake.Table{Database: "D", Schema: "S", Name: "TMP", Type: "TEMPORARY TABLE"})
	got := map[string]string{}
	for item := range capture(t, s.URL()).Items(path("D.S")) {
		if item.Kind == catalog.KindTable {
			got[item.Place[2]] = item.Attributes.Get("table_type")
		}
	}
	assert.Equal(t, want, got)
}

func TestLineageOfViewsAndHistory(t *testing.T) {
	bothWays(t, func(t *testing.T, read string) {
		assert.ElementsMatch(t, []string{
			"sf.SHOP.SALES.ORDERS > sf.SHOP.SALES.BUYERS native",
			"sf.SHOP.SALES.ORDERS.EMAIL > sf.SHOP.SALES.BUYERS.ADDRESS native",
			"sf.SHOP.SALES.ORDERS > sf.MART.GOLD.CONTACTS native",
			"sf.SHOP.SALES.ORDERS.EMAIL > sf.MART.GOLD.CONTACTS.MAIL native",
		}, synced(t, shop(t).URL(everything, read), catalog.Mark).Links("sf"))
	})
}

func sourcesOf(item catalog.Item) (all []string) {
	for _, r := range item.References {
		all = append(all, fmt.Sprint(scope.Place(r.From.Path), r.Columns))
	}
	return all
}

func TestHistoryIsCarriedThroughWhatIsThrownAway(t *testing.T) {
	s := empty(t)
	s.Put(table("D.S.A", "C"), table("D.S.B", "C"), table("D.S.X", "C"), table("D.S.Y", "C"), table("D.S.FILTER", "C"), table(`D.S."m.n"`, "C"))
	temporary := table("D.S.TMP", "T")
	temporary.Type = "TEMPORARY TABLE"
	for _, ends := range [][2]string{{"A", "B"}, {"X", "Y"}} {
		s.Put(temporary)
		s.Record(fake.Query{Flows: []fake.Flow{flow("D.S."+ends[0]+".C", "D.S.TMP.T")}}, fake.Query{Flows: []fake.Flow{flow("D.S.TMP.T", "D.S."+ends[1]+".C")}})
	}
	s.Put(table("D.S.MODEL__DBT_TMP", "C"), table("E.S.SNOWPARK_TEMP_TABLE_1", "D"), table("D.S.OLD", "C"))
	s.Record(
		fake.Query{Flows: []fake.Flow{{From: path(`D.S."m.n".C`), To: path("E.S.SNOWPARK_TEMP_TABLE_1.D"), Stream: true}}},
		fake.Query{Flows: []fake.Flow{flow("E.S.SNOWPARK_TEMP_TABLE_1.D", "D.S.MODEL__DBT_TMP.C")}, Reads: [][]string{path("D.S.FILTER")}},
		fake.Query{Flows: []fake.Flow{flow("D.S.A.C", "D.S.OLD.C")}, DaysAgo: 40})
	s.Rename("MODEL", "D", "S", "MODEL__DBT_TMP")

	snapshot := capture(t, s.URL("bring=history"))
	assert.Equal(t, []string{"D.S.A [{C C false}]"}, sourcesOf(item(t, snapshot, "D.S.B")))
	assert.Equal(t, []string{"D.S.X [{C C false}]"}, sourcesOf(item(t, snapshot, "D.S.Y")))
	assert.Equal(t, []string{"D.S.FILTER []", `D.S."m.n" [{C C false}]`}, sourcesOf(item(t, snapshot, "D.S.MODEL")))
	assert.Equal(t, catalog.Lineage{}, item(t, snapshot, "D.S.OLD").Lineage, "silence in a month retires nothing")

	old := item(t, capture(t, s.URL("bring=history", "days=365")), "D.S.OLD")
	assert.True(t, old.ReferencesListed)
	assert.Len(t, old.References, 1)
}

func TestDynamicTablesAndSecureViewsHaveTheirDependencies(t *testing.T) {
	s := shop(t)
	reads := [][]string{path("SHOP.SALES.ORDERS")}
	s.Put(fake.Table{Database: "MART", Schema: "GOLD", Name: "DYN", Type: "DYNAMIC", Reads: reads},
		fake.Table{Database: "MART", Schema: "GOLD", Name: "SECRET", SQL: "create secure view secret as select 1 from shop.sales.orders", Secure: true, Reads: reads})
	snapshot := capture(t, s.URL())
	assert.Equal(t, []string{"SHOP.SALES.ORDERS []"}, sourcesOf(item(t, snapshot, "MART.GOLD.DYN")))
	assert.NotEmpty(t, item(t, snapshot, "MART.GOLD.SECRET").Query)
	assert.Equal(t, catalog.Lineage{}, item(t, capture(t, s.URL(byDatabase)), "MART.GOLD.SECRET").Lineage)
}

func TestRenamesFollowIDs(t *testing.T) {
	s := shop(t)
	r := synced(t, s.URL(), catalog.Delete)
	before := r.Tag("sf.SHOP.SALES.ORDERS.EMAIL", "pii")
	s.Rename("MAIL", path("SHOP.SALES.ORDERS.EMAIL")...)
	s.Rename("SOLD", path("SHOP.SALES.ORDERS")...)
	s.Rename("TRADE", "SHOP", "SALES")
	s.Rename("STORE", "SHOP")
	run := r.Sync("sf")
	assert.Equal(t, [3]int{4, 0, 0}, [3]int{run.Renamed, run.Added, run.Missing})
	assert.Equal(t, before.ID, r.Get("sf.STORE.TRADE.SOLD.MAIL").ID)
}

func TestLagNeverMakesAThingMissing(t *testing.T) {
	orders := table("SHOP.SALES.ORDERS", "ID", "EMAIL")
	rest := []fake.Table{table("SHOP.SALES.BUYERS", "ADDRESS"), table(`SHOP."odd.one"."it's ""x"" \"`, "a b")}
	changes := map[string]func(s *fake.Server){
		"a table is replaced":   func(s *fake.Server) { s.Put(orders) },
		"a schema is rebuilt":   func(s *fake.Server) { s.Drop("SHOP", "SALES"); s.Put(orders, rest[0]) },
		"a database is rebuilt": func(s *fake.Server) { s.Drop("SHOP"); s.Put(append(rest, orders)...) },
		"a schema is renamed":   func(s *fake.Server) { s.Rename("TRADE", "SHOP", "SALES") },
		"a database is renamed": func(s *fake.Server) { s.Rename("STORE", "SHOP") },
		"a table is renamed":    func(s *fake.Server) { s.Rename("SOLD", "SHOP", "SALES", "ORDERS") },
	}
	views := []string{"DATABASES", "SCHEMATA", "TABLES", "COLUMNS"}
	for name, change := range changes {
		for set := range 1 << len(views) {
			var behind []string
			for i, view := range views {
				if set>>i&1 == 1 {
					behind = append(behind, view)
				}
			}
			t.Run(fmt.Sprint(name, behind), func(t *testing.T) {
				s := shop(t)
				r := synced(t, s.URL(), catalog.Delete)
				id := r.Get("sf.SHOP.SALES.ORDERS.EMAIL").ID
				s.Lag(behind...)
				change(s)
				for range 2 {
					run := r.Sync("sf")
					assert.Equal(t, harvest.Succeeded, run.State)
					assert.Zero(t, run.Missing+run.Deleted+run.Added, r.Lines(run))
					s.CatchUp()
				}
				assert.Equal(t, id, r.Get("sf.SHOP.SALES.ORDERS.EMAIL").ID)
			})
		}
	}
}

func TestADropCountsOnceTheLagHasPassed(t *testing.T) {
	s := shop(t)
	r := synced(t, s.URL(), catalog.Delete)
	s.Lag()
	s.Drop("MART")
	s.Drop(path("SHOP.SALES.BUYERS")...)
	s.Drop(path("SHOP.SALES.ORDERS.ID")...)
	run := r.Sync("sf")
	assert.Equal(t, harvest.Succeeded, run.State)
	assert.Zero(t, run.Missing+run.Deleted)

	s.CatchUp()
	r.Sync("sf")
	for _, key := range []string{"sf.MART", "sf.SHOP.SALES.BUYERS", "sf.SHOP.SALES.ORDERS.ID"} {
		assert.Equal(t, catalog.Deleted, r.Status(key), key)
	}
}

func TestANewSchemaIsKnownFromItsTables(t *testing.T) {
	s := shop(t)
	s.Lag("SCHEMATA")
	s.Put(table("SHOP.FRESH.T", "C"))
	snapshot := capture(t, s.URL())
	assert.Empty(t, item(t, snapshot, "SHOP.FRESH").Attributes)
	assert.Equal(t, scope.Visible, snapshot.Coverage().Listed(path("SHOP"), "schema"))
	assert.Len(t, item(t, snapshot, "SHOP.FRESH.T").Fields, 1)
}

func TestHiddenIsToldFromGone(t *testing.T) {
	s := shop(t)
	r := synced(t, s.URL(byDatabase), catalog.Delete)
	s.Hide(path("SHOP.SALES.ORDERS")...)
	s.Drop(path("SHOP.SALES.BUYERS")...)
	run := r.Sync("sf")
	require.Len(t, run.Unread, 1)
	assert.Contains(t, run.Unread[0].Reason, "role STOCKTAKE is not shown it")
	assert.Equal(t, catalog.Present, r.Status("sf.SHOP.SALES.ORDERS"))
	assert.Equal(t, catalog.Missing, r.Status("sf.SHOP.SALES.BUYERS"))

	s.SetQuirks(fake.Quirks{Revoked: []string{"OBJECT_VIEWER"}})
	r.Sync("sf")
	assert.Equal(t, catalog.Missing, r.Status("sf.SHOP.SALES.ORDERS"), "with no witness it is marked, but never deleted")
	_, err := try.Capture(t, quick(), s.URL())
	assert.ErrorContains(t, err, "GRANT DATABASE ROLE SNOWFLAKE.OBJECT_VIEWER TO ROLE STOCKTAKE); or set mode=databases")
}

func TestSharesAreReadFromTheirInformationSchema(t *testing.T) {
	s := empty(t)
	s.CreateDatabase("SHARED", "IMPORTED DATABASE")
	s.Put(table("SHARED.S.T", "C"))
	r := synced(t, s.URL(), catalog.Delete)
	s.Hide("SHARED")
	run := r.Sync("sf")
	assert.Equal(t, harvest.Succeeded, run.State)
	assert.Contains(t, strings.Join(run.Notes, "\n"), "SHARED was not looked into")
	assert.Equal(t, catalog.Present, r.Status("sf.SHARED.S.T.C"))
}

func TestOneAccountByAnyOfItsNames(t *testing.T) {
	origin := capture(t, shop(t).URL()).Origin
	dictionary := lineage.Dictionary{{Name: "sf", Technology: origin.Technology, Addresses: origin.Addresses}}
	for _, host := range []string{"acme-x1", "ACME-X1.snowflakecomputing.com", "xy12345", "xy12345.eu-west-1.aws.snowflakecomputing.com"} {
		assert.Equal(t, []string{"sf"}, dictionary.Match(catalog.Connection{Technology: "snowflake", Host: host}), host)
	}
	assert.Empty(t, dictionary.Match(catalog.Connection{Technology: "snowflake", Host: "acme-x2"}))
}

func estate(t testing.TB, databases, schemas, tables, columns int) *fake.Server {
	s := empty(t)
	for n := range databases * schemas * tables {
		next := table(fmt.Sprintf("D%d.S%d.T%d", n%databases, n/databases%schemas, n))
		for c := range columns {
			next.Columns = append(next.Columns, fake.Column{Name: fmt.Sprint("C", c)})
		}
		if n/databases/schemas%10 == 9 {
			next.SQL = "create view v as select 1"
		}
		s.Put(next)
	}
	return s
}

func TestTooMuchDataIsAskedForInParts(t *testing.T) {
	s := estate(t, 1, 2, 6, 5)
	want := capture(t, s.URL(byDatabase))
	s.SetQuirks(fake.Quirks{InformationRows: 8})
	got := capture(t, s.URL(byDatabase))
	assert.Empty(t, got.Coverage().Gaps())
	assert.Equal(t, slices.Collect(want.Items(nil)), slices.Collect(got.Items(nil)))

	s.SetQuirks(fake.Quirks{InformationRows: 4})
	got = capture(t, s.URL(byDatabase))
	assert.Len(t, got.Coverage().Gaps(), 2)
	assert.Equal(t, scope.Unlisted, got.Coverage().Listed(path("D0.S0"), "table"))
}

func TestFiltersArePushedDown(t *testing.T) {
	bothWays(t, func(t *testing.T, read string) {
		s := estate(t, 3, 3, 20, 2)
		s.SetQuirks(fake.Quirks{PartitionRows: 4, Revoked: map[string][]string{byDatabase: {"OBJECT_VIEWER"}}[read]})
		assert.Equal(t, 5, capture(t, s.URL(read), "D0.S0.T0").Len())
		log := s.TakeLog()
		assert.Len(t, log.Statements, log.Calls, "no answer was big enough for a second partition")
		assert.LessOrEqual(t, log.Calls, 8)
	})
}

func TestGrantsAreNotReadOneByOneAboveTheLimit(t *testing.T) {
	s := estate(t, 1, 1, 5001, 0)
	snapshot := capture(t, s.URL(byDatabase, "bring=readers"))
	require.Len(t, snapshot.Coverage().Gaps(), 1)
	assert.Contains(t, snapshot.Coverage().Gaps()[0].Reason, "the limit is 5000")
	assert.Equal(t, 5003, snapshot.Len())
	assert.Less(t, s.TakeLog().Calls, 20)
}

func TestShowIsPaged(t *testing.T) {
	s := empty(t)
	for n := range 10_001 {
		s.CreateDatabase(fmt.Sprint("D", n), "STANDARD")
	}
	assert.Equal(t, 1, capture(t, s.URL(byDatabase), "D9999").Len(), "it sorts last")
}

func TestFoldedQuotesAreRefused(t *testing.T) {
	s := empty(t)
	s.Put(table("db.S.LOWER", "C"), table("DB.S.UPPER", "C"))
	s.SetQuirks(fake.Quirks{FoldsQuoted: true})
	snapshot := capture(t, s.URL(byDatabase))
	require.Len(t, snapshot.Coverage().Gaps(), 1)
	assert.Contains(t, snapshot.Coverage().Gaps()[0].Reason, "QUOTED_IDENTIFIERS_IGNORE_CASE")
	assert.Empty(t, snapshot.Root().Child("db").Children())
}

// BenchmarkEstate reads 10,000 tables of ten columns, in ten databases. Its time is mostly the fake's.
func BenchmarkEstate(b *testing.B) {
	s := estate(b, 10, 10, 100, 10)
	for name, parameters := range map[string][]string{"default": nil, "everything": {everything}, "by database": {byDatabase}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, 110_110, capture(b, s.URL(parameters...)).Len())
			}
			log := s.TakeLog()
			b.ReportMetric(float64(log.Calls/b.N), "calls")
			b.ReportMetric(float64(len(log.Statements)/b.N), "statements")
		})
	}
}

func TestATableOfTwoThousandColumns(t *testing.T) {
	bothWays(t, func(t *testing.T, read string) {
		names := make([]string, 2000)
		for i := range names {
			names[i] = fmt.Sprint("C", i)
		}
		s := empty(t)
		s.Put(table("A.B.WIDE", names...))
		fields := item(t, capture(t, s.URL(read)), "A.B.WIDE").Fields
		require.Len(t, fields, 2000)
		assert.Equal(t, "C1999", fields[1999].Name)
	})
}
