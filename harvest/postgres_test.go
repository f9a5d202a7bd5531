package harvest_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/publicdata"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/stores"
)

const readerPassword = "s3cr3t-of-the-reader"

// A shop is a real PostgreSQL database, read by a role with no grants as the source "pg".
type shop struct {
	*rig.Rig
	t      *testing.T
	server *pgtest.Server
	db     *pgtest.Database
	reader string
}

func newShop(t *testing.T, store catalog.Store, policy catalog.Policy, ddl string) *shop {
	server := pgtest.Shared(t)
	s := &shop{t: t, server: server, db: server.NewNamedDatabase(t, "shop")}
	s.Rig = rig.New(t, store, harvest.Options{Connectors: []connector.Connector{postgres.Connector{}}, Keyring: harvest.Keys{harvest.NewSecretKey()}})
	s.exec(ddl)
	s.reader = s.newRole("reader")
	s.Put(harvest.Spec{Code: "pg", URL: server.URLAs(s.reader, readerPassword, "shop"), OnMissing: policy})
	return s
}

func (s *shop) exec(sql string) { s.t.Helper(); s.db.Exec(s.t, sql) }

func (s *shop) newRole(name string) string {
	s.exec(fmt.Sprintf("DROP ROLE IF EXISTS %s; CREATE ROLE %[1]s LOGIN PASSWORD '%s'", name, readerPassword))
	return name
}

// change runs statements and syncs, and returns the lines that are not about links.
func (s *shop) change(sql string) []string {
	s.t.Helper()
	s.exec(sql)
	return slices.DeleteFunc(s.Lines(s.Sync("pg")), func(line string) bool { return strings.Contains(line, " > ") })
}

const shopDDL = `
	CREATE SCHEMA sales;
	CREATE TABLE sales.clients (id int PRIMARY KEY, email text);
	CREATE TABLE sales.orders (id int PRIMARY KEY, client_id int REFERENCES sales.clients, total numeric(10,2));
	CREATE TABLE sales.dim_day (day date);
	CREATE TABLE sales.tmp_load (line text);`

func syncedShop(t *testing.T, policy catalog.Policy) *shop {
	s := newShop(t, stores.SQLite(t), policy, shopDDL)
	require.Equal(t, harvest.Succeeded, s.Sync("pg").State)
	return s
}

func TestUnreadableColumnsStay(t *testing.T) {
	s := syncedShop(t, catalog.Delete)
	before := s.Assets("pg")
	s.exec("REVOKE SELECT ON pg_catalog.pg_attribute FROM PUBLIC")
	run := s.Sync("pg")
	assert.Equal(t, harvest.Partial, run.State)
	require.NotEmpty(t, run.Unread)
	assert.Equal(t, "shop", run.Unread[0].Place[0])
	assert.Equal(t, before, s.Assets("pg"))
	why := s.Why("pg.shop.sales.orders.total")
	assert.Contains(t, why.Reason, "permission denied")
	assert.Less(t, why.LastSeen.Run, run.ID, "it was last confirmed by the run before")
}

func TestRefusedDatabaseIsNotJudgedAndOthersAre(t *testing.T) {
	server := pgtest.Fresh(t)
	r := rig.New(t, stores.SQLite(t), harvest.Options{Connectors: []connector.Connector{postgres.Connector{}}})
	open, closed := server.NewNamedDatabase(t, "open"), server.NewNamedDatabase(t, "closed")
	open.Exec(t, "CREATE TABLE a (id int); CREATE TABLE b (id int); CREATE ROLE reader LOGIN PASSWORD 'reader-pw'")
	closed.Exec(t, "CREATE TABLE a (id int)")
	r.Put(harvest.Spec{Code: "pg", URL: server.URLAs("reader", "reader-pw", ""), OnMissing: catalog.Delete})
	r.Sync("pg")

	open.Exec(t, "DROP TABLE b; REVOKE CONNECT ON DATABASE closed FROM PUBLIC")
	closed.Exec(t, "DROP TABLE a")
	run := r.Sync("pg")
	assert.Equal(t, harvest.Partial, run.State)
	assert.Equal(t, []string{"delete pg.open.public.b"}, r.Lines(run))
	assert.Contains(t, r.Why("pg.closed.public.a").Claims[0].Unjudged, "closed could not be read")
}

