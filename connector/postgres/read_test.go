package postgres_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/scope"
)

// describe writes an item with its database left out, and without what differs
// between versions of the server.
func describe(item catalog.Item) string {
	attributes := func(list catalog.Attributes) (text string) {
		for _, a := range list {
			if a.Value != "" && !slices.Contains([]string{catalog.AttrOwner, catalog.AttrDefinition, catalog.AttrRowCount}, a.Name) {
				text += fmt.Sprintf(" %s=%s;", a.Name, a.Value)
			}
		}
		return text
	}
	text := fmt.Sprintf("%s %s%s\n", item.Kind, item.Place[1:], attributes(item.Attributes))
	for _, f := range item.Fields {
		text += fmt.Sprintf("  #%s %s%s\n", f.NativeID, f.Name, attributes(f.Attributes))
	}
	for _, ref := range item.References {
		if via := ref.From.Connection; via.IsZero() {
			text += fmt.Sprintf("  %s %s %v\n", ref.Relation, scope.Place(slices.Concat(ref.From.Path, ref.To.Path)[1:]), ref.Columns)
		} else {
			text += fmt.Sprintf("  %s %s via %s %s:%d/%s %v\n", ref.Relation, scope.Place(ref.From.Path), via.Alias, via.Host, via.Port, via.Database, ref.Columns)
		}
	}
	return text
}

func TestReadsEverythingWithNoGrants(t *testing.T) {
	shop := newShop(t)
	_, err := shop.Open(t).Exec("CREATE TEMP TABLE scratch (id int)")
	require.NoError(t, err)
	snapshot := shop.readWhole(t)

	var got strings.Builder
	for _, item := range items(snapshot)[1:] {
		if !slices.Equal(item.Place[1:], []string{"public"}) && item.Place[len(item.Place)-1] != "system" {
			got.WriteString(describe(item))
		}
		assert.NotEmpty(t, item.NativeID, item.Place)
		assert.NotEmpty(t, item.Attributes.Get(catalog.AttrOwner), item.Place)
		if item.Kind.Tabular() {
			assert.Equal(t, scope.Complete, item.FieldsListed, item.Place)
			assert.True(t, item.ReferencesListed, item.Place)
		}
	}
	assert.Equal(t, `schema archive
table archive.bare
view archive.days table_type=materialized;
  #1 day nullable=true; position=1; type=date;
  flows sales.orders []
table archive.memos
  #1 body nullable=true; position=1; type=text;
  #2 urgent nullable=true; position=2; type=boolean;
table archive.notes table_type=unlogged;
  #1 body nullable=true; position=1; type=text;
routine archive."sweep()" language=plpgsql; routine_type=procedure; uses=none;
schema sales description=What was sold;
table sales.customers description=Who buys; indexes=customers_email_key: UNIQUE (email)
customers_lower_idx: UNIQUE INDEX (lower(email::text))
customers_mood_idx: UNIQUE INDEX (mood) WHERE id < 0
customers_pkey: PRIMARY KEY (id)
customers_since_mood_tags_idx: UNIQUE INDEX (since, mood) INCLUDE (tags); primary_key=id; unique_keys=(email), (since, mood);
  #1 id generated=always as identity; nullable=false; position=1; type=integer;
  #3 email description=Personal data; nullable=false; position=2; type=character varying(320);
  #4 mood default='calm'::sales.mood; enum_values='calm', 'cross'; nullable=true; position=3; type=sales.mood;
  #5 since default='2020-01-02 03:04:05+00'::timestamp with time zone; nullable=true; position=4; type=timestamp with time zone;
  #6 shout default=upper((email)::text); generated=stored; nullable=true; position=5; type=text;
  #7 tags nullable=true; position=6; type=text[];
table sales.leads table_type=foreign;
  #1 id nullable=true; position=1; type=integer;
  #2 name nullable=true; position=2; type=text;
  flows sales.people via crm 127.0.0.1:6543/crm [{id id true} {full_name name true}]
table sales.lines
  #1 order nullable=true; position=1; type=integer;
  #2 day nullable=true; position=2; type=date;
  references sales.orders [{order id false} {day day false}]
table sales.orders indexes=orders_pkey: PRIMARY KEY (day, id); partitions=3; primary_key=day, id; table_type=partitioned;
  #1 id default=nextval('sales.orders_id_seq'::regclass); nullable=false; position=1; type=integer;
  #2 day nullable=false; position=2; type=date;
  #3 customer nullable=true; position=3; type=integer;
  #4 total default=0; nullable=false; position=4; type=numeric(12,2);
  references sales.customers [{customer id false}]
view sales.spend
  #1 email nullable=true; position=1; type=character varying(320);
  #2 total nullable=true; position=2; type=numeric;
  flows sales.customers []
  flows sales.orders []
routine sales."tax(numeric)" description=The usual rate; language=sql; returns=numeric; routine_type=function; uses=none;
routine sales."tax(numeric, sales.mood)" language=sql; returns=numeric; routine_type=function; uses=none;
`, got.String())

	assert.Equal(t, "2", shop.item(t, snapshot, "sales", "customers").Attributes.Get(catalog.AttrRowCount))
	assert.Empty(t, shop.item(t, snapshot, "archive", "system").References, "system views and sequences are not catalogued")
	spend := shop.item(t, snapshot, "sales", "spend")
	assert.Contains(t, spend.Query.SQL, "JOIN sales.orders o")
	assert.Equal(t, catalog.Query{SQL: spend.Attributes.Get(catalog.AttrDefinition), Dialect: "postgres"}, spend.Query)
	assert.Equal(t, "postgres", shop.item(t, snapshot, "sales", "leads").References[0].From.Connection.Technology)

	all, err := json.Marshal(items(snapshot))
	require.NoError(t, err)
	assert.NotContains(t, string(all), "hush")

	coverage := snapshot.Coverage()
	assert.Equal(t, scope.Unlisted, coverage.Listed(nil, "database"), "other databases were not looked at")
	assert.Equal(t, scope.Complete, coverage.Listed(scope.Place{shop.Name}, "schema"))
	for _, kind := range []string{"table", "view", "routine"} {
		assert.Equal(t, scope.Complete, coverage.Listed(scope.Place{shop.Name, "public"}, kind))
	}
}

