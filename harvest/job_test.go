package harvest_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/harvesting"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func analyzeOnly(r *rig.Rig, codes ...string) {
	for _, code := range codes {
		r.Put(harvest.Spec{Code: code, AnalyzeOnly: new(true)})
	}
}

// plainSync does not check the run against a preview, which has neither analyses nor others' batches.
func plainSync(t rig.T, r *rig.Rig, code string) harvest.Run {
	run, err := r.Harvester.Sync(t.Context(), code, harvest.SyncOptions{})
	require.NoError(t, err)
	return run
}

// drain does what a queue would, until nothing is due.
func drain(t *testing.T, r *rig.Rig) {
	orders := harvesting.Of(r.Harvester).Orders
	for {
		agenda, err := orders.Due(t.Context())
		require.NoError(t, err)
		if len(agenda.Queued) == 0 {
			return
		}
		_, err = orders.Work(t.Context(), agenda.Queued[0])
		require.NoError(t, err)
	}
}

func runByID(t *testing.T, r *rig.Rig, id catalog.Serial) harvest.Run {
	run, err := r.Harvester.Run(t.Context(), id)
	require.NoError(t, err)
	return run
}

func keptBatches(t *testing.T, r *rig.Rig) []harvest.StagedSnapshot {
	kept, err := r.Harvester.Batches(t.Context())
	require.NoError(t, err)
	return kept
}

func TestSourcesThatAreOnlyAnalysedFeedTheNextSyncOfAnother(t *testing.T) {
	r := newRig(t)
	r.Add("bi", catalog.Mark, toy.New("w.f.report(n)")).Thing("w.f.report").References = []catalog.Reference{{
		From: catalog.Name{Connection: catalog.Connection{Alias: "dwh"}, Path: []string{"sales", "orders"}}, Relation: catalog.Flows,
	}}
	warehouse := r.Add("warehouse", catalog.Mark, toy.New("d.sales.orders(id)"))
	r.Add("crm", catalog.Mark, toy.New("d.p.people(id)"))
	r.Add("manual", catalog.Mark, toy.New("d.p.t(id)"))
	analyzeOnly(r, "warehouse", "crm")
	analyze(t, r, "manual")
	assert.Equal(t, harvest.KindAnalysis, plainSync(t, r, "crm").Kind)
	_, err := r.Harvester.SetSchedule(t.Context(), harvest.Schedule{Source: "warehouse", When: "hourly"})
	require.NoError(t, err)
	r.Advance(time.Hour)
	drain(t, r)
	assert.Empty(t, r.Assets(""))
	last, err := r.Harvester.LastRuns(t.Context())
	require.NoError(t, err)
	assert.Len(t, last, 2)
	assert.Equal(t, harvest.KindAnalysis, last["warehouse"].Kind)

	preview, err := r.Harvester.Preview(t.Context(), "bi", harvest.PreviewOptions{})
	require.NoError(t, err)
	assert.Contains(t, preview.Run.Notes[len(preview.Run.Notes)-1], "batches of crm, warehouse")

	warehouse.TakeReads()
	run := plainSync(t, r, "bi")
	require.Len(t, run.With, 2)
	assert.Empty(t, warehouse.TakeReads())
	assert.Equal(t, 1, run.Linked, "no placeholder came between")
	assert.Equal(t, []string{"warehouse.d.sales.orders > bi.w.f.report automap"}, r.Links(""))
	assert.Equal(t, harvest.Succeeded, runByID(t, r, run.With[0]).State)
	assert.Empty(t, plainSync(t, r, "bi").With)
	waiting, err := r.Harvester.Staged(t.Context())
	require.NoError(t, err)
	require.Len(t, waiting, 1)
	assert.Equal(t, "manual", waiting[0].Source, "it was staged to be synced by hand")
}

func TestALossIsAcceptedOnlyForTheSourcesNamed(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New(append(manyTables("d.p", 12), "d.q.kept(id)")...))
	r.Add("lead", catalog.Mark, toy.New("d.p.t(id)"))
	plainSync(t, r, "s")
	analyzeOnly(r, "s")
	w.Drop("d.p")
	_, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{AcceptLoss: true})
	require.ErrorIs(t, err, catalog.ErrInvalid)
	plainSync(t, r, "s")
	fed := runByID(t, r, r.SyncWith("lead", harvest.SyncOptions{AcceptLoss: true}).With[0])
	assert.Zero(t, fed.Deleted)
	assert.Positive(t, fed.Held)

	delete(r.Worlds, "s")
	require.Error(t, r.Harvester.Analyze(t.Context(), "s")[0].Err)
	assert.Equal(t, fed.ID, keptBatches(t, r)[0].Run)
	results, err := r.Harvester.SyncStaged(t.Context(), harvest.SyncOptions{AcceptLoss: true}, "s")
	require.NoError(t, err)
	assert.Equal(t, fed.Missing, results[0].Run.Deleted, "the kept batch is applied again")
}

