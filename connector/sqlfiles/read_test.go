package sqlfiles_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/connectortest"
	"github.com/stocktake/stocktake/connector/sqlfiles"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/publicdata"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/scope"
)

type files map[string]string

func shop(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/shop")))
	return dir
}

const shopSettings = "?dialect=sqlserver&database=Shop"

// synced returns a catalogue that has the folder as its source "s".
func synced(t *testing.T, dir, settings string) (*rig.Rig, harvest.Run) {
	r := rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{sqlfiles.Connector{}}})
	r.Put(harvest.Spec{Code: "s", URL: "sql:" + dir + settings, OnMissing: catalog.Mark})
	return r, r.Sync("s")
}

func keysOf(r *rig.Rig, kinds ...catalog.Kind) (keys []string) {
	for _, asset := range r.Assets("s") {
		for _, kind := range kinds {
			if asset.Kind == kind && asset.Status == catalog.Present {
				keys = append(keys, asset.Key.Place().String())
			}
		}
	}
	return keys
}

func attribute(r *rig.Rig, key, name string) string { return r.Get(key).Attributes.Get(name) }

func TestContract(t *testing.T) {
	dir := shop(t)
	spoil := func(name, text string) func(*testing.T) {
		return func(t *testing.T) {
			was, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			testfiles.Write(t, dir, files{name: text})
			t.Cleanup(func() { testfiles.Write(t, dir, files{name: string(was)}) })
		}
	}
	connectortest.Run(t, connectortest.Subject{
		Connector: sqlfiles.Connector{},
		URL:       "sql:" + dir + shopSettings,
		BadURLs: []string{
			"sql:", "sql:x", "sql:x?dialect=klingon", "sql:x?dialect=oracle&colour=red", "sql:x?dialect=oracle&port=1",
			"sql:x?dialect=oracle&host=me:pw@db", "sql:x?dialect=oracle&skip=[", "sql:x?dialect=oracle&encoding=runes",
		},
		Faults: []connectortest.Fault{
			{Name: "a file is not text", Inject: spoil("schema/tables.sql", "\x00\x00")},
			{Name: "a file is not SQL", Inject: spoil("schema/tables.sql", "lorem ipsum dolor")},
			{Name: "keys cannot be parsed", Inject: spoil("schema/constraints.sql", "ALTER TABLE dbo.Orders ADD CONSTRAINT ((")},
			{Name: "a quote is left open", Inject: spoil("schema/views.sql", "CREATE VIEW mart.Sales AS SELECT 'x\nGO\nCREATE PROCEDURE dbo.ImportCustomers AS RETURN")},
			{Name: "a view cannot be parsed", Inject: spoil("schema/reports.sql", "CREATE VIEW mart.BigOrders AS SELECT FROM ((")},
			{Name: "a script cannot be parsed", Inject: spoil("etl/spend.sql", "INSERT INTO ((")},
			{Name: "the folder is empty", URL: "sql:" + t.TempDir() + shopSettings},
			{Name: "the folder is absent", URL: "sql:" + dir + "/nowhere" + shopSettings},
		},
	})
}

func TestEstate(t *testing.T) {
	r, run := synced(t, "testdata/shop", shopSettings)
	assert.Zero(t, run.Warnings)
	assert.Equal(t, "sqlserver", attribute(r, "s", "technology"))
	assert.Equal(t, "One row a sale", attribute(r, "s.Shop.dbo.Orders", catalog.AttrDescription))
	assert.Equal(t, "ID", attribute(r, "s.Shop.dbo.Orders", catalog.AttrPrimaryKey))
	assert.Equal(t, "(Email)", attribute(r, "s.Shop.dbo.Customers", catalog.AttrUniqueKeys))
	assert.Equal(t, "nvarchar(200)", attribute(r, "s.Shop.dbo.Customers.Email", catalog.AttrType))
	assert.Equal(t, "false", attribute(r, "s.Shop.dbo.Orders.CustomerID", catalog.AttrNullable))
	assert.Subset(t, r.Links("s"), []string{
		"s.Shop.dbo.Orders.CustomerID > s.Shop.dbo.Customers.ID native",
		"s.Shop.dbo.Orders.Total > s.Shop.mart.Sales.total native",
		"s.Shop.mart.Sales.total > s.Shop.mart.BigOrders.total native",
		`s.Shop.mart.Sales > s.scripts.etl."spend.sql" native`,
		`s.scripts.etl."spend.sql" > s.Shop.mart.Spend native`,
		"s.Shop.mart.Sales.total > s.Shop.mart.Spend.Amount native",
		"CRM.Contacts.dbo.People > s.Shop.dbo.ImportCustomers unresolved",
		"s.Shop.dbo.ImportCustomers > s.Shop.dbo.Customers native",
		"CRM.Contacts.dbo.People.Mail > s.Shop.dbo.Customers.Email unresolved",
	})
	assert.Empty(t, r.Lines(r.Sync("s")))
}