func TestTheRolesSettingsChangeNothing(t *testing.T) {
	shop := newShop(t)
	shop.Exec(t, `CREATE TABLE public.pg_class (wait interval DEFAULT '1 day 2 hours', day date DEFAULT '2020-03-04', b bytea DEFAULT '\x00')`)
	before := items(shop.readWhole(t))
	for _, setting := range []string{
		"search_path = sales, public, pg_catalog", "TimeZone = 9", "DateStyle = 'German'", "IntervalStyle = iso_8601",
		"quote_all_identifiers = on", "bytea_output = escape", "client_encoding = LATIN1", "default_transaction_isolation = serializable",
	} {
		shop.Exec(t, "ALTER ROLE "+shop.role+" SET "+setting)
	}
	shop.Exec(t, "GRANT USAGE ON SCHEMA sales TO "+shop.role)
	assert.Equal(t, before, items(shop.readWhole(t)))
}

func TestARemovedCommentIsGivenEmpty(t *testing.T) {
	shop := newShop(t)
	shop.Exec(t, `COMMENT ON TABLE sales.customers IS NULL; COMMENT ON COLUMN sales.customers.email IS NULL; COMMENT ON SCHEMA sales IS NULL`)
	snapshot := shop.readWhole(t)
	empty := catalog.Attribute{Name: catalog.AttrDescription}
	customers := shop.item(t, snapshot, "sales", "customers")
	assert.Contains(t, customers.Attributes, empty)
	assert.Contains(t, customers.Fields[1].Attributes, empty)
	assert.Contains(t, shop.item(t, snapshot, "sales").Attributes, empty)
}