func TestAStagedSyncKeepsToTheSourcesNamed(t *testing.T) {
	r := newRig(t)
	for _, code := range []string{"a", "b", "c", "d"} {
		r.Add(code, catalog.Mark, toy.New("d.p.t(id)"))
	}
	analyze(t, r, "a", "b", "c")
	for _, wrong := range []string{"d", "nowhere"} {
		_, err := r.Harvester.SyncStaged(t.Context(), harvest.SyncOptions{}, "a", wrong)
		require.ErrorIs(t, err, catalog.ErrNotFound)
	}
	results, err := r.Harvester.SyncStaged(t.Context(), harvest.SyncOptions{}, "b")
	require.NoError(t, err)
	require.Len(t, results, 1)
	assert.Len(t, r.Assets(""), results[0].Run.Added)

	queued, err := r.Harvester.StartStaged(t.Context(), harvest.SyncOptions{})
	require.NoError(t, err)
	drain(t, r)
	first := runByID(t, r, queued.ID)
	require.Len(t, first.With, 1)
	assert.Equal(t, []string{"a", "c"}, []string{first.Source, runByID(t, r, first.With[0]).Source})
	assert.Len(t, r.Assets(""), 3*first.Added)
	_, err = r.Harvester.StartStaged(t.Context(), harvest.SyncOptions{})
	assert.ErrorIs(t, err, catalog.ErrConflict)
}

func TestAnAnalysisUnderWayDoesNotHoldUpTheBatchBeforeIt(t *testing.T) {
	r := newRig(t)
	r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	r.Add("lead", catalog.Mark, toy.New("d.p.t(id)"))
	analyzeOnly(r, "s")
	plainSync(t, r, "s")
	queue := harvest.NewWorker(r.Harvester, harvest.WorkerOptions{})
	_, err := queue.Start(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	_, err = queue.Start(t.Context(), "s", harvest.SyncOptions{})
	require.ErrorIs(t, err, catalog.ErrConflict)
	assert.Len(t, plainSync(t, r, "lead").With, 1)

	_, err = r.Harvester.RemoveSource(t.Context(), "s", "")
	require.NoError(t, err)
	drain(t, r)
	assert.Empty(t, keptBatches(t, r))
}

// Whatever the order of analyses, syncs and jobs, the catalogue shows the newest reading that was applied.
func TestNoBatchUndoesANewerReading(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		r := rig.New(rt, nil, harvest.Options{})
		w := r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
		r.Add("lead", catalog.Mark, toy.New("d.p.t(id)"))
		plainSync(rt, r, "s")
		tables, staged, shown := 1, 0, 1
		names := manyTables("d.p", 12)
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 4), 1, 10).Draw(rt, "steps") {
			r.Advance(time.Second)
			w.Create(names[tables])
			tables++
			r.Put(harvest.Spec{Code: "s", AnalyzeOnly: new(step != 0)})
			switch step {
			case 0:
				plainSync(rt, r, "s")
				shown = tables
			case 1:
				plainSync(rt, r, "s")
				staged = tables
			case 2:
				plainSync(rt, r, "lead")
			case 3:
				_, err := r.Harvester.SyncStaged(rt.Context(), harvest.SyncOptions{})
				require.NoError(rt, err)
			case 4:
				if _, err := r.Harvester.SyncStaged(rt.Context(), harvest.SyncOptions{AcceptLoss: true}, "s"); err != nil {
					require.ErrorIs(rt, err, catalog.ErrNotFound)
				}
			}
			if step >= 2 {
				shown = max(shown, staged)
			}
			present := 0
			for _, asset := range r.Assets("s") {
				if asset.Kind == catalog.KindTable && asset.Status == catalog.Present {
					present++
				}
			}
			require.Equal(rt, shown, present)
		}
	})
}

func TestAPreviewInTheBackgroundIsARunThatChangesNothing(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.a(id)", "d.p.report(n)"))
	w.Thing("d.p.report").References = []catalog.Reference{{From: catalog.Name{Path: toy.Place("d.p.a")}, Relation: catalog.Flows}}
	synced := r.Sync("s")
	w.Drop("d.p.a")
	w.Create("d.p.b(x date, y date)")
	direct, err := r.Harvester.Preview(t.Context(), "s", harvest.PreviewOptions{})
	require.NoError(t, err)
	before := r.Assets("")

	queued, err := r.Harvester.StartPreview(t.Context(), "s", harvest.PreviewOptions{})
	require.NoError(t, err)
	_, err = r.Harvester.StartPreview(t.Context(), "s", harvest.PreviewOptions{})
	require.ErrorIs(t, err, catalog.ErrConflict)
	drain(t, r)
	run := runByID(t, r, queued.ID)
	assert.Equal(t, harvest.Succeeded, run.State)
	assert.Equal(t, 1, run.Breaking)
	lines := r.RawLines(run)
	assert.Equal(t, rig.All(t, direct.Lines(t.Context())), lines)
	assert.Contains(t, lines[len(lines)-1].Impact, rig.Key("s.d.p.report"))
	passes, err := r.Harvester.Passes(t.Context(), run.ID)
	require.NoError(t, err)
	assert.NotEmpty(t, passes)
	assert.Equal(t, before, r.Assets(""))

	assert.Equal(t, "run.preview", rig.All(t, r.Catalog.Activity(t.Context(), catalog.ActivityOptions{}))[0].Action)
	syncs := rig.All(t, r.Harvester.Runs(t.Context(), harvest.RunOptions{Kind: harvest.KindSync, Limit: 1}))
	assert.Equal(t, synced.ID, syncs[0].ID)
	assert.Equal(t, synced.ID, r.Why("s.d.p.a").LastCovered.Run)
	assert.Equal(t, r.Lines(run), r.Lines(r.Sync("s")))
}