func TestEachScriptHasItsOwnTemporaryTables(t *testing.T) {
	for name, script := range map[string]string{
		"temporary": "CREATE TEMP TABLE tmp AS SELECT v FROM %s; INSERT INTO %s SELECT v FROM tmp;",
		"dropped":   "CREATE TABLE tmp AS SELECT v FROM %s; INSERT INTO %s SELECT v FROM tmp; DROP TABLE tmp;",
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := synced(t, testfiles.Write(t, t.TempDir(), files{
				"ddl.sql": "CREATE TABLE a (v int); CREATE TABLE b (v int); CREATE TABLE x (v int); CREATE TABLE y (v int);",
				"one.sql": fmt.Sprintf(script, "a", "b"), "two.sql": fmt.Sprintf(script, "x", "y"),
			}), "?dialect=mysql&database=d")
			assert.ElementsMatch(t, []string{
				"s.d.a > s.d.b native", "s.d.a.v > s.d.b.v native", `s.d.a > s.scripts."one.sql" native`, `s.scripts."one.sql" > s.d.b native`,
				"s.d.x > s.d.y native", "s.d.x.v > s.d.y.v native", `s.d.x > s.scripts."two.sql" native`, `s.scripts."two.sql" > s.d.y native`,
			}, r.Links("s"))
		})
	}
}

func TestMigrations(t *testing.T) {
	r, run := synced(t, testfiles.Write(t, t.TempDir(), files{
		"V1__init.sql": `CREATE TABLE clients (id int PRIMARY KEY, mail text, fax text); CREATE TABLE old (id int);
			CREATE VIEW mails AS SELECT mail FROM clients;
			CREATE TABLE log (at date) PARTITION BY RANGE (at);
			CREATE TABLE log_1 PARTITION OF log FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');
			CREATE FUNCTION f(a int) RETURNS int LANGUAGE sql AS $$ SELECT 1 $$;
			CREATE FUNCTION f(a text DEFAULT 'x,y') RETURNS int LANGUAGE sql AS $$ SELECT 1 $$;`,
		"V1.1__trim.sql":   "ALTER TABLE clients DROP COLUMN fax; CREATE TABLE IF NOT EXISTS clients (other int);",
		"V2__rename.sql":   "ALTER TABLE clients RENAME TO customers;\n-- +goose Down\nDROP TABLE customers;",
		"V10__columns.sql": "ALTER TABLE customers RENAME COLUMN mail TO email; ALTER TABLE customers ADD born date; DROP TABLE old;",
		"R__comments.sql":  "COMMENT ON COLUMN customers.email IS 'where to write';",
		"U2__rename.sql":   "DROP TABLE customers;",
		"V9__x.down.sql":   "DROP TABLE customers;",
		"zap/all.sql":      "DROP TABLE customers;",
	}), "?dialect=postgres&database=d&skip=zap")
	assert.Zero(t, run.Warnings)
	assert.ElementsMatch(t, []string{
		"d.public.customers", "d.public.customers.id", "d.public.customers.email", "d.public.customers.born",
		"d.public.log", "d.public.log.at", "d.public.mails", "d.public.mails.mail", `d.public."f(a int)"`, `d.public."f(a text)"`,
	}, keysOf(r, catalog.KindTable, catalog.KindView, catalog.KindColumn, catalog.KindRoutine, catalog.KindJob))
	assert.Equal(t, "where to write", attribute(r, "s.d.public.customers.email", catalog.AttrDescription))
	assert.Equal(t, "1", attribute(r, "s.d.public.log", catalog.AttrPartitions))
	assert.Contains(t, r.Links("s"), "s.d.public.customers.email > s.d.public.mails.mail native")
}