func TestRenamesKeepIDsAndTouchNoOtherAttributes(t *testing.T) {
	shop := newShop(t)
	before := shop.readWhole(t)
	shop.Exec(t, `ALTER TABLE sales.customers RENAME TO clients; ALTER TABLE sales.clients SET SCHEMA archive;
		ALTER FUNCTION sales.tax(numeric) RENAME TO duty`)
	after := shop.readWhole(t)
	old, moved := shop.item(t, before, "sales", "customers"), shop.item(t, after, "archive", "clients")
	old.Place = moved.Place
	assert.Equal(t, old, moved)
	assert.Equal(t, shop.item(t, before, "sales", "tax(numeric)").NativeID, shop.item(t, after, "sales", "duty(numeric)").NativeID)
	assert.Equal(t, shop.item(t, before, "sales", "orders").Attributes, shop.item(t, after, "sales", "orders").Attributes)
}

func TestADailyRollOfPartitionsChangesOnlyTheCount(t *testing.T) {
	s := newSource(t)
	const addDay = `
		CREATE TABLE acct_p%[1]d (gone int, amount int, owner int REFERENCES owners, day int);
		ALTER TABLE acct_p%[1]d DROP gone; ALTER TABLE acct ATTACH PARTITION acct_p%[1]d FOR VALUES IN (%[1]d);`
	script := `CREATE TABLE owners (id int PRIMARY KEY);
		CREATE TABLE acct (day int, owner int, amount int) PARTITION BY LIST (day);
		CREATE TABLE acct_20260101 (LIKE acct);`
	for day := range 365 {
		script += fmt.Sprintf(addDay, day)
	}
	s.Exec(t, script)
	before := items(s.readWhole(t))
	require.Len(t, before, 5, "a database, a schema and three tables")
	acct := before[2]
	assert.Equal(t, "365", acct.Attributes.Get(catalog.AttrPartitions))
	assert.Equal(t, []catalog.Reference{{
		To: catalog.Name{Path: []string{s.Name, "public", "owners"}}, Relation: catalog.References,
		Columns: []catalog.ColumnPair{{From: "owner", To: "id"}},
	}}, acct.References)

	s.Exec(t, "DROP TABLE acct_p0;"+fmt.Sprintf(addDay, 365)+fmt.Sprintf(addDay, 366)+
		"INSERT INTO acct (day) VALUES (365), (366), (366); ANALYZE acct_p365, acct_p366")
	after := items(s.readWhole(t))
	assert.Equal(t, "366", after[2].Attributes.Get(catalog.AttrPartitions))
	assert.Equal(t, "3", after[2].Attributes.Get(catalog.AttrRowCount))
	for _, item := range []*catalog.Item{&before[2], &after[2]} {
		item.Attributes = slices.DeleteFunc(item.Attributes, func(a catalog.Attribute) bool { return model.Volatile(a.Name) })
	}
	assert.Equal(t, before, after)
}

func TestOddNames(t *testing.T) {
	names := []string{"Item", "item", "a.b", `say "hi"`, "it's", `back\slash`, "100%s", " sp ace ", "{a,b}", "NULL", "naïve 表", "new\nline", "???"}
	s := newSource(t)
	for _, name := range names {
		s.Exec(t, fmt.Sprintf(`CREATE SCHEMA %[1]s; CREATE TABLE %[1]s.%[1]s (%[1]s int PRIMARY KEY REFERENCES %[1]s.%[1]s);
			CREATE VIEW %[1]s.v AS SELECT t FROM %[1]s.%[1]s t`, pq.QuoteIdentifier(name)))
	}
	s.Exec(t, `CREATE FUNCTION "a.b".f("a.b"."a.b") RETURNS int LANGUAGE sql AS 'SELECT 1'`)
	whole := s.readWhole(t)
	assert.Equal(t, catalog.KindRoutine, s.item(t, whole, "a.b", `f("a.b"."a.b")`).Kind)
	for _, name := range names {
		place := scope.Place{s.Name, name, name}
		table := s.item(t, whole, name, name)
		assert.Equal(t, name, table.Fields[0].Name)
		assert.Equal(t, scope.Place{name}.String(), table.Attributes.Get(catalog.AttrPrimaryKey))
		assert.Equal(t, []catalog.Reference{{
			To: catalog.Name{Path: place}, Relation: catalog.References, Columns: []catalog.ColumnPair{{From: name, To: name}},
		}}, table.References)
		assert.Equal(t, []string(place), s.item(t, whole, name, "v").References[0].From.Path)
		assert.Equal(t, table, s.item(t, capture(t, parse(t, s.url), scope.Only(place)), name, name))
	}
}