func TestDatabasesAreRenamedAndDropped(t *testing.T) {
	server := pgtest.Fresh(t)
	exec := func(database, sql string) { require.NoError(t, server.Exec(t.Context(), database, sql)) }
	r := rig.New(t, stores.SQLite(t), harvest.Options{Connectors: []connector.Connector{postgres.Connector{}}})
	exec("postgres", "CREATE DATABASE first")
	exec("first", "CREATE TABLE t (id int)")
	exec("postgres", "CREATE DATABASE copy TEMPLATE first") // with the same table ids
	r.Put(harvest.Spec{Code: "pg", URL: server.URL(""), OnMissing: catalog.Delete})
	r.Sync("pg")
	tagged := r.Tag("pg.first.public.t", "gold")

	exec("postgres", "ALTER DATABASE first RENAME TO second")
	exec("postgres", "DROP DATABASE copy")
	assert.Equal(t, []string{"rename pg.second", "delete pg.copy"}, r.Lines(r.Sync("pg")))
	assert.Equal(t, tagged.ID, r.Get("pg.first.public.t").ID)
}

func TestRevokedGrantLosesNothing(t *testing.T) {
	s := syncedShop(t, catalog.Delete)
	assert.Empty(t, s.change("REVOKE ALL ON SCHEMA sales FROM PUBLIC; REVOKE ALL ON sales.orders FROM PUBLIC"))
}

func TestNarrowingAndWideningChangeNothing(t *testing.T) {
	for _, pattern := range []string{"shop.*.dim_*", "**.dim_*"} {
		t.Run(pattern, func(t *testing.T) {
			s := syncedShop(t, catalog.Delete)
			assets, links := s.Assets("pg"), s.Links("pg")
			s.Put(harvest.Spec{Code: "pg", Include: []string{pattern}})
			run := s.Sync("pg")
			assert.Empty(t, s.Lines(run))
			assert.Contains(t, run.Notes[0], "nothing was judged outside: "+pattern)
			assert.Contains(t, s.Why("pg.shop.sales.orders").Reason, "outside the include patterns")
			assert.Equal(t, run.ID, s.Why("pg.shop.sales.dim_day.day").LastSeen.Run)

			s.Put(harvest.Spec{Code: "pg", Include: []string{}})
			assert.Empty(t, s.Lines(s.Sync("pg")))
			assert.Equal(t, assets, s.Assets("pg"))
			assert.Equal(t, links, s.Links("pg"))
		})
	}
}

func TestNarrowedSourceMarksInsteadOfDeleting(t *testing.T) {
	s := syncedShop(t, catalog.Delete)
	s.Put(harvest.Spec{Code: "pg", Include: []string{"shop.*.dim_*"}})
	assert.Equal(t, []string{"missing pg.shop.sales.dim_day"}, s.change("ALTER TABLE sales.dim_day RENAME TO calendar"))
	s.Put(harvest.Spec{Code: "pg", Include: []string{}})
	assert.Equal(t, []string{"rename pg.shop.sales.calendar", "return pg.shop.sales.calendar"}, s.Lines(s.Sync("pg")))
}

func TestTwoSourcesShareOneSystem(t *testing.T) {
	s := syncedShop(t, catalog.Delete)
	s.Put(harvest.Spec{Code: "second", System: "pg", URL: s.db.URL(), OnMissing: catalog.Delete, Exclude: []string{"**.dim_*"}})
	assert.Zero(t, s.Sync("second").Added)
	links := s.Links("pg")

	s.Put(harvest.Spec{Code: "pg", Exclude: []string{"**.orders"}})
	assert.Zero(t, s.Sync("pg").Deleted)
	assert.Zero(t, s.Sync("second").Deleted)
	orders := s.Get("pg.shop.sales.orders")
	assert.Equal(t, catalog.Present, orders.Status)
	assert.Equal(t, "pg", orders.CataloguedBy)
	assert.Equal(t, catalog.Present, s.Status("pg.shop.sales.dim_day"))
	assert.Equal(t, links, s.Links("pg"))

	assert.Equal(t, []string{"change pg.shop.sales.clients.email type"}, s.change("ALTER TABLE sales.clients ALTER email TYPE varchar(9)"))
	assert.Empty(t, s.Lines(s.Sync("second")), "the change was reported once already")
}

