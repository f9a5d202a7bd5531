package servertest

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/catalog/sqlitestore"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

// OnBothStores runs a test or a benchmark on an empty SQLite store, and on an empty PostgreSQL one.
func OnBothStores[T interface {
	testing.TB
	Run(string, func(T)) bool
}](t T, run func(T, catalog.Store)) {
	t.Run("sqlite", func(t T) {
		store, err := sqlitestore.Open(t.Context(), filepath.Join(t.TempDir(), "stocktake.db"))
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, store.Close()) })
		run(t, store)
	})
	t.Run("postgres", func(t T) {
		store, err := pgstore.Open(t.Context(), pgtest.Shared(t).NewDatabase(t).URL(), pgstore.Options{})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, store.Close()) })
		run(t, store)
	})
}
