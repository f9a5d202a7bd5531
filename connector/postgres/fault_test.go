package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/connectortest"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/scope"
)

func (s source) revoke(t *testing.T, privilege string) {
	t.Helper()
	s.Exec(t, "REVOKE "+privilege+" FROM PUBLIC")
	t.Cleanup(func() {
		assert.NoError(t, s.Server.Exec(context.Background(), s.Name, "GRANT "+privilege+" TO PUBLIC"))
	})
}

func TestContract(t *testing.T) {
	shop := newShop(t)
	// Autovacuum must not move the estimates between reads.
	shop.Exec(t, "ANALYZE")
	url := func(address string) string {
		return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable&lock_timeout=20ms", shop.role, password, address, shop.Name)
	}
	address := fmt.Sprintf("127.0.0.1:%d", shop.Server.Port)
	faults := []connectortest.Fault{
		{Name: "no login", Inject: func(t *testing.T) {
			shop.Exec(t, "ALTER ROLE "+shop.role+" NOLOGIN")
			t.Cleanup(func() {
				assert.NoError(t, shop.Server.Exec(context.Background(), shop.Name, "ALTER ROLE "+shop.role+" LOGIN"))
			})
		}},
		{Name: "a locked table", Inject: func(t *testing.T) { shop.hold(t, "LOCK sales.customers") }},
		{Name: "a locked catalog", Inject: func(t *testing.T) { shop.hold(t, "LOCK pg_description") }},
	}
	for _, table := range []string{
		"pg_database", "pg_shdescription", "pg_namespace", "pg_class", "pg_attribute", "pg_attrdef", "pg_description", "pg_index",
		"pg_constraint", "pg_inherits", "pg_depend", "pg_rewrite", "pg_proc", "pg_language", "pg_foreign_table", "pg_foreign_server",
	} {
		faults = append(faults, connectortest.Fault{Name: "no " + table, Inject: func(t *testing.T) { shop.revoke(t, "SELECT ON "+table) }})
	}
	faults = append(faults, connectortest.Fault{Name: "no format_type", Inject: func(t *testing.T) { shop.revoke(t, "EXECUTE ON FUNCTION format_type") }})
	connectortest.Run(t, connectortest.Subject{
		Connector: postgres.Connector{},
		URL:       url(address),
		BadURLs:   []string{"postgres:" + password, url("127.0.0.1:port"), url(address) + "&sslmode=maybe", url(address) + "&colour=red"},
		Network:   &connectortest.Network{Address: address, URL: url},
		Faults:    faults,
	})
}

func TestAPartFailsAlone(t *testing.T) {
	shop := newShop(t)
	sales := scope.Place{shop.Name, "sales"}
	t.Run("columns", func(t *testing.T) {
		shop.revoke(t, "SELECT ON pg_attribute")
		snapshot := shop.read(t)
		customers := shop.item(t, snapshot, "sales", "customers")
		assert.Equal(t, scope.Unlisted, customers.FieldsListed)
		assert.False(t, has(customers.Attributes, catalog.AttrPrimaryKey))
		assert.Equal(t, "Who buys", customers.Attributes.Get(catalog.AttrDescription))
		assert.Equal(t, "reading its columns: permission denied for table pg_attribute", gaps(snapshot)["sales.customers"])
		assert.Equal(t, scope.Complete, snapshot.Coverage().Listed(sales, "table"))
	})
	t.Run("foreign keys", func(t *testing.T) {
		shop.revoke(t, "SELECT ON pg_constraint")
		snapshot := shop.read(t)
		lines := shop.item(t, snapshot, "sales", "lines")
		assert.False(t, lines.ReferencesListed)
		assert.Equal(t, scope.Complete, lines.FieldsListed)
		assert.Contains(t, gaps(snapshot)["sales.lines"], "keys: permission denied")
		assert.NotContains(t, gaps(snapshot), "sales.spend")
	})
	t.Run("routines", func(t *testing.T) {
		shop.revoke(t, "SELECT ON pg_proc")
		snapshot := shop.read(t)
		assert.Contains(t, gaps(snapshot)["sales"], "listing its routines: permission denied")
		assert.False(t, snapshot.Coverage().Verdict(sales.Child("tax(numeric)"), "routine").Judged())
		assert.True(t, snapshot.Coverage().Verdict(sales.Child("dropped"), "table").Judged())
	})
	for name, timeouts := range map[string]string{"lock timeout": "lock_timeout=50ms", "statement timeout": "statement_timeout=500ms"} {
		t.Run(name, func(t *testing.T) {
			shop.hold(t, "LOCK sales.customers, sales.lines")
			snapshot := capture(t, parse(t, with(shop.url, timeouts)), scope.Filter{})
			assert.Equal(t, []string{"sales.customers", "sales.spend"}, slices.Sorted(maps.Keys(gaps(snapshot))))
			assert.Contains(t, gaps(snapshot)["sales.spend"], "timeout")
			spend := shop.item(t, snapshot, "sales", "spend")
			assert.False(t, has(spend.Attributes, catalog.AttrDefinition))
			assert.False(t, spend.ReferencesListed)
			assert.Len(t, spend.Fields, 2)
			assert.False(t, has(shop.item(t, snapshot, "sales", "customers").Fields[4].Attributes, catalog.AttrDefault))
			assert.NotEmpty(t, shop.item(t, snapshot, "archive", "days").Query.SQL)
		})
	}
}

func (s source) awaitLockWaits(t *testing.T, connections int) {
	t.Helper()
	db := s.Open(t)
	require.Eventually(t, func() bool {
		var waiting int
		err := db.QueryRow(`SELECT count(*) FROM pg_stat_activity WHERE usename = $1 AND wait_event_type = 'Lock'`, s.role).Scan(&waiting)
		return err == nil && waiting == connections
	}, time.Minute, 5*time.Millisecond)
}