func TestMildestPolicyAppliesInEitherOrder(t *testing.T) {
	for _, order := range [][]string{{"pg", "mild"}, {"mild", "pg"}} {
		t.Run(order[0], func(t *testing.T) {
			s := syncedShop(t, catalog.Delete)
			s.Put(harvest.Spec{Code: "mild", System: "pg", URL: s.db.URL(), OnMissing: catalog.Mark})
			s.Sync("mild")
			s.exec("DROP TABLE sales.dim_day")
			s.Sync(order[0])
			assert.Equal(t, catalog.Present, s.Status("pg.shop.sales.dim_day"))
			s.Sync(order[1])
			s.Sync(order[0])
			assert.Equal(t, catalog.Missing, s.Status("pg.shop.sales.dim_day"))
		})
	}
}

func TestDroppedSchemaIsOneCause(t *testing.T) {
	s := syncedShop(t, catalog.Mark)
	assert.Equal(t, []string{"missing pg.shop.sales"}, s.change("DROP SCHEMA sales CASCADE"))
	inside := s.Assets("pg.shop.sales")
	require.Len(t, inside, 11)
	for _, asset := range inside {
		assert.Equal(t, catalog.Missing, asset.Status, asset.Key)
	}
	history, err := s.Catalog.History(t.Context(), rig.Key("pg.shop.sales.dim_day.day"))
	require.NoError(t, err)
	assert.Equal(t, "pg.shop.sales", history[len(history)-1].Cause.String())
	why := s.Why("pg.shop.sales.dim_day.day")
	assert.Equal(t, why.LastSeen.Run+1, why.LastCovered.Run)
}

func TestExclusionGoesThroughThePolicy(t *testing.T) {
	s := syncedShop(t, catalog.Delete)
	s.Put(harvest.Spec{Code: "pg", Exclude: []string{"**.tmp_*", "**.clients"}})
	lines := slices.DeleteFunc(s.RawLines(s.Sync("pg")), func(l catalog.Line) bool { return l.Op == catalog.OpUnlink })
	require.Len(t, lines, 2)
	for _, line := range lines {
		assert.Equal(t, catalog.OpDelete, line.Op)
		assert.Equal(t, "excluded", line.Reason)
	}
	assert.Empty(t, s.Links("pg"), "a foreign key does not bring back what was excluded")
}

func TestIdenticalTableReturns(t *testing.T) {
	s := syncedShop(t, catalog.Mark)
	before := s.Get("pg.shop.sales.dim_day")
	s.Put(harvest.Spec{Code: "pg", Exclude: []string{"**.dim_day"}})
	s.Sync("pg")
	s.Put(harvest.Spec{Code: "pg", Exclude: []string{}})
	assert.Equal(t, []string{"return pg.shop.sales.dim_day"}, s.Lines(s.Sync("pg")))
	assert.Equal(t, before, s.Get("pg.shop.sales.dim_day"))
}

func TestRenameKeepsEverything(t *testing.T) {
	s := syncedShop(t, catalog.Delete)
	before := s.Tag("pg.shop.sales.clients.email", "pii")
	s.exec("ALTER TABLE sales.clients RENAME TO customers; ALTER TABLE sales.customers RENAME email TO mail")
	assert.Equal(t, []string{"rename pg.shop.sales.customers", "rename pg.shop.sales.customers.mail"}, s.Lines(s.Sync("pg")))
	after := s.Get("pg.shop.sales.clients.email")
	assert.Equal(t, "pg.shop.sales.customers.mail", after.Key.String())
	assert.Equal(t, before.ID, after.ID)
	assert.Equal(t, before.Tags, after.Tags)
	assert.Contains(t, s.Links("pg.shop.sales.customers"), "pg.shop.sales.orders > pg.shop.sales.customers native")
	history, err := s.Catalog.History(t.Context(), after.Key)
	require.NoError(t, err)
	assert.Equal(t, "pg.shop.sales.clients.email", history[0].Key.String())

	assert.Equal(t, []string{"rename pg.shop.public.customers"}, s.change("ALTER TABLE sales.customers SET SCHEMA public"))
	s.change("CREATE TABLE sales.clients (email text)")
	assert.NotEqual(t, before.ID, s.Get("pg.shop.sales.clients.email").ID, "a live asset has the old key now")
	assert.Equal(t, before.ID, s.Get("pg.shop.sales.customers.mail").ID)
}