func TestAPreviewKeepsNoSyncWaitingAndOutlivesItsProcess(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.a(id)"))
	first, err := r.Harvester.StartPreview(t.Context(), "s", harvest.PreviewOptions{})
	require.NoError(t, err)
	r.Sync("s")

	ctx, shutDown := context.WithCancel(t.Context())
	w.BeforeRead = func(ctx context.Context, _ string) error { shutDown(); return ctx.Err() }
	_, err = harvesting.Of(r.Harvester).Orders.Work(ctx, first.ID)
	require.NoError(t, err)
	assert.Equal(t, harvest.Stopped, runByID(t, r, first.ID).State)
	w.BeforeRead = nil
	drain(t, r)
	previews := rig.All(t, r.Harvester.Runs(t.Context(), harvest.RunOptions{Kind: harvest.KindPreview}))
	require.Len(t, previews, 2)
	assert.Equal(t, harvest.Succeeded, previews[0].State)

	unwanted, err := r.Harvester.StartPreview(t.Context(), "s", harvest.PreviewOptions{})
	require.NoError(t, err)
	_, err = r.Harvester.Stop(t.Context(), unwanted.ID)
	require.NoError(t, err)
	drain(t, r)
	assert.Equal(t, unwanted.ID, rig.All(t, r.Harvester.Runs(t.Context(), harvest.RunOptions{}))[0].ID)
}

func TestOnlyTheLastTenPreviewsOfASourceAreKept(t *testing.T) {
	r := newRig(t)
	r.Add("s", catalog.Mark, toy.New("d.p.a(id)"))
	r.Add("other", catalog.Mark, toy.New("d.p.a(id)"))
	record := func(code string, times int) (ids []catalog.Serial) {
		for range times {
			p, err := r.Harvester.Preview(t.Context(), code, harvest.PreviewOptions{Record: true})
			require.NoError(t, err)
			ids = append(ids, p.Run.ID)
		}
		return ids
	}
	listed := func() (ids []catalog.Serial) {
		for _, run := range rig.All(t, r.Harvester.Runs(t.Context(), harvest.RunOptions{})) {
			ids = append(ids, run.ID)
		}
		return ids
	}
	others := append(record("other", 1), r.Sync("s").ID)
	r.Worlds["s"].Create("d.p.b(x date)")
	queued, err := r.Harvester.StartPreview(t.Context(), "s", harvest.PreviewOptions{})
	require.NoError(t, err)
	made := record("s", 12)
	assert.ElementsMatch(t, slices.Concat(others, []catalog.Serial{queued.ID}, made[2:]), listed())

	drain(t, r)
	made = append(made, record("s", 1)...)
	assert.ElementsMatch(t, slices.Concat(others, made[3:]), listed())
	require.NoError(t, r.Store.View(t.Context(), func(from catalog.Reader) error {
		entries, err := from.Entries(t.Context(), catalog.EntryQuery{})
		left := func(id catalog.Serial) bool {
			return slices.ContainsFunc(entries, func(e catalog.Entry) bool { return strings.Contains(e.Key, "/"+id.Sortable()+"/") })
		}
		assert.True(t, left(made[3]))
		assert.False(t, left(made[2]), "its passes and lines go with it")
		return err
	}))
}

func TestLinesFallIntoTwoGroupsThatPageOnTheirOwn(t *testing.T) {
	r := newRig(t)
	tables := manyTables("d.p", 2500)
	w := r.Add("s", catalog.Mark, toy.New(append(tables, "d.q.view(n)")...))
	for _, table := range []string{"d.p.t00", "d.p.t01", "d.p.t02"} {
		view := w.Thing("d.q.view")
		view.References = append(view.References, catalog.Reference{From: catalog.Name{Path: toy.Place(table)}, Relation: catalog.Flows})
	}
	run := r.Sync("s")
	assert.Equal(t, 3, run.LinesIn(harvest.GroupLineage))
	for _, group := range []harvest.LineGroup{harvest.GroupCataloguing, harvest.GroupLineage} {
		var want []catalog.Line
		for _, line := range r.RawLines(run) {
			if harvest.GroupOf(line.Op) == group {
				want = append(want, line)
			}
		}
		require.Len(t, want, run.LinesIn(group))
		for _, offset := range []int{0, 1, min(3999, len(want)-1), min(4000, len(want)-1), len(want) - 1} {
			page := rig.All(t, r.Harvester.Lines(t.Context(), run.ID, harvest.LineOptions{Group: group, Offset: offset, Limit: 2}))
			assert.Equal(t, want[offset:min(offset+2, len(want))], page)
		}
	}
}
