package replay_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/internal/replay"
)

func TestEachActionOfAnAlterIsKnownOrReported(t *testing.T) {
	for _, c := range []struct {
		dialect, actions string
		known            bool
	}{
		{"mysql", "DORP a", false},
		{"mysql", "FROBNICATE", false},
		{"mysql", "ENGINE=InnoDB, DORP a", false},
		{"mysql", "DORP a, ALGORITHM=INSTANT", false},
		{"mysql", "DORP INDEX i", false},
		{"postgres", "ADD c int, DROP COLUM a", false},
		{"postgres", "OWNER TO x, ALTR a SET NOT NULL", false},
		{"mysql", "ADD c int, ALGORITHM=INSTANT, LOCK=NONE, STATS_PERSISTENT=1", true},
		{"mysql", "DROP b, DEFAULT CHARACTER SET utf8mb4, ORDER BY a, c DESC", true},
		{"mysql", "ADD c text, ADD FULLTEXT f (c), ADD INDEX (a), ADD CHECK (a > 0)", true},
		{"mysql", "TRUNCATE PARTITION p, q", true},
		{"postgres", "ADD c int, ALTER a SET STATISTICS 100, NO FORCE ROW LEVEL SECURITY, OWNER TO x", true},
		{"postgres", "ADD EXCLUDE USING gist (a WITH =), REPLICA IDENTITY FULL, ALTER CONSTRAINT k DEFERRABLE", true},
		{"tsql", "WITH CHECK CHECK CONSTRAINT k, [l m]", true},
		{"snowflake", "SET DATA_RETENTION_TIME_IN_DAYS = 1, CHANGE_TRACKING = TRUE", true},
		{"snowflake", "SET TAG s.x = 'a', s.y = 'b c'", true},
		{"oracle", "SPLIT PARTITION p AT (1) INTO (PARTITION q, PARTITION r)", true},
	} {
		// The table's name is also a word of some actions, and must not count as one.
		files := migrations("CREATE TABLE tag (a int, b int) | ALTER TABLE tag " + c.actions)
		require.NoError(t, replay.New(options(t, c.dialect)).Play(t.Context(), files))
		assert.Equal(t, c.known, len(files[1].Problems) == 0, "%s: %v", c.actions, files[1].Problems)
	}
}