func TestWideThings(t *testing.T) {
	s := newSource(t)
	s.Exec(t, createTables(8, 1600))
	long := strings.Repeat("timestamp, ", 99)
	s.Exec(t, fmt.Sprintf(`CREATE PROCEDURE p(%[1]s int) LANGUAGE sql AS ''; CREATE PROCEDURE p(%[1]s text) LANGUAGE sql AS ''`, long))
	snapshot := s.readWhole(t)
	assert.Equal(t, 2+2+8*1601, snapshot.Len())
	assert.Equal(t, "1600", s.item(t, snapshot, "public", "t8").Fields[1599].Attributes.Get(catalog.AttrPosition))
}

func TestWhatIsNotBroughtIsLeftOut(t *testing.T) {
	shop := newShop(t)
	config := parse(t, shop.url)
	config.Bring = []string{}
	snapshot := capture(t, config, scope.Filter{})
	require.Empty(t, gaps(snapshot))
	for _, item := range items(snapshot) {
		assert.NotEqual(t, catalog.KindRoutine, item.Kind)
		assert.Zero(t, item.Lineage, item.Place)
		for _, name := range []string{"description", "owner", "primary_key", "unique_keys", "row_count", "partitions"} {
			assert.False(t, has(item.Attributes, name), "%s of %s", name, item.Place)
		}
		assert.False(t, item.Kind == catalog.KindView && has(item.Attributes, "definition"))
		for _, field := range item.Fields {
			assert.False(t, has(field.Attributes, "description") || has(field.Attributes, "default"))
			assert.NotEmpty(t, field.Attributes.Get("type"))
		}
	}
	assert.Equal(t, scope.Unlisted, snapshot.Coverage().Listed(scope.Place{shop.Name, "sales"}, "routine"))
	assert.Equal(t, scope.Complete, snapshot.Coverage().Listed(scope.Place{shop.Name, "sales"}, "table"))

	config.Bring = []string{"lineage"}
	snapshot = capture(t, config, scope.Filter{})
	assert.Len(t, shop.item(t, snapshot, "sales", "spend").References, 2)
	assert.Zero(t, shop.item(t, snapshot, "sales", "orders").Lineage)
}

func TestAViewsPasswordForDblinkIsHidden(t *testing.T) {
	s := newSource(t)
	s.Exec(t, `CREATE EXTENSION dblink;
		CREATE VIEW plain AS SELECT * FROM dblink('host=127.0.0.1 password=hush1 dbname=crm', 'SELECT 1') t (password int) WHERE password = 7;
		CREATE VIEW quoted AS SELECT * FROM dblink($$password = 'hush2 \' hush3' dbname=crm$$, 'SELECT 1') t (n int);
		CREATE VIEW url AS SELECT * FROM dblink('postgresql://me:hush4@127.0.0.1/crm', 'SELECT 1') t (n int)`)
	snapshot := s.readWhole(t)
	for _, view := range []string{"plain", "quoted", "url"} {
		item := s.item(t, snapshot, "public", view)
		assert.NotContains(t, fmt.Sprint(item), "hush")
		assert.Contains(t, item.Query.SQL, "crm'::text")
	}
	assert.Contains(t, s.item(t, snapshot, "public", "plain").Query.SQL, "password = 7")
}

