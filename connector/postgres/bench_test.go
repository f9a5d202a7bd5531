package postgres_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/scope"
)

func benchmarkCapture(b *testing.B, url string, filter scope.Filter) {
	b.Helper()
	config, err := postgres.Connector{}.Parse(url)
	require.NoError(b, err)
	b.ReportAllocs()
	var assets int
	for b.Loop() {
		snapshot, err := connector.Capture(b.Context(), postgres.Connector{}, config, filter)
		require.NoError(b, err)
		require.Empty(b, snapshot.Coverage().Gaps())
		assets = snapshot.Len()
	}
	b.ReportMetric(float64(assets), "assets")
}

// BenchmarkURL reads the source that STOCKTAKE_BENCH_URL names.
func BenchmarkURL(b *testing.B) {
	url := os.Getenv("STOCKTAKE_BENCH_URL")
	if url == "" {
		b.Skip("STOCKTAKE_BENCH_URL is not set")
	}
	benchmarkCapture(b, url, scope.Filter{})
}

// createTables makes the tables t1, t2..., each with a key, a comment and defaults.
func createTables(tables, columns int) string {
	return fmt.Sprintf(`DO $$ BEGIN FOR t IN 1..%d LOOP
		EXECUTE format('CREATE TABLE t%%s (id int PRIMARY KEY, %%s); COMMENT ON TABLE t%%1$s IS ''table %%1$s''', t,
			(SELECT string_agg(format('c%%s %%s', c, (ARRAY['int', 'date', 'int DEFAULT 0', 'numeric(9,2)'])[c %% 4 + 1]), ',')
			 FROM generate_series(2, %d) c));
		IF t %% 100 = 0 THEN COMMIT; END IF;
	END LOOP; END $$`, tables, columns)
}

func BenchmarkShapes(b *testing.B) {
	server := pgtest.Fresh(b)
	many := server.NewDatabase(b)
	many.Exec(b, createTables(5000, 20))
	b.Run("5000 tables", func(b *testing.B) { benchmarkCapture(b, many.URL(), scope.Filter{}) })
	b.Run("one of 5000 tables", func(b *testing.B) {
		benchmarkCapture(b, many.URL(), scope.Only(scope.Place{many.Name, "public", "t77"}))
	})
	b.Run("64 tables of 1600 columns", func(b *testing.B) {
		wide := server.NewDatabase(b)
		wide.Exec(b, createTables(64, 1600))
		benchmarkCapture(b, wide.URL(), scope.Filter{})
	})
	b.Run("30 small databases", func(b *testing.B) {
		server := pgtest.Fresh(b)
		for range 30 {
			server.NewDatabase(b).Exec(b, createTables(10, 10))
		}
		benchmarkCapture(b, server.URL(""), scope.Filter{})
	})
}
