package harvest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/scope"
)

func TestDiffComparesTwoDatabasesOfDifferentNames(t *testing.T) {
	capture := func(name, ddl string) *catalog.Snapshot {
		db := pgtest.Shared(t).NewNamedDatabase(t, name)
		db.Exec(t, "CREATE TABLE t (id int); CREATE VIEW v AS SELECT id FROM t;"+ddl)
		config, err := postgres.Connector{}.Parse(db.URL())
		require.NoError(t, err)
		snapshot, err := connector.Capture(t.Context(), postgres.Connector{}, config, scope.Filter{})
		require.NoError(t, err)
		return snapshot
	}
	diff, err := harvest.Diff(t.Context(), "s", capture("prod", "CREATE TABLE dropped (id int)"), capture("staging", ""))
	require.NoError(t, err)
	var lines []string
	for _, line := range rig.All(t, diff.Lines(t.Context())) {
		lines = append(lines, string(line.Op)+" "+line.Key.String())
	}
	assert.Equal(t, []string{"missing s.staging.public.dropped"}, lines)
	assert.Equal(t, 1, diff.Breaking)
}
