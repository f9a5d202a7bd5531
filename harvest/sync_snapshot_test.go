package harvest_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/scope"
)

// listing returns a snapshot of one schema that has these tables and no others.
func listing(tables ...string) *catalog.Snapshot {
	s := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
	for _, name := range tables {
		s.Add(catalog.Item{Place: scope.Place{"d", "p", name}, Kind: catalog.KindTable})
	}
	s.Listed(scope.Place{"d", "p"}, scope.Complete)
	return s
}

func TestSyncSnapshotJudgesOneSourceAndLeavesStagedBatches(t *testing.T) {
	r, ctx := rig.New(t, nil, harvest.Options{}), t.Context()
	r.Add("other", catalog.Mark, toy.New("d.p.t(id)"))
	require.NoError(t, r.Harvester.Analyze(ctx, "other")[0].Err)
	sync := func(tables ...string) harvest.Run {
		run, err := r.Harvester.SyncSnapshot(ctx, "s", listing(tables...), harvest.SyncOptions{})
		require.NoError(t, err)
		require.Equal(t, harvest.Succeeded, run.State)
		return run
	}
	assert.Equal(t, 6, sync("a", "b", "c").Added)
	assert.Equal(t, 1, sync("a", "b").Missing)
	_, err := r.Harvester.PutSource(ctx, harvest.Spec{Code: "s", OnMissing: catalog.Delete, Exclude: []string{"d.p.b"}})
	require.NoError(t, err)
	assert.Equal(t, 2, sync("a", "b").Deleted)

	staged, err := r.Harvester.Staged(ctx)
	require.NoError(t, err)
	assert.Len(t, staged, 1)
	_, err = r.Harvester.Sync(ctx, "s", harvest.SyncOptions{})
	require.ErrorContains(t, err, "has no connector")
	assert.Equal(t, catalog.Present, r.Status("s.d.p.a"))
}

func TestAFileThatIsCutShortAddsNoSource(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	var file bytes.Buffer
	_, err := listing("a").WithContainers(listing()).WriteTo(&file)
	require.NoError(t, err)
	_, err = r.Harvester.SyncFrom(t.Context(), "s", bytes.NewReader(file.Bytes()[:file.Len()-8]), harvest.SyncOptions{})
	require.ErrorIs(t, err, catalog.ErrInvalid)
	_, err = r.Harvester.Source(t.Context(), "s")
	require.ErrorIs(t, err, catalog.ErrNotFound)

	run, err := r.Harvester.SyncFrom(t.Context(), "s", &file, harvest.SyncOptions{})
	require.NoError(t, err)
	assert.Equal(t, 4, run.Added)
}

func TestALinkNamesAKeyInAnySystemAndInAnyOrder(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	reader := listing()
	reader.Add(catalog.Item{Place: scope.Place{"d", "p", "v"}, Kind: catalog.KindView, Lineage: catalog.Lineage{
		References: []catalog.Reference{
			{From: catalog.Name{Key: rig.Key("pg.d.p.a")}, Relation: catalog.Flows},
			{From: catalog.Name{Key: rig.Key("pg.d.p.b")}, Relation: catalog.Flows},
		},
	}})
	_, err := r.Harvester.SyncSnapshot(t.Context(), "bi", reader, harvest.SyncOptions{})
	require.NoError(t, err)
	assert.Equal(t, catalog.Referenced, r.Status("pg.d.p.a"))
	_, err = r.Harvester.SyncSnapshot(t.Context(), "pg", listing("a", "b"), harvest.SyncOptions{})
	require.NoError(t, err)
	links := rig.All(t, r.Catalog.Links(t.Context(), rig.Key("bi"), catalog.LinkOptions{}))
	require.Len(t, links, 2)
	assert.Equal(t, []any{r.Get("pg.d.p.a").ID, catalog.Native}, []any{links[0].FromID, links[0].How})
}
