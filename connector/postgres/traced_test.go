package postgres_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/scope"
)

const routinesSQL = `
	CREATE SCHEMA old; CREATE SCHEMA app;
	CREATE TABLE orders (id int, total numeric, tax numeric) PARTITION BY LIST (id);
	CREATE TABLE orders_1 PARTITION OF orders DEFAULT;
	CREATE TABLE old.orders (id int, total numeric);
	CREATE TABLE app.audit (n int, amount numeric);
	CREATE TABLE rates (rate numeric);
	CREATE FUNCTION app.big(least_total numeric) RETURNS TABLE (k int, v numeric) LANGUAGE sql
		BEGIN ATOMIC SELECT id, total FROM orders_1 WHERE total > least_total; END;
	CREATE PROCEDURE app.note(n int, amount numeric) LANGUAGE sql AS 'INSERT INTO audit VALUES (n, amount)';
	CREATE PROCEDURE app.nightly() LANGUAGE plpgsql AS $$
		DECLARE r record;
		BEGIN FOR r IN SELECT * FROM big(1) LOOP CALL note(r.k, r.v); END LOOP; END $$;
	CREATE PROCEDURE pinned() LANGUAGE plpgsql SET search_path = old, app AS $$
		BEGIN EXECUTE format('INSERT INTO %I SELECT * FROM orders', 'audit'); END $$;
	CREATE PROCEDURE old.either() LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit SELECT id, total FROM orders; END';
	CREATE PROCEDURE anything(t text) LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'TRUNCATE ' || t; END $$;
	CREATE FUNCTION taxed() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN SELECT rate INTO NEW.tax FROM rates; CALL app.note(NEW.id, 0); RETURN NEW; END $$;
	CREATE TRIGGER tax BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION taxed();
	CREATE VIEW large AS SELECT v AS amount FROM rates, app.big(rate)`

func TestRoutinesAndTriggersCarryLineage(t *testing.T) {
	t.Parallel()
	s := newSource(t)
	s.Exec(t, "SET check_function_bodies = off;"+routinesSQL)
	snapshot := s.readWhole(t)
	links := func(schema, name string) []string { return try.Links(s.item(t, snapshot, schema, name)) }

	assert.Subset(t, links("app", "nightly()"), []string{
		"public.orders flows app.audit id>n total>amount", "app.big(numeric) flows .", ". calls app.note(integer, numeric)",
	})
	assert.Contains(t, links("public", "pinned()"), "old.orders flows app.audit id>n total>amount")
	assert.Subset(t, links("public", "tax on orders"), []string{
		"public.rates flows public.orders rate>tax", "public.orders flows app.audit id>n", ". calls public.taxed()",
	})
	assert.Subset(t, links("public", "large"), []string{"public.orders flows . total>amount", "app.big(numeric) flows ."})
	assert.True(t, s.item(t, snapshot, "app", "nightly()").ReferencesListed)

	assert.Equal(t, []string{". flows app.audit"}, links("old", "either()"), "which orders is meant depends on the caller")
	assert.False(t, s.item(t, snapshot, "old", "either()").ReferencesListed)
	assert.False(t, s.item(t, snapshot, "public", "anything(text)").ReferencesListed)
	assert.Len(t, snapshot.Warnings(), 2)

	r := rig.New(t, nil, harvest.Options{Connectors: connector.Set{postgres.Connector{}}})
	r.Put(harvest.Spec{Code: "pg", URL: s.url})
	r.Sync("pg")
	public := "pg." + s.Name + ".public."
	assert.Equal(t, []string{public + "orders.total > " + public + "large.amount native"}, r.Links(public+"large.amount"))
	assert.Contains(t, r.Copies(), "pg."+s.Name+".old.orders.total > pg."+s.Name+".app.audit.amount")
	assert.NotContains(t, r.Copies(), public+"rates.rate > "+public+"orders.tax", "a variable may have held anything")

	filter, err := scope.NewFilter([]string{s.Name + ".public.large"}, nil)
	require.NoError(t, err)
	narrowed := capture(t, parse(t, s.url), filter)
	assert.Equal(t, links("public", "large"), try.Links(s.item(t, narrowed, "public", "large")))
}