func TestForeignTablesOfOtherWrappers(t *testing.T) {
	s := newSource(t)
	// The wrappers are not installed, so postgres_fdw's handler stands in under their names.
	s.Exec(t, `CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
		CREATE FOREIGN TABLE csv (n int) SERVER files OPTIONS (filename '/nowhere.csv')`)
	for wrapper, options := range map[string][2]string{
		"mysql":  {"host 'my', port '3307', password 'hush'", "dbname 'shop'"},
		"tds":    {"servername 'ms', database 'erp'", "table_name 'dbo.parts'"},
		"oracle": {"dbserver 'scott/hush@ora'", `"schema" 'HR', "table" 'STAFF'`},
		"other":  {"host 'x', dbname 'user=me password=hush'", "table_name 'things'"},
	} {
		s.Exec(t, fmt.Sprintf(`CREATE FUNCTION %[1]s_fdw_handler() RETURNS fdw_handler LANGUAGE c AS 'postgres_fdw', 'postgres_fdw_handler';
			CREATE FOREIGN DATA WRAPPER %[1]s HANDLER %[1]s_fdw_handler; CREATE SERVER %[1]s FOREIGN DATA WRAPPER %[1]s OPTIONS (%[2]s);
			CREATE FOREIGN TABLE %[1]s (n int) SERVER %[1]s OPTIONS (%[3]s)`, wrapper, options[0], options[1]))
	}
	snapshot := s.readWhole(t)
	assert.Empty(t, s.item(t, snapshot, "public", "csv").References)
	for table, want := range map[string]catalog.Name{
		"mysql":  {Connection: catalog.Connection{Technology: "mysql", Host: "my", Port: 3307, Database: "shop"}, Path: []string{"mysql"}},
		"tds":    {Connection: catalog.Connection{Technology: "sqlserver", Host: "ms", Database: "erp"}, Path: []string{"dbo", "parts"}},
		"oracle": {Connection: catalog.Connection{Technology: "oracle"}, Path: []string{"HR", "STAFF"}},
		"other":  {Connection: catalog.Connection{Host: "x"}, Path: []string{"things"}},
	} {
		want.Connection.Alias = table
		assert.Equal(t, want, s.item(t, snapshot, "public", table).References[0].From)
	}
}

func TestATableThatIsAttachedAsAPartitionHasNotGone(t *testing.T) {
	s := newSource(t)
	s.Exec(t, `CREATE TABLE acct (day int) PARTITION BY LIST (day); CREATE TABLE born PARTITION OF acct FOR VALUES IN (1);
		CREATE TABLE old (day int); CREATE TABLE older (day int)`)
	r := rig.New(t, nil, harvest.Options{Connectors: connector.Set{postgres.Connector{}}})
	r.Put(harvest.Spec{Code: "pg", URL: s.URL(), OnMissing: catalog.Delete})
	r.Sync("pg")
	old := "pg." + s.Name + ".public.old"
	tagged := r.Tag(old+".day", "gold")

	s.Exec(t, "ALTER TABLE acct ATTACH PARTITION old FOR VALUES IN (0); ALTER TABLE acct ATTACH PARTITION older DEFAULT")
	s.Exec(t, "VACUUM FULL FREEZE")
	assert.Len(t, gaps(s.read(t)), 2, "one that was born a partition needs no word")
	run := r.Sync("pg")
	assert.Equal(t, harvest.Succeeded, run.State)
	assert.Empty(t, r.Lines(run))
	require.Len(t, run.Notes, 1)
	assert.Contains(t, run.Notes[0], "public.old was not judged, nor 1 more like it")
	assert.Equal(t, tagged.ID, r.Get(old+".day").ID)
	assert.Equal(t, catalog.Present, r.Status(old+".day"))

	s.Exec(t, "DROP TABLE old")
	assert.Equal(t, 2, r.Sync("pg").Deleted, "the partition that is left holds nothing else")

	s.Exec(t, "CREATE TABLE late (day int)")
	r.Sync("pg")
	s.Exec(t, "ALTER TABLE late RENAME TO acct_9; ALTER TABLE acct ATTACH PARTITION acct_9 FOR VALUES IN (9)")
	assert.Zero(t, r.Sync("pg").Deleted)
	assert.Equal(t, catalog.Missing, r.Status("pg."+s.Name+".public.late"))
}
