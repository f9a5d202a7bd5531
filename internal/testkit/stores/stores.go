package stores

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/catalog/sqlitestore"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

// SQLite returns a store in a new file.
func SQLite(t testing.TB) catalog.Store {
	t.Helper()
	store, err := sqlitestore.Open(t.Context(), filepath.Join(t.TempDir(), "stocktake.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

// Postgres returns a store in a new database of the package's shared server.
func Postgres(t testing.TB) catalog.Store {
	t.Helper()
	store, err := pgstore.Open(t.Context(), pgtest.Shared(t).NewDatabase(t).URL(), pgstore.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

// OnBoth runs a test or a benchmark on each of the two.
func OnBoth[T interface {
	testing.TB
	Run(string, func(T)) bool
}](t T, run func(T, catalog.Store)) {
	t.Run("sqlite", func(t T) { run(t, SQLite(t)) })
	t.Run("postgres", func(t T) { run(t, Postgres(t)) })
}
