package harvest_test

import (
	"bytes"
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func analyze(t *testing.T, r *rig.Rig, codes ...string) {
	for _, result := range r.Harvester.Analyze(t.Context(), codes...) {
		require.NoError(t, result.Err)
	}
}

func syncStaged(t *testing.T, r *rig.Rig) []harvest.Result {
	results, err := r.Harvester.SyncStaged(t.Context(), harvest.SyncOptions{})
	require.NoError(t, err)
	return results
}

func TestStagedBatchesApplyAsOneJobAndStitchOnce(t *testing.T) {
	r := newRig(t)
	r.Add("bi", catalog.Mark, toy.New("w.f.report(n)")).Thing("w.f.report").References = []catalog.Reference{{
		From: catalog.Name{Connection: catalog.Connection{Alias: "dwh"}, Path: []string{"sales", "orders"}}, Relation: catalog.Flows,
	}}
	warehouse := r.Add("warehouse", catalog.Mark, toy.New("d.sales.orders(id)"))
	analyze(t, r, "bi", "warehouse")
	assert.Empty(t, r.Assets(""), "an analysis leaves the catalogue alone")

	warehouse.TakeReads()
	results := syncStaged(t, r)
	require.Len(t, results, 2)
	assert.Empty(t, warehouse.TakeReads())
	assert.Equal(t, 1, results[0].Run.Linked, "no placeholder came between")
	assert.Equal(t, []string{"warehouse.d.sales.orders > bi.w.f.report automap"}, r.Links(""))
	assert.Empty(t, syncStaged(t, r))
}

func TestFailedAnalysisKeepsTheLastGoodBatch(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.a(id)"))
	r.Sync("s")
	w.Create("d.p.b(id)")
	analyze(t, r, "s")

	w.Thing("d").Refused = true
	assert.Equal(t, harvest.Failed, r.Harvester.Analyze(t.Context(), "s")[0].Run.State)
	delete(r.Worlds, "s")
	assert.Equal(t, harvest.Failed, r.Harvester.Analyze(t.Context(), "s")[0].Run.State)
	_, err := r.Harvester.AnalyzeFrom(t.Context(), "s", bytes.NewBufferString("{"))
	require.Error(t, err)
	assert.Equal(t, []string{"add s.d.p.b", "add s.d.p.b.id"}, r.Lines(syncStaged(t, r)[0].Run))
}

func TestOlderBatchNeverOverwritesANewerSync(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.a(id)"))
	analyze(t, r, "s")
	w.Create("d.p.b(id)")
	r.Sync("s")
	run := syncStaged(t, r)[0].Run
	assert.Empty(t, r.Lines(run))
	assert.Contains(t, run.Notes[0], "a newer reading")
}

func TestSnapshotMadeElsewhereKeepsItsNarrowing(t *testing.T) {
	r, elsewhere := newRig(t), newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.a(id)", "d.q.b(id)"))
	r.Sync("s")
	elsewhere.Worlds["s"] = w
	elsewhere.Put(harvest.Spec{Code: "s", URL: "toy:s", Include: []string{"d.p"}})
	w.Drop("d.p.a")
	snapshot, err := elsewhere.Harvester.Snapshot(t.Context(), "s")
	require.NoError(t, err)
	var file bytes.Buffer
	_, err = snapshot.WriteTo(&file)
	require.NoError(t, err)
	_, err = r.Harvester.AnalyzeFrom(t.Context(), "s", &file)
	require.NoError(t, err)
	assert.Equal(t, []string{"missing s.d.p.a"}, r.Lines(syncStaged(t, r)[0].Run))
}

// While the job of A runs, B, C, D and E each ask for theirs. None is cancelled, they share
// the next job, and each is told of its own run.
func TestRequestsDuringAJobAreMergedIntoTheNext(t *testing.T) {
	r := newRig(t)
	codes := []string{"A", "B", "C", "D", "E"}
	for i, code := range codes {
		r.Add(code, catalog.Mark, toy.New(manyTables("d.p", i+1)...))
	}
	r.Worlds["D"].Thing("d.p.t00").Refused = true
	analyze(t, r, "A")

	var wg sync.WaitGroup
	var once sync.Once
	own := make([]harvest.Run, len(codes))
	request := func(ctx context.Context, i int, options harvest.SyncOptions) {
		results, err := r.Harvester.SyncStaged(ctx, options)
		assert.NoError(t, err)
		for _, result := range results {
			if result.Source == codes[i] {
				own[i] = result.Run
			}
		}
	}
	request(t.Context(), 0, harvest.SyncOptions{Notify: func(harvest.Run) {
		once.Do(func() {
			analyze(t, r, codes[1:]...)
			for i := 1; i < len(codes); i++ {
				wg.Go(func() { request(t.Context(), i, harvest.SyncOptions{}) })
			}
			time.Sleep(500 * time.Millisecond) // for them to arrive
		})
	}})
	wg.Wait()

	for i, run := range own {
		assert.Equal(t, codes[i], run.Source)
		assert.Equal(t, map[bool]harvest.RunState{true: harvest.Partial, false: harvest.Succeeded}[codes[i] == "D"], run.State)
		assert.Len(t, r.Assets(codes[i]), run.Added-1)
		if i > 0 {
			assert.Equal(t, own[1].Started, run.Started, "one job")
			assert.False(t, run.Started.Before(own[0].Ended))
		}
	}
}