func TestRenamedSchemaIsOneLine(t *testing.T) {
	s := newShop(t, stores.SQLite(t), catalog.Delete, shopDDL+`
		DO $$ BEGIN FOR i IN 1..200 LOOP EXECUTE format('CREATE TABLE sales.t%s (id int REFERENCES sales.clients)', i); END LOOP; END $$`)
	s.Sync("pg")
	s.exec("ALTER SCHEMA sales RENAME TO trade")
	assert.Equal(t, []string{"rename pg.shop.trade"}, s.Lines(s.Sync("pg")))
}

func TestColumnChangesTypeAndPosition(t *testing.T) {
	s := syncedShop(t, catalog.Delete)
	before := s.Tag("pg.shop.sales.orders.total", "money")
	s.exec("ALTER TABLE sales.orders DROP total, ADD note text, ADD total numeric(6,2)")
	lines := s.RawLines(s.Sync("pg"))
	require.Len(t, lines, 2)
	assert.Equal(t, catalog.Line{
		Op: catalog.OpChange, Key: before.Key, Kind: catalog.KindColumn, Asset: before.ID,
		Field: "type", Old: "numeric(10,2)", New: "numeric(6,2)", Breaking: true,
	}, lines[1])
	assert.Equal(t, before.Tags, s.Get("pg.shop.sales.orders.total").Tags)
}

func TestCommentAndDescriptionAreBothCurrent(t *testing.T) {
	s := syncedShop(t, catalog.Mark)
	ours := "What we sold."
	_, err := s.Catalog.Annotate(t.Context(), rig.Key("pg.shop.sales.orders"), catalog.Annotation{Description: &ours})
	require.NoError(t, err)
	for _, theirs := range []string{"loaded nightly", "loaded hourly", ""} {
		s.change("COMMENT ON TABLE sales.orders IS " + pq.QuoteLiteral(theirs))
		orders := s.Get("pg.shop.sales.orders")
		assert.Equal(t, ours, orders.Description)
		assert.Equal(t, theirs, orders.Attributes.Get(catalog.AttrDescription))
	}
}

func TestSwapDeployKeepsCurationOnTheName(t *testing.T) {
	for _, syncBetween := range []bool{false, true} {
		t.Run(fmt.Sprint(syncBetween), func(t *testing.T) {
			s := syncedShop(t, catalog.Delete)
			before := s.Tag("pg.shop.sales.dim_day", "gold")
			if s.exec("CREATE TABLE sales.dim_day_new (day date)"); syncBetween {
				s.Sync("pg")
			}
			s.change("ALTER TABLE sales.dim_day RENAME TO dim_day_old; ALTER TABLE sales.dim_day_new RENAME TO dim_day")
			assert.Equal(t, before, s.Get("pg.shop.sales.dim_day"))
			assert.Empty(t, s.Get("pg.shop.sales.dim_day_old").Tags)
		})
	}
}

func TestRebuiltTableDoesNotInheritByColumnNumber(t *testing.T) {
	s := newShop(t, stores.SQLite(t), catalog.Mark, "CREATE TABLE t (id int, email text)")
	s.Sync("pg")
	s.Tag("pg.shop.public.t.email", "contact")
	assert.Equal(t, []string{"add pg.shop.public.t.ssn", "missing pg.shop.public.t.email"}, s.change("DROP TABLE t; CREATE TABLE t (id int, ssn text)"))
	assert.Equal(t, []string{"rename pg.shop.public.t.tax_id"}, s.change("ALTER TABLE t RENAME ssn TO tax_id"))
	assert.Empty(t, s.Get("pg.shop.public.t.tax_id").Tags)
}

