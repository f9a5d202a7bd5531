package mysql_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/reconcile"
	"github.com/stocktake/stocktake/scope"
)

func TestAViewIsTheSameInACopyOfItsDatabase(t *testing.T) {
	const schema = "CREATE TABLE t (id int); CREATE VIEW same AS SELECT id FROM t; CREATE VIEW edited AS SELECT id FROM same"
	server := mysqltest.Shared(t)
	capture := func(name, ddl string) *catalog.Snapshot {
		server.NewDatabase(t, name, ddl)
		config, err := mysql.Connector{}.Parse(server.URL(name))
		require.NoError(t, err)
		snapshot, err := connector.Capture(t.Context(), mysql.Connector{}, config, scope.Filter{})
		require.NoError(t, err)
		return snapshot
	}
	changed := func(lines []catalog.Line) (names []string) {
		for _, line := range lines {
			if line.Op == catalog.OpChange {
				names = append(names, line.Key[len(line.Key)-1])
			}
		}
		return names
	}
	before, after := capture("prod", schema), capture("pr_7", schema+" WHERE id > 0")
	want := []string{"edited"}

	assert.Equal(t, want, changed(reconcile.Diff("s", before, after)))
	diff, err := harvest.Diff(t.Context(), "s", before, after)
	require.NoError(t, err)
	assert.Equal(t, want, changed(rig.All(t, diff.Lines(t.Context()))))

	r := rig.New(t, nil, harvest.Options{Connectors: connector.Set{mysql.Connector{}}, Keyring: harvest.Keys{harvest.NewSecretKey()}})
	r.Put(harvest.Spec{Code: "s", URL: server.URL("prod")})
	r.Sync("s")
	check, err := r.Harvester.CheckCandidate(t.Context(), "s", after, harvest.CandidateOptions{})
	require.NoError(t, err)
	require.Len(t, check.Findings, 1)
	assert.Equal(t, want, changed([]catalog.Line{check.Findings[0].Line}))
}