type outcome struct {
	snapshot *catalog.Snapshot
	err      error
}

// readPatiently reads in the background, waiting for locks as long as it takes. It
// returns once that many connections are waiting.
func (s source) readPatiently(ctx context.Context, t *testing.T, connections int) <-chan outcome {
	t.Helper()
	config := parse(t, with(s.url, "lock_timeout=1h"))
	done := make(chan outcome, 1)
	go func() {
		snapshot, err := connector.Capture(ctx, postgres.Connector{}, config, scope.Filter{})
		done <- outcome{snapshot, err}
	}()
	s.awaitLockWaits(t, connections)
	return done
}

func TestCancellingEndsAWaitForALock(t *testing.T) {
	shop := newShop(t)
	shop.hold(t, "LOCK sales.orders")
	ctx, cancel := context.WithCancelCause(t.Context())
	done := shop.readPatiently(ctx, t, 1)
	stop := errors.New("stop")
	cancel(stop)
	assert.ErrorIs(t, (<-done).err, stop)
}

// gates is a view, and a table whose lock holds up whoever reads the view. The
// fillers after it make each gate the only one of its batch.
const gates = `DO $$ BEGIN FOR g IN 1..8 LOOP
	EXECUTE format('CREATE VIEW gate%s AS TABLE latch', g);
	FOR f IN 1..7 LOOP EXECUTE format('CREATE TABLE filler%s_%s (LIKE t1)', g, f); END LOOP;
END LOOP; END $$`

func TestALargeDatabase(t *testing.T) {
	s := newSource(t)
	s.Exec(t, createTables(1, 1500))
	s.Exec(t, "CREATE TABLE latch (id int);"+gates)
	s.Exec(t, "CREATE TABLE last (id int PRIMARY KEY, n int); COMMENT ON TABLE last IS 'as it was'")
	want := items(s.readWhole(t))
	require.Len(t, want, 2+3+8*8)

	t.Run("with one connection allowed", func(t *testing.T) {
		limited := s
		limited.role = newRole(t, s.Server)
		limited.url = s.Server.URLAs(limited.role, password, s.Name)
		s.Exec(t, "ALTER ROLE "+limited.role+" CONNECTION LIMIT 1")
		assert.Equal(t, want, items(limited.readWhole(t)))
	})
	t.Run("with no snapshot to share", func(t *testing.T) {
		s.revoke(t, "EXECUTE ON FUNCTION pg_export_snapshot")
		assert.Equal(t, want, items(s.readWhole(t)))
	})
	t.Run("whose connections are ended", func(t *testing.T) {
		s.hold(t, "LOCK latch")
		done := s.readPatiently(t.Context(), t, 3)
		s.Exec(t, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '"+s.role+"'")
		got := <-done
		require.NoError(t, got.err)
		assert.Len(t, items(got.snapshot), len(want), "every table was listed, so none may look missing")
		assert.Equal(t, scope.Unlisted, s.item(t, got.snapshot, "public", "last").FieldsListed)
		assert.Contains(t, gaps(got.snapshot)["public.last"], "connection to the server was lost")
	})
	t.Run("is one snapshot on all connections", func(t *testing.T) {
		lock := s.hold(t, "LOCK latch")
		done := s.readPatiently(t.Context(), t, 3)
		s.Exec(t, `ALTER TABLE last DROP n; COMMENT ON TABLE last IS 'changed'; ALTER TABLE last RENAME TO later;
			DROP TABLE filler5_4, filler6_4, filler7_4, filler8_4; CREATE TABLE newcomer ()`)
		require.NoError(t, lock.Rollback())
		got := <-done
		require.NoError(t, got.err)
		assert.Empty(t, gaps(got.snapshot))
		assert.Equal(t, want, items(got.snapshot))
	})
}

func TestWhatIsDroppedDuringTheReadIsNotRead(t *testing.T) {
	s := newSource(t)
	s.Exec(t, `CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE counted (id serial); CREATE TABLE moody (m mood DEFAULT 'calm');
		CREATE VIEW doomed AS SELECT 1 AS n; CREATE VIEW spared AS SELECT 2 AS n;
		CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'; CREATE PROCEDURE p(mood) LANGUAGE sql AS ''`)
	// The comments on schemas are the first thing read after the snapshot is taken.
	lock := s.hold(t, "LOCK pg_description")
	done := s.readPatiently(t.Context(), t, 1)
	_, err := lock.Exec("DROP VIEW doomed; DROP TABLE counted; DROP FUNCTION f; DROP TYPE mood CASCADE")
	require.NoError(t, err)
	require.NoError(t, lock.Commit())
	got := <-done
	require.NoError(t, got.err)

	assert.Equal(t, []string{"public", `public."f()"`, "public.counted", "public.doomed", "public.moody"}, slices.Sorted(maps.Keys(gaps(got.snapshot))))
	assert.False(t, has(s.item(t, got.snapshot, "public", "doomed").Attributes, catalog.AttrDefinition))
	assert.False(t, has(s.item(t, got.snapshot, "public", "counted").Fields[0].Attributes, catalog.AttrDefault))
	assert.False(t, has(s.item(t, got.snapshot, "public", "moody").Fields[0].Attributes, catalog.AttrType))
	assert.Equal(t, scope.Unlisted, got.snapshot.Coverage().Listed(scope.Place{s.Name, "public"}, "routine"))
	assert.NotEmpty(t, s.item(t, got.snapshot, "public", "spared").Query.SQL)
}