func TestOddNamesKeepDistinctKeysAndLineage(t *testing.T) {
	s := newShop(t, stores.SQLite(t), catalog.Mark, `
		CREATE TABLE "Item" (id int); CREATE TABLE item (id int); CREATE VIEW items AS SELECT id FROM ITEM;
		CREATE SCHEMA "a.b"; CREATE SCHEMA a; CREATE TABLE "a.b".c ("x ""y""/z" int); CREATE TABLE a."b.c" (id int);
		CREATE VIEW a."v w" AS SELECT "x ""y""/z" AS "é.f" FROM "a.b".c`)
	s.Sync("pg")
	for _, asset := range s.Assets("pg") {
		assert.Equal(t, asset, s.Get(asset.Key.String()))
	}
	assert.NotEqual(t, s.Get("pg.shop.public.Item").ID, s.Get("pg.shop.public.item").ID)
	assert.ElementsMatch(t, []string{
		"pg.shop.public.item > pg.shop.public.items native",
		"pg.shop.public.item.id > pg.shop.public.items.id native",
		`pg.shop."a.b".c > pg.shop.a."v w" native`,
		`pg.shop."a.b".c."x ""y""/z" > pg.shop.a."v w"."é.f" native`,
	}, s.Links("pg"))
}

func TestSameNamesOnTwoServersAreFourAssets(t *testing.T) {
	const ddl = "CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a.t (id int); CREATE TABLE b.t (id int)"
	s := newShop(t, stores.SQLite(t), catalog.Mark, ddl)
	other := pgtest.Fresh(t).NewNamedDatabase(t, "shop")
	other.Exec(t, ddl)
	s.Put(harvest.Spec{Code: "other", URL: other.URL()})
	s.Sync("pg")
	s.Sync("other")
	assert.Len(t, rig.All(t, s.Catalog.List(t.Context(), nil, catalog.ListOptions{Recursive: true, Kind: catalog.KindTable})), 4)
}

func TestTimeoutIsNeverSuccess(t *testing.T) {
	s := syncedShop(t, catalog.Delete)
	assets, links := s.Assets("pg"), s.Links("pg")
	assert.Len(t, links, 2, "a role with no grants reads the foreign key")
	s.exec("ALTER ROLE reader SET lock_timeout = '50ms'; ALTER ROLE reader SET statement_timeout = '200ms'")
	tx, err := s.db.Open(t).BeginTx(t.Context(), nil)
	require.NoError(t, err)
	defer tx.Rollback() //nolint:errcheck // it only holds the lock
	_, err = tx.Exec("LOCK pg_catalog.pg_constraint IN ACCESS EXCLUSIVE MODE")
	require.NoError(t, err)

	run, _ := s.Harvester.Sync(t.Context(), "pg", harvest.SyncOptions{})
	assert.Contains(t, []harvest.RunState{harvest.Partial, harvest.Failed}, run.State)
	assert.Equal(t, assets, s.Assets("pg"))
	assert.Equal(t, links, s.Links("pg"))
}

func TestChangedLoginHoldsDeletionsForGood(t *testing.T) {
	s := syncedShop(t, catalog.Delete)
	s.Put(harvest.Spec{Code: "pg", URL: s.server.URLAs(s.newRole("other_reader"), readerPassword, "shop")})
	assert.Equal(t, []string{"missing pg.shop.sales.dim_day"}, s.change("DROP TABLE sales.dim_day"))
	for range 3 {
		run := s.Sync("pg")
		assert.Zero(t, run.Deleted)
		assert.Contains(t, run.Notes[0], "the login or the server changed")
	}
	assert.Equal(t, 2, s.SyncWith("pg", harvest.SyncOptions{AcceptLoss: true}).Deleted)
}

