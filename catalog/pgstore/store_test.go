package pgstore_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/catalog/storetest"
	"github.com/stocktake/stocktake/internal/testkit/pgcount"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func open(t testing.TB, url string, opts pgstore.Options) *pgstore.Store {
	t.Helper()
	s, err := pgstore.Open(t.Context(), url, opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// schemas returns a factory that gives each store a schema in one database.
func schemas(open func(testing.TB, pgstore.Options) catalog.Store) storetest.Factory {
	n := 0
	return func(t testing.TB) catalog.Store {
		n++
		return open(t, pgstore.Options{Schema: fmt.Sprint("s", n)})
	}
}

func entry(key string) *catalog.Batch {
	return &catalog.Batch{Entries: []catalog.Entry{{Key: key, Value: []byte{1}}}}
}

func set(ctx context.Context, s catalog.Store, key string) error {
	return s.Update(ctx, func(w catalog.Writer) error { return w.Write(ctx, entry(key)) })
}

func keys(t *testing.T, s catalog.Store) (keys []string) {
	t.Helper()
	require.NoError(t, s.View(t.Context(), func(r catalog.Reader) error {
		entries, err := r.Entries(t.Context(), catalog.EntryQuery{})
		for _, e := range entries {
			keys = append(keys, e.Key)
		}
		return err
	}))
	return keys
}

func TestContract(t *testing.T) {
	url := pgtest.Shared(t).NewDatabase(t).URL()
	storetest.Run(t, schemas(func(t testing.TB, opts pgstore.Options) catalog.Store { return open(t, url, opts) }))
}

func TestContractOnPgx(t *testing.T) {
	pool, err := pgcount.Open(t.Context(), "pgx", pgtest.Shared(t).NewDatabase(t).URL(), 10)
	require.NoError(t, err)
	defer pool.Close()
	storetest.Run(t, schemas(func(t testing.TB, opts pgstore.Options) catalog.Store {
		s, err := pgstore.New(t.Context(), pool.DB, opts)
		require.NoError(t, err)
		return s
	}))
}

// otherDriver is lib/pq under another name and without COPY, as other drivers are.
type otherDriver struct{ url string }

type otherConn struct{ pqConn }

type pqConn interface {
	driver.Conn
	driver.ExecerContext
	driver.QueryerContext
}

func (d otherDriver) Driver() driver.Driver { return d }

func (d otherDriver) Connect(context.Context) (driver.Conn, error) { return d.Open(d.url) }

func (otherDriver) Open(url string) (driver.Conn, error) {
	conn, err := pq.Driver{}.Open(url)
	if err != nil {
		return nil, err
	}
	return otherConn{conn.(pqConn)}, nil
}

func (c otherConn) Prepare(query string) (driver.Stmt, error) {
	if strings.HasPrefix(query, "COPY") {
		return nil, fmt.Errorf("this driver cannot run %s", query)
	}
	return c.pqConn.Prepare(query)
}

func TestContractOnAnotherDriverAndCollation(t *testing.T) {
	server := pgtest.Shared(t)
	database := server.NewDatabase(t)
	database.Exec(t, "ALTER DATABASE "+database.Name+" SET default_transaction_isolation = serializable")
	url := database.URL()
	if server.Exec(t.Context(), "postgres", "CREATE DATABASE icu TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'") == nil {
		url = server.URL("icu") + "&default_transaction_isolation=serializable"
		t.Cleanup(func() {
			require.NoError(t, server.Exec(context.Background(), "postgres", "DROP DATABASE icu WITH (FORCE)"))
		})
	} else {
		t.Log("this PostgreSQL has no ICU, so the collation is C")
	}
	db := sql.OpenDB(otherDriver{url})
	defer db.Close()
	storetest.Run(t, schemas(func(t testing.TB, opts pgstore.Options) catalog.Store {
		s, err := pgstore.New(t.Context(), db, opts)
		require.NoError(t, err)
		require.NoError(t, s.Close(), "which leaves the handle open")
		return s
	}))
}

func TestTwoHandlesTakeTurns(t *testing.T) {
	url := pgtest.Shared(t).NewDatabase(t).URL() + "&default_transaction_isolation=serializable"
	storetest.RunShared(t, open(t, url, pgstore.Options{}), open(t, url, pgstore.Options{}))
}

func TestCreatedByManyAtOnce(t *testing.T) {
	url := pgtest.Shared(t).NewDatabase(t).URL()
	var group errgroup.Group
	for i := range 4 {
		group.Go(func() error {
			s, err := pgstore.Open(t.Context(), url, pgstore.Options{})
			if err != nil {
				return err
			}
			defer s.Close()
			return set(t.Context(), s, fmt.Sprint(i))
		})
	}
	require.NoError(t, group.Wait())
	assert.Len(t, keys(t, open(t, url, pgstore.Options{})), 4)
}

func TestSchemas(t *testing.T) {
	ctx, db := t.Context(), pgtest.Shared(t).NewDatabase(t)
	_, err := pgstore.Open(ctx, db.URL(), pgstore.Options{MustExist: true})
	require.ErrorIs(t, err, fs.ErrNotExist)

	first, second := open(t, db.URL(), pgstore.Options{}), open(t, db.URL()+"&schema=second", pgstore.Options{})
	require.NoError(t, first.Update(ctx, func(catalog.Writer) error { return set(ctx, second, "k") }), "each has its own lock")
	assert.Empty(t, keys(t, first))
	readOnly := db.URL() + "&default_transaction_read_only=on"
	assert.Equal(t, []string{"k"}, keys(t, open(t, readOnly, pgstore.Options{Schema: "second", MustExist: true})))

	db.Exec(t, "CREATE TABLE public.mine (x int); INSERT INTO second.catalog_version (version_id, is_applied) VALUES (999, true)")
	_, err = pgstore.Open(ctx, db.URL(), pgstore.Options{Schema: "public"})
	require.ErrorIs(t, err, catalog.ErrNotAStore)
	_, err = pgstore.Open(ctx, db.URL(), pgstore.Options{Schema: "second"})
	require.ErrorIs(t, err, catalog.ErrNewerStore)
	_, err = pgstore.Open(ctx, db.URL(), pgstore.Options{Schema: "a; b"})
	assert.ErrorContains(t, err, "bad schema name")
}

func TestOwnerOfOneSchemaNeedsNoOtherRight(t *testing.T) {
	db := pgtest.Shared(t).NewDatabase(t)
	role := "owner_" + db.Name
	db.Exec(t, fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD 'pw'; CREATE SCHEMA stocktake AUTHORIZATION %[1]s", role))
	url := strings.TrimSuffix(db.Server.URLAs(role, "pw", db.Name), "?sslmode=disable")
	require.NoError(t, set(t.Context(), open(t, url, pgstore.Options{}), "k"))
}

func TestErrorsHoldNoPassword(t *testing.T) {
	server := pgtest.Shared(t)
	address := fmt.Sprint("127.0.0.1:", server.Port)
	for url, want := range map[string]string{
		"postgres://postgres:s3cret@" + address + "/postgres":               "password authentication failed",
		"postgres://postgres@" + address + "/postgres?password=s3cret":      "password authentication failed",
		"postgres://postgres:s3cret@" + address + "/postgres?sslmode=maybe": "sslmode",
		"postgres://postgres:s3cret%zz@" + address + "/postgres":            "bad PostgreSQL URL",
		"postgres://postgres:s3cret/x@" + address + "/postgres":             "bad PostgreSQL URL",
		"postgres://" + address + "/s3cret@" + address + "/postgres":        "bad PostgreSQL URL",
		"postgres://postgres:x@" + address + "?s3cret@" + address:           "bad PostgreSQL URL",
		"password=s3cret host=127.0.0.1":                                    "bad PostgreSQL URL",
	} {
		_, err := pgstore.Open(t.Context(), url, pgstore.Options{})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cret")
		assert.NotContains(t, err.Error(), "\n")
	}
}

func TestDroppedConnectionLosesNothingCommitted(t *testing.T) {
	ctx, db := t.Context(), pgtest.Shared(t).NewDatabase(t)
	dropAll := func() {
		db.Exec(t, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'stocktake%'")
	}
	s := open(t, db.URL(), pgstore.Options{})
	require.NoError(t, set(ctx, s, "before"))
	require.Error(t, s.Update(ctx, func(w catalog.Writer) error {
		require.NoError(t, w.Write(ctx, entry("lost")))
		assert.Equal(t, []string{"before"}, keys(t, s), "a view does not wait")
		dropAll()
		return nil
	}))
	require.NoError(t, set(ctx, s, "later"))
	dropAll()
	assert.Equal(t, []string{"before", "later"}, keys(t, s))
}

func TestFrozenClientLosesItsTurn(t *testing.T) {
	ctx, url := t.Context(), pgtest.Shared(t).NewDatabase(t).URL()
	frozen, other := open(t, url, pgstore.Options{IdleTimeout: 300 * time.Millisecond}), open(t, url, pgstore.Options{})
	require.Error(t, frozen.Update(ctx, func(w catalog.Writer) error {
		err := w.Write(ctx, entry("frozen"))
		require.NoError(t, set(ctx, other, "other"))
		return err
	}))
	assert.Equal(t, []string{"other"}, keys(t, frozen))
}

// BenchmarkStore has a server of its own, with fsync on.
func BenchmarkStore(b *testing.B) {
	url := pgtest.Fresh(b, "fsync=on", "full_page_writes=on").URL("postgres")
	storetest.Benchmark(b, schemas(func(t testing.TB, opts pgstore.Options) catalog.Store { return open(t, url, opts) }))
}