func TestATeardownScriptIsNoMigration(t *testing.T) {
	const create, drop = "CREATE TABLE a (x int); CREATE TABLE b (x int);", "DROP TABLE a; DROP TABLE b;"
	r, run := synced(t, testfiles.Write(t, t.TempDir(), files{"create.sql": create, "drop.sql": drop}), "?dialect=sqlite")
	assert.Len(t, keysOf(r, catalog.KindTable), 2)
	assert.Contains(t, fmt.Sprint(run.Notes), "drop.sql drops every table")

	r, _ = synced(t, testfiles.Write(t, t.TempDir(), files{"1.sql": create, "2.sql": drop, "3.sql": "CREATE TABLE c (x int)"}), "?dialect=sqlite")
	assert.Equal(t, []string{"main.c"}, keysOf(r, catalog.KindTable))
}

func TestAnyOrderOfFilesGivesOneEstate(t *testing.T) {
	statements := []string{
		"CREATE TABLE a (id int PRIMARY KEY, n int)", "CREATE TABLE b (a_id int)", "ALTER TABLE b ADD m int",
		"ALTER TABLE b ADD FOREIGN KEY (a_id) REFERENCES a", "CREATE VIEW v AS SELECT n, m FROM a JOIN b ON id = a_id",
		"CREATE VIEW w AS SELECT * FROM v", "CREATE VIEW x AS SELECT * FROM w",
	}
	random := rand.New(rand.NewPCG(1, 2))
	var first []string
	for range 30 {
		texts := files{}
		for i, n := range random.Perm(len(statements)) {
			texts[fmt.Sprint(n, ".sql")] = statements[i]
		}
		r, _ := synced(t, testfiles.Write(t, t.TempDir(), texts), "?dialect=postgres&database=d")
		got := append(r.Links("s"), keysOf(r, catalog.KindColumn)...)
		if first == nil {
			first = got
			require.Subset(t, got, []string{"s.d.public.b.m > s.d.public.v.m native", "s.d.public.w.m > s.d.public.x.m native"})
		}
		require.ElementsMatch(t, first, got, texts)
	}
}

func TestViewsTakeTheirColumnsInAnyOrder(t *testing.T) {
	const depth = 100
	texts := files{"z.sql": fmt.Sprintf("CREATE TABLE v%d (a int, b int);", depth), "loop.sql": "CREATE VIEW loop1 AS SELECT *, 1 AS n FROM loop2;",
		"loop2.sql": "CREATE VIEW loop2 AS SELECT * FROM loop1;"}
	for i := range depth {
		texts[fmt.Sprintf("v%d.sql", i)] = fmt.Sprintf("CREATE VIEW v%d AS SELECT * FROM v%d;", i, i+1)
	}
	r, _ := synced(t, testfiles.Write(t, t.TempDir(), texts), "?dialect=sqlite")
	trace, err := r.Graph.Walk(t.Context(), rig.Key("s.main.v0.b"), lineage.WalkOptions{Direction: lineage.Up})
	require.NoError(t, err)
	assert.Len(t, trace.Links, depth)
}