func TestPartitionRollMarksNothing(t *testing.T) {
	s := newShop(t, stores.SQLite(t), catalog.Mark, `
		CREATE TABLE acct (day int) PARTITION BY LIST (day); CREATE TABLE acct_20260101 (day int);
		DO $$ BEGIN FOR i IN 1..365 LOOP EXECUTE format('CREATE TABLE acct_p%s PARTITION OF acct FOR VALUES IN (%1$s)', i); END LOOP; END $$`)
	s.Sync("pg")
	assert.Len(t, s.Assets("pg.shop.public"), 4)
	assert.Empty(t, s.change("DROP TABLE acct_p1, acct_p2; CREATE TABLE acct_p366 PARTITION OF acct FOR VALUES IN (366)"))
}

func TestViewOfPartitionsTakesItsColumnsFromTheRoot(t *testing.T) {
	s := newShop(t, stores.SQLite(t), catalog.Mark, `
		CREATE SCHEMA old;
		CREATE TABLE acct (day int, debit int, credit int) PARTITION BY LIST (day);
		CREATE TABLE "Acct 1" PARTITION OF acct FOR VALUES IN (1);
		CREATE TABLE old.acct_2 PARTITION OF acct FOR VALUES IN (2) PARTITION BY LIST (debit);
		CREATE TABLE old.rest PARTITION OF old.acct_2 DEFAULT;
		CREATE VIEW v AS SELECT debit AS amount FROM "Acct 1" UNION ALL SELECT credit FROM old.rest`)
	s.Sync("pg")
	assert.Equal(t, []string{
		"pg.shop.public.acct > pg.shop.public.v native",
		"pg.shop.public.acct.credit > pg.shop.public.v.amount native", "pg.shop.public.acct.debit > pg.shop.public.v.amount native",
	}, s.Links("pg"))
	assert.Empty(t, s.Lines(s.Sync("pg")))
}

func TestRefreshJudgesOnlyOneTable(t *testing.T) {
	s := syncedShop(t, catalog.Mark)
	s.exec("DROP TABLE sales.dim_day; ALTER TABLE sales.orders DROP total; ALTER TABLE sales.clients ADD name text")
	run := s.SyncWith("pg", harvest.SyncOptions{Only: []string{"shop", "sales", "orders"}})
	assert.Equal(t, []string{"missing pg.shop.sales.orders.total"}, s.Lines(run))
	assert.Equal(t, []string{"add pg.shop.sales.clients.name", "missing pg.shop.sales.dim_day"}, s.Lines(s.Sync("pg")))
}

func TestViewColumnLineageFollowsTheView(t *testing.T) {
	s := syncedShop(t, catalog.Mark)
	s.change(`CREATE VIEW sales.v AS SELECT o.total * 2 AS twice, c.email FROM sales.orders o JOIN sales.clients c ON c.id = o.client_id`)
	assert.Equal(t, []string{
		"pg.shop.sales.clients > pg.shop.sales.v native", "pg.shop.sales.clients.email > pg.shop.sales.v.email native",
		"pg.shop.sales.orders > pg.shop.sales.v native", "pg.shop.sales.orders.total > pg.shop.sales.v.twice native",
	}, s.Links("pg.shop.sales.v"))

	s.exec("DROP VIEW sales.v; ALTER TABLE sales.clients DROP email; CREATE VIEW sales.v AS SELECT total AS twice FROM sales.orders")
	preview, err := s.Harvester.Preview(t.Context(), "pg", harvest.PreviewOptions{})
	require.NoError(t, err)
	lines := rig.All(t, preview.Lines(t.Context()))
	dropped := lines[slices.IndexFunc(lines, func(l catalog.Line) bool { return l.Key.String() == "pg.shop.sales.clients.email" })]
	assert.Equal(t, []catalog.Key{rig.Key("pg.shop.sales.v"), rig.Key("pg.shop.sales.v.email")}, dropped.Impact)

	s.Sync("pg")
	assert.Empty(t, s.Links("pg.shop.sales.v.email"))
	history, err := s.Catalog.History(t.Context(), rig.Key("pg.shop.sales.v.email"))
	require.NoError(t, err)
	var ops []catalog.Op
	for _, change := range history {
		ops = append(ops, change.Op)
	}
	assert.Equal(t, []catalog.Op{catalog.OpAdd, catalog.OpLink, catalog.OpMissing, catalog.OpUnlink}, ops)
}

