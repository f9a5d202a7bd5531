package harvest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/reconcile"
	"github.com/stocktake/stocktake/scope"
)

// tablesUnder has the tables in d.p, and those of the two containers whose bits are set in added.
func tablesUnder(added int, tables ...string) *catalog.Snapshot {
	s := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
	owned := catalog.Attributes{{Name: catalog.AttrOwner, Value: "dba"}}
	if added&1 != 0 {
		s.Add(catalog.Item{Place: scope.Place{"d"}, Kind: catalog.KindDatabase, NativeID: "1", Attributes: owned})
	}
	if added&2 != 0 {
		s.Add(catalog.Item{Place: scope.Place{"d", "p"}, Kind: catalog.KindSchema, Attributes: owned})
	}
	for _, name := range tables {
		s.Add(catalog.Item{Place: scope.Place{"d", "p", name}, Kind: catalog.KindTable})
	}
	s.Listed(scope.Place{"d", "p"}, scope.Complete)
	return s
}

func TestADiffIsTheSameWhicheverContainersWereLeftOut(t *testing.T) {
	for added := range 16 {
		before, after := tablesUnder(added, "kept", "old"), tablesUnder(added>>2, "kept", "new")
		preview, err := harvest.Diff(t.Context(), "s", before, after)
		require.NoError(t, err)
		for _, lines := range [][]catalog.Line{reconcile.Diff("s", before, after), rig.All(t, preview.Lines(t.Context()))} {
			var texts []string
			for _, line := range lines {
				texts = append(texts, fmt.Sprint(line.Op, " ", line.Key))
			}
			assert.Equal(t, []string{"add s.d.p.new", "missing s.d.p.old"}, texts, "%04b", added)
		}
	}
}

func TestAReplayDoesNotDropAContainerThatWasNeverAdded(t *testing.T) {
	into := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
	require.NoError(t, tablesUnder(2, "t").Replay().Containers(t.Context(), into))
	gap, failed := into.Coverage().Gap(scope.Place{"d"})
	require.True(t, failed)
	assert.Contains(t, gap.Reason, "not the place itself")
}