func TestOtherSourcesTables(t *testing.T) {
	dir := testfiles.Write(t, t.TempDir(), files{"load.sql": `CREATE TABLE mart.totals AS SELECT total FROM sales.orders;
		CREATE VIEW mart.remote AS SELECT n FROM hr.staff@payroll;`})
	r, _ := synced(t, dir, "?dialect=oracle")
	require.Contains(t, r.Links("s"), "PAYROLL.HR.STAFF.N > s.MART.REMOTE.N unresolved")

	live := toy.New("SALES.ORDERS(TOTAL)")
	live.Origin.Technology = "oracle"
	r.Add("live", catalog.Mark, live)
	r.Sync("live")
	assert.Contains(t, r.Links("s"), "live.SALES.ORDERS.TOTAL > s.MART.TOTALS.TOTAL automap")

	live.Origin.Addresses = []catalog.Connection{{Technology: "oracle", Host: "ora1"}}
	r.Sync("live")
	r.Put(harvest.Spec{Code: "s", URL: "sql:" + dir + "?dialect=oracle&host=ORA1&port=1521"})
	r.Sync("s")
	assert.Contains(t, r.Links("s"), "live.SALES.ORDERS.TOTAL > s.MART.TOTALS.TOTAL dictionary")
}

func TestWhatIsGoneAndWhatIsOnlyUnread(t *testing.T) {
	dir := shop(t)
	r, _ := synced(t, dir, shopSettings)
	links := r.Links("s")

	testfiles.Write(t, dir, files{"etl/spend.sql": "SELECT 1;\nINSERT INTO mart.Spend SELECT FROM ((;"})
	require.NoError(t, os.Remove(filepath.Join(dir, "schema/reports.sql")))
	run := r.Sync("s")
	assert.Equal(t, harvest.Succeeded, run.State)
	assert.Contains(t, fmt.Sprint(run.Notes), "etl/spend.sql:2:")
	assert.Equal(t, catalog.Missing, r.Status("s.Shop.mart.BigOrders"))
	for _, link := range links {
		if !strings.Contains(link, "BigOrders") {
			assert.Contains(t, r.Links("s"), link)
		}
	}

	outside := testfiles.Write(t, t.TempDir(), files{"tables.sql": "CREATE TABLE secret (a int)"})
	require.NoError(t, os.Remove(filepath.Join(dir, "schema/tables.sql")))
	require.NoError(t, os.Symlink(filepath.Join(outside, "tables.sql"), filepath.Join(dir, "schema/tables.sql")))
	run = r.Sync("s")
	assert.Equal(t, harvest.Partial, run.State)
	assert.Len(t, keysOf(r, catalog.KindTable), 3)
	assert.Equal(t, catalog.Present, r.Status("s.Shop.dbo.Orders"))
}

func TestARoutineReadInPartHidesNothingElse(t *testing.T) {
	dir := testfiles.Write(t, t.TempDir(), files{"t.sql": "CREATE TABLE t (a int)", "p.sql": `CREATE PROCEDURE p AS BEGIN
		CREATE TABLE #w (a int); INSERT INTO #w SELECT a FROM t WHERE WHERE; END`})
	r, run := synced(t, dir, "?dialect=tsql")
	assert.Equal(t, 1, run.Warnings)
	testfiles.Write(t, dir, files{"t.sql": "CREATE TABLE u (b int)"})
	r.Sync("s")
	assert.Equal(t, catalog.Missing, r.Status("s.default.dbo.t"))
}

func TestEncodings(t *testing.T) {
	const sql = "CREATE TABLE [Café] (a int)\r\nGO\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sql)
	require.NoError(t, err)
	ansi := strings.ReplaceAll(sql, "é", "\xe9")
	for text, settings := range map[string]string{sql: "", "\ufeff" + sql: "", utf16: "", ansi: "&encoding=windows-1252"} {
		r, run := synced(t, testfiles.Write(t, t.TempDir(), files{"A.SQL": text}), "?dialect=sqlserver"+settings)
		assert.Equal(t, []string{"default.dbo.Café"}, keysOf(r, catalog.KindTable))
		assert.Zero(t, run.Warnings)
	}
	r, run := synced(t, testfiles.Write(t, t.TempDir(), files{"a.sql": ansi, "b.sql": "CREATE TABLE b (id int) -- caf\xe9"}), "?dialect=sqlserver")
	assert.Equal(t, []string{"default.dbo.b"}, keysOf(r, catalog.KindTable), "a name that has lost a letter is not catalogued")
	assert.Contains(t, fmt.Sprint(run), "line 1 is not UTF-8, and names have lost letters")
	assert.Contains(t, fmt.Sprint(run.Notes), "b.sql:1: the text is not UTF-8")
}