// The expected keys come straight from pg_catalog, by queries that share nothing with the connector's.
const (
	ownRelations = `FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE n.nspname !~ '^(pg_|information_schema)' AND NOT c.relispartition AND c.relkind IN ('r', 'p', 'f', 'v', 'm')`
	wantRelations = `SELECT CASE WHEN c.relkind IN ('v', 'm') THEN 'view ' ELSE 'table ' END || n.nspname || '/' || c.relname ` + ownRelations
	wantColumns   = `SELECT 'column ' || r.name || '/' || a.attname || ' ' || format_type(a.atttypid, a.atttypmod)
		FROM (SELECT c.oid, n.nspname || '/' || c.relname AS name ` + ownRelations + `) r
		JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped`
	wantKeys = `WITH r AS (SELECT c.oid, n.nspname || '/' || c.relname AS name ` + ownRelations + `)
		SELECT DISTINCT unnest(ARRAY[f.name || ' > ' || p.name, f.name || '/' || fa.attname || ' > ' || p.name || '/' || pa.attname])
		FROM pg_constraint k CROSS JOIN unnest(k.conkey, k.confkey) u (fk, pk)
		JOIN r f ON f.oid = coalesce(pg_partition_root(k.conrelid), k.conrelid)
		JOIN r p ON p.oid = coalesce(pg_partition_root(k.confrelid), k.confrelid)
		JOIN pg_attribute fa ON (fa.attrelid, fa.attnum) = (k.conrelid, u.fk)
		JOIN pg_attribute pa ON (pa.attrelid, pa.attnum) = (k.confrelid, u.pk) WHERE k.contype = 'f'`
)

func TestSampleSchemasEqualTheirCatalogs(t *testing.T) {
	testdata := publicdata.Path(t)
	for _, sample := range []string{"pagila", "adventureworks"} {
		t.Run(sample, func(t *testing.T) {
			stores.OnBoth(t, func(t *testing.T, store catalog.Store) {
				counted := &countingStore{Store: store}
				s := newShop(t, counted, catalog.Delete, "SELECT 1")
				s.db.Load(t, filepath.Join(testdata, "samples/schemas/postgres", sample+".sql"))
				run := s.Sync("pg")
				assert.Equal(t, harvest.Succeeded, run.State)
				for _, note := range run.Notes {
					assert.Contains(t, note, "crosstab", "only the view whose query is a string may be read in part")
				}
				assert.ElementsMatch(t, s.query(wantRelations, wantColumns, wantKeys), s.structure())

				counted.written = 0
				assert.Empty(t, s.Lines(s.Sync("pg")))
				assert.Zero(t, counted.written, "assets, links or changes were written")
			})
		})
	}
}

func (s *shop) query(queries ...string) (texts []string) {
	s.exec("ALTER DATABASE shop SET search_path = pg_catalog") // so that types are named with their schema
	for _, query := range queries {
		var some []string
		require.NoError(s.t, s.db.Open(s.t).QueryRow("SELECT ARRAY("+query+")").Scan(pq.Array(&some)))
		require.NotEmpty(s.t, some)
		texts = append(texts, some...)
	}
	return texts
}

func (s *shop) structure() (texts []string) {
	path := func(key catalog.Key) string { return strings.Join(key[2:], "/") }
	for _, asset := range s.Assets("pg") {
		if asset.Kind.Tabular() {
			texts = append(texts, string(asset.Kind)+" "+path(asset.Key))
		} else if asset.Kind == catalog.KindColumn {
			texts = append(texts, "column "+path(asset.Key)+" "+asset.Attributes.Get(catalog.AttrType))
		}
	}
	for _, link := range rig.All(s.t, s.Catalog.Links(s.t.Context(), nil, catalog.LinkOptions{Relation: catalog.References})) {
		texts = append(texts, path(link.From)+" > "+path(link.To))
	}
	return texts
}
