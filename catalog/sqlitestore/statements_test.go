package sqlitestore

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"
)

func TestKeptStatements(t *testing.T) {
	ctx := t.Context()
	connector, err := sqlite.NewConnector(":memory:")
	require.NoError(t, err)
	db := sql.OpenDB(keepingConnector{connector})
	defer db.Close()
	conn, err := db.Conn(ctx)
	require.NoError(t, err)
	defer conn.Close()
	kept := func() (n int) {
		require.NoError(t, conn.Raw(func(c any) error {
			n = len(c.(*keepingConn).idle)
			return nil
		}))
		return n
	}

	t.Run("one that is in use is not lent again", func(t *testing.T) {
		const query = "SELECT value FROM json_each(?)"
		for range 2 {
			rows, err := conn.QueryContext(ctx, query, "[1,2,3]")
			require.NoError(t, err)
			defer rows.Close()
			var seen []int
			for rows.Next() {
				var outer, inner int
				require.NoError(t, rows.Scan(&outer))
				require.NoError(t, conn.QueryRowContext(ctx, query, "[7,8]").Scan(&inner))
				seen = append(seen, outer, inner)
			}
			require.NoError(t, rows.Err())
			require.Equal(t, []int{1, 7, 2, 7, 3, 7}, seen)
			require.Equal(t, 1, kept())
		}
	})
	t.Run("one that failed runs again", func(t *testing.T) {
		var n int
		require.Error(t, conn.QueryRowContext(ctx, "SELECT json_array_length(?)", "[").Scan(&n))
		require.NoError(t, conn.QueryRowContext(ctx, "SELECT json_array_length(?)", "[0,0]").Scan(&n))
		require.Equal(t, 2, n)
	})
	t.Run("their number is bounded", func(t *testing.T) {
		for i := range 2 * keptStatements {
			_, err := conn.ExecContext(ctx, fmt.Sprint("SELECT ? + ", i), 1)
			require.NoError(t, err)
			require.LessOrEqual(t, kept(), keptStatements)
		}
	})
}