func TestSakila(t *testing.T) {
	data := publicdata.Path(t)
	for dialect, spell := range map[string]func(string) string{
		"sqlserver": func(name string) string { return "s.sakila.dbo." + name },
		"oracle":    func(name string) string { return "s.SAKILA." + strings.ToUpper(name) },
	} {
		t.Run(dialect, func(t *testing.T) {
			r, run := synced(t, filepath.Join(data, "samples/schemas", dialect), "?database=sakila&dialect="+dialect)
			assert.Zero(t, run.Warnings, run.Notes)
			assert.Len(t, keysOf(r, catalog.KindTable), 16)
			assert.Len(t, keysOf(r, catalog.KindView), 5)
			for from, to := range map[string]string{
				"payment.amount": "sales_by_store.total_sales", "customer.last_name": "customer_list.name",
				"category.name": "film_list.category", "rental.customer_id": "customer.customer_id",
			} {
				assert.Contains(t, r.Links("s"), spell(from)+" > "+spell(to)+" native")
			}
		})
	}
}

// BenchmarkFolder reads 6,000 files: tables of 20 columns, a view on each, and a load script.
func BenchmarkFolder(b *testing.B) {
	columns := make([]string, 20)
	for i := range columns {
		columns[i] = fmt.Sprint("c", i)
	}
	texts := files{}
	for i := range 2000 {
		texts[fmt.Sprintf("tables/t%d.sql", i)] = fmt.Sprintf("CREATE TABLE t%d (%s int)", i, strings.Join(columns, " int, "))
		texts[fmt.Sprintf("views/v%d.sql", i)] = fmt.Sprintf("CREATE VIEW v%d AS SELECT * FROM t%[1]d WHERE c0 > 0", i)
		texts[fmt.Sprintf("etl/l%d.sql", i)] = fmt.Sprintf("SELECT * INTO #t FROM v%d; INSERT INTO t%d SELECT * FROM #t", i/2, i)
	}
	config, err := sqlfiles.Connector{}.Parse("sql:" + testfiles.Write(b, b.TempDir(), texts) + shopSettings)
	require.NoError(b, err)
	for b.Loop() {
		_, err := connector.Capture(b.Context(), sqlfiles.Connector{}, config, scope.Filter{})
		require.NoError(b, err)
	}
}

func TestAnInsertPassesOverAnIdentityColumn(t *testing.T) {
	r, _ := synced(t, testfiles.Write(t, t.TempDir(), files{
		"load.sql":   "INSERT fact SELECT total FROM orders",
		"tables.sql": "CREATE TABLE orders (total money) CREATE TABLE fact (id int IDENTITY, amount money)",
	}), shopSettings)
	assert.Equal(t, []string{"s.Shop.dbo.orders.total > s.Shop.dbo.fact.amount native"}, r.Links("s.Shop.dbo.orders.total"))
}

func TestAViewReadsThroughATableFunction(t *testing.T) {
	r, _ := synced(t, testfiles.Write(t, t.TempDir(), files{
		"a.sql": "CREATE VIEW big AS SELECT total FROM dbo.above(100) CROSS APPLY string_split('a', ',')",
		"b.sql": "CREATE FUNCTION dbo.above (@least money) RETURNS TABLE AS RETURN SELECT total FROM orders WHERE total > @least",
		"c.sql": "CREATE TABLE orders (total money)",
	}), shopSettings)
	assert.ElementsMatch(t, []string{"s.Shop.dbo.orders > s.Shop.dbo.above native", "s.Shop.dbo.above > s.Shop.dbo.big native",
		"s.Shop.dbo.orders > s.Shop.dbo.big native", "s.Shop.dbo.orders.total > s.Shop.dbo.big.total native", "s.Shop.dbo.orders.total > s.Shop.dbo.above.total native",
	}, r.Links("s"))
}