func TestTheQueryLog(t *testing.T) {
	t.Parallel()
	server := pgtest.Fresh(t, "shared_preload_libraries=pg_stat_statements")
	s := source{Database: server.NewDatabase(t), role: newRole(t, server)}
	s.url = server.URLAs(s.role, password, s.Name)
	config := parse(t, s.url)
	config.Bring = []string{"keys", "queries"}
	s.Exec(t, "CREATE TABLE a (id int, x text, at date); CREATE TABLE b (id int, y text); CREATE TABLE c (z text)")
	assert.Contains(t, capture(t, config, scope.Filter{}).Warnings()[0], "CREATE EXTENSION pg_stat_statements")

	s.Exec(t, "CREATE EXTENSION pg_stat_statements")
	for range 3 {
		s.Exec(t, "SELECT 1 FROM a JOIN b ON a.id = b.id WHERE at > date '2020-01-01' - interval '1 day' AND extract(year FROM at) = 1")
	}
	s.Exec(t, "INSERT INTO c SELECT x FROM a WHERE x <> 'hunter2'")
	s.Exec(t, "CREATE TABLE d AS SELECT y FROM b")
	hidden := capture(t, config, scope.Filter{})
	assert.Contains(t, hidden.Warnings()[0], "pg_read_all_stats")
	assert.False(t, has(s.item(t, hidden, "public", "a").Attributes, catalog.AttrQueryCount))

	s.Exec(t, "GRANT pg_read_all_stats TO "+s.role)
	snapshot := capture(t, config, scope.Filter{})
	assert.Empty(t, snapshot.Warnings())
	a, c := s.item(t, snapshot, "public", "a"), s.item(t, snapshot, "public", "c")
	assert.Equal(t, []string{". joins public.b id>id"}, try.Links(a))
	assert.Equal(t, []string{"public.a flows . x>z"}, try.Links(c))
	assert.Equal(t, []string{"public.b flows . y>y"}, try.Links(s.item(t, snapshot, "public", "d")))
	assert.Equal(t, []string{"4", "0"}, []string{a.Attributes.Get(catalog.AttrQueryCount), c.Attributes.Get(catalog.AttrQueryCount)})
}

func TestALinkOutlivesItsLogByASetting(t *testing.T) {
	t.Parallel()
	s := newSource(t)
	s.Exec(t, "CREATE TABLE a (x text); CREATE TABLE c (z text)")
	file := filepath.Join(t.TempDir(), "log.csv")
	write := func(rows string) { require.NoError(t, os.WriteFile(file, []byte("query,calls\n"+rows), 0o600)) }
	write(`"INSERT INTO c SELECT x FROM a WHERE x <> 'hunter2'",2` + "\nSELECT 1 FROM a JOIN c ON x = z,1")
	var stored bytes.Buffer
	_, err := capture(t, parse(t, with(s.url, "log="+file)), scope.Filter{}).WriteTo(&stored)
	require.NoError(t, err)
	assert.NotContains(t, stored.String(), "hunter2")

	r := rig.New(t, nil, harvest.Options{Connectors: connector.Set{postgres.Connector{}}})
	linksWith := func(settings string) []string {
		r.Put(harvest.Spec{Code: "pg", URL: with(s.url, settings)})
		r.Sync("pg")
		return r.Links("pg")
	}
	shown := linksWith("log=" + file)
	require.Len(t, shown, 4, "a flow and a join, each between the tables and between the columns")
	write("SELECT 1,1")
	assert.Equal(t, shown, linksWith("log="+file))
	assert.Equal(t, shown, linksWith("days=0"), "a log that is not read ages nothing")
	assert.Empty(t, linksWith("days=0&log="+file))
}
