package harvest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

// A countingStore counts the assets, links and changes that are written, and can fail a commit.
type countingStore struct {
	catalog.Store
	written int
	updates atomic.Int64
	// failAt is the number of the Update that fails after doing its work.
	failAt int64
}

var errDiskFull = errors.New("the disk is full")

func (s *countingStore) Update(ctx context.Context, fn func(catalog.Writer) error) error {
	return s.Store.Update(ctx, func(w catalog.Writer) error {
		err := fn(countingWriter{w, s})
		if s.updates.Add(1) == s.failAt {
			return errDiskFull
		}
		return err
	})
}

type countingWriter struct {
	catalog.Writer
	store *countingStore
}

func (w countingWriter) Write(ctx context.Context, b *catalog.Batch) error {
	w.store.written += len(b.Records) + len(b.RemoveRecords) + len(b.Mentions) + len(b.RemoveMentions) + len(b.Changes)
	return w.Writer.Write(ctx, b)
}

// threeDatabases has a link in each database, and one from the first into the last.
func threeDatabases() *toy.World {
	w := toy.New()
	for _, db := range []string{"a", "b", "c"} {
		w.Create(db + ".p.t(id)")
		w.Create(db + ".p.v(id)").References = []catalog.Reference{{From: catalog.Name{Path: []string{db, "p", "t"}}, Relation: catalog.Flows}}
	}
	view := w.Thing("a.p.v")
	view.References = append(view.References, catalog.Reference{From: catalog.Name{Path: toy.Place("c.p.t")}, Relation: catalog.Flows})
	return w
}

// A pausedRun is a sync that is waiting to read database b, with a committed.
type pausedRun struct {
	id      catalog.Serial
	release chan struct{}
	done    chan harvest.Result
}

func pauseAtB(ctx context.Context, t *testing.T, r *rig.Rig, obeysContext bool) *pausedRun {
	p := &pausedRun{release: make(chan struct{}), done: make(chan harvest.Result, 1)}
	var paused atomic.Bool
	r.Worlds["s"].BeforeRead = func(ctx context.Context, container string) error {
		if container != "b" || paused.Swap(true) {
			return nil
		}
		if !obeysContext {
			ctx = context.WithoutCancel(ctx)
		}
		select {
		case <-p.release:
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	go func() {
		run, err := r.Harvester.Sync(ctx, "s", harvest.SyncOptions{})
		p.done <- harvest.Result{Run: run, Err: err}
	}()
	require.Eventually(t, func() bool {
		for run := range r.Harvester.Runs(ctx, harvest.RunOptions{Limit: 1}) {
			passes, _ := r.Harvester.Passes(ctx, run.ID)
			p.id = run.ID
			return run.State == harvest.Running && len(passes) == 1 && paused.Load()
		}
		return false
	}, time.Minute, time.Millisecond)
	return p
}

func TestPassesCatalogueEverythingBeforeAnyLink(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	r := newRig(t)
	w := r.Add("s", catalog.Mark, threeDatabases())
	run, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, w.TakeReads())
	passes, err := r.Harvester.Passes(t.Context(), run.ID)
	require.NoError(t, err)
	var got []string
	for _, pass := range passes {
		lines := rig.All(t, r.Harvester.Lines(t.Context(), run.ID, harvest.LineOptions{Pass: pass.Number}))
		got = append(got, fmt.Sprintf("%s %s %d", pass.Kind, pass.Container, len(lines)))
	}
	assert.Equal(t, []string{"catalogue a 7", "catalogue b 6", "catalogue c 6", "closing  0", "lineage a 2", "lineage b 1", "lineage c 1"}, got)
	assert.Contains(t, r.Links("s"), "s.c.p.t > s.a.p.v native")
}

func TestStoppedRunKeepsItsPassesAndTheNextResumes(t *testing.T) {
	whole := newRig(t)
	whole.Add("s", catalog.Mark, threeDatabases())
	whole.Sync("s")

	for _, how := range []string{"request", "context"} {
		t.Run(how, func(t *testing.T) {
			stores.OnBoth(t, func(t *testing.T, store catalog.Store) {
				r := rig.New(t, store, harvest.Options{})
				w := r.Add("s", catalog.Mark, threeDatabases())
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				p := pauseAtB(ctx, t, r, true)
				_, err := r.Harvester.Sync(ctx, "s", harvest.SyncOptions{})
				require.ErrorIs(t, err, catalog.ErrConflict, "one run a source")

				asker := catalog.Actor("tester")
				if how == "request" {
					asker = "operator"
					_, err = r.Harvester.Stop(catalog.WithActor(ctx, asker), p.id)
					require.NoError(t, err)
				} else {
					cancel()
				}
				stopped := <-p.done
				assert.ErrorIs(t, stopped.Err, harvest.ErrStopped)
				assert.Equal(t, harvest.Stopped, stopped.Run.State)
				assert.Equal(t, asker, stopped.Run.StoppedBy)
				assert.Contains(t, stopped.Run.Notes[0], "after 1 of 3 passes")
				assert.Contains(t, r.Links("s"), "s.a.p.t > s.a.p.v native")
				_, err = r.Harvester.Stop(t.Context(), p.id)
				assert.ErrorIs(t, err, catalog.ErrConflict, "a finished run refuses")

				w.TakeReads()
				resumed, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
				require.NoError(t, err)
				assert.Equal(t, p.id, resumed.Resumes)
				assert.Equal(t, []string{"b", "c"}, w.TakeReads())
				assert.Equal(t, summary(whole), summary(r))
			})
		})
	}
}

// summary is the catalogue without its ids and times.
func summary(r *rig.Rig) (texts []string) {
	for _, asset := range r.Assets("") {
		texts = append(texts, fmt.Sprint(asset.Key, asset.Kind, asset.Status, asset.Curation, asset.Attributes))
	}
	return append(texts, r.Links("")...)
}

func stopAtB(t *testing.T, r *rig.Rig) {
	ctx, cancel := context.WithCancel(t.Context())
	p := pauseAtB(ctx, t, r, true)
	cancel()
	<-p.done
	r.Worlds["s"].TakeReads()
}

func TestThePlaceToResumeFromOutlastsARunThatFinishesNothing(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, threeDatabases())
	stopAtB(t, r)
	stopped, err := r.Harvester.Run(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, 1, stopped.Progress.Done)

	queued, err := harvest.NewWorker(r.Harvester, harvest.WorkerOptions{}).Start(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	_, err = r.Harvester.Stop(t.Context(), queued.ID)
	require.NoError(t, err)

	_, err = r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"b", "c"}, w.TakeReads())
}

func TestRunStartsAgainAfterAWeek(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, threeDatabases())
	stopAtB(t, r)
	r.Advance(8 * 24 * time.Hour)
	run, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, w.TakeReads())
	assert.Contains(t, run.Notes[0], "over a week old")
}

func TestRunStartsAgainIfItsDatabasesChanged(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, threeDatabases())
	stopAtB(t, r)
	w.Create("d.p.t(id)")
	run, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c", "d"}, w.TakeReads())
	assert.Contains(t, run.Notes[0], "started again")
}

func TestStoppedRunJudgesNothingAndItsAbsencesAreLookedAtAgain(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, threeDatabases())
	r.Sync("s")
	table := w.Thing("a.p.t")
	w.Drop("a.p.t")
	w.Drop("c.p.v")
	stopAtB(t, r)
	assert.Equal(t, catalog.Present, r.Status("s.a.p.t"))

	w.Things = append(w.Things, table)
	assert.Equal(t, []string{"delete s.c.p.v", "unlink s.c.p.t > s.c.p.v"}, r.Lines(r.Sync("s")))
}

func TestZombieCannotCommit(t *testing.T) {
	store := memstore.New()
	zombie := rig.New(t, store, harvest.Options{})
	zombie.Add("s", catalog.Mark, threeDatabases()).Create("b.p.stale(id)")
	p := pauseAtB(t.Context(), t, zombie, false)

	r := rig.New(t, store, harvest.Options{})
	r.Worlds["s"] = threeDatabases()
	run, err := r.Harvester.Run(t.Context(), p.id)
	require.NoError(t, err)
	assert.Contains(t, run.Activity(time.Now().Add(4*time.Minute+time.Second)), "nothing new for 4 min")
	r.Advance(21 * time.Minute)
	run, err = r.Harvester.Run(t.Context(), p.id)
	require.NoError(t, err)
	assert.Equal(t, harvest.Stalled, run.State)

	next, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	assert.Contains(t, next.Notes[0], "had stalled")
	feed := r.Feed()
	close(p.release)
	assert.ErrorIs(t, (<-p.done).Err, harvest.ErrFenced)
	assert.Equal(t, feed, r.Feed())
}

func TestFailedCommitLosesNothingAndTheNextSyncEndsTheSame(t *testing.T) {
	play := func(failAt int64) (*rig.Rig, bool) {
		store := &countingStore{Store: memstore.New()}
		r := rig.New(t, store, harvest.Options{})
		w := r.Add("s", catalog.Delete, threeDatabases())
		r.Sync("s")
		w.Drop("a.p.t")
		w.Rename("b.p.t", "b.p.u")
		w.Thing("c.p.t").AddColumn("more")
		store.failAt = store.updates.Load() + failAt
		_, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
		if err != nil {
			require.ErrorIs(t, err, errDiskFull)
			_, again := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
			require.NoError(t, again)
		}
		return r, err != nil
	}
	lines := func(r *rig.Rig) (lines []catalog.Line) {
		for _, change := range r.Feed() {
			lines = append(lines, change.Line)
		}
		return lines
	}
	undisturbed, _ := play(0)
	failures := 0
	for failAt := range int64(8) {
		r, failed := play(failAt + 1)
		if failed {
			failures++
		}
		assert.Equal(t, summary(undisturbed), summary(r), "commit %d", failAt+1)
		assert.ElementsMatch(t, lines(undisturbed), lines(r), "commit %d", failAt+1)
	}
	assert.GreaterOrEqual(t, failures, 6)
}

func TestPassOverTheBudgetIsRefused(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{MemoryBudget: 30_000})
	w := r.Add("s", catalog.Delete, toy.New(manyTables("big.p", 60)...))
	run, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	var large *snapshot.TooLargeError
	require.ErrorAs(t, err, &large)
	assert.Equal(t, 182, large.Assets)
	assert.Regexp(t, `about \d+ fit.*narrow the source`, run.Error)
	assert.Empty(t, r.Assets(""))
	_, err = r.Harvester.Preview(t.Context(), "s", harvest.PreviewOptions{})
	assert.ErrorAs(t, err, &large)

	w.Create("small.p.t(id)")
	run, err = r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	assert.Equal(t, harvest.Partial, run.State)
	assert.Len(t, r.Assets("s"), 4, "the other database is still read")
}

func TestRefusedPassDoesNotKeepARunResumingForEver(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{MemoryBudget: 30_000})
	w := r.Add("s", catalog.Mark, toy.New(append(manyTables("b.p", 60), "a.p.t(id)")...))
	stopAtB(t, r)
	w.Create("a.p.later(id)")
	for range 2 {
		run, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
		require.NoError(t, err)
		assert.Equal(t, harvest.Partial, run.State)
	}
	assert.Equal(t, catalog.Present, r.Status("s.a.p.later"))
}

func TestOnePassCommitsEverythingTogether(t *testing.T) {
	apart, together := newRig(t), newRig(t)
	apart.Add("s", catalog.Mark, threeDatabases())
	together.Add("s", catalog.Mark, threeDatabases())
	on := true
	together.Put(harvest.Spec{Code: "s", OnePass: &on})
	assert.Equal(t, apart.Lines(apart.Sync("s")), together.Lines(together.Sync("s")))
	passes, err := together.Harvester.Passes(t.Context(), 1)
	require.NoError(t, err)
	assert.Equal(t, "a, b, c", passes[0].Container)
}

func TestLinesArePagedAndSafeInASpreadsheet(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.wide"))
	for i := range 9000 {
		w.Thing("d.p.wide").AddColumn(fmt.Sprint("c", i))
	}
	run := r.Sync("s")
	all := r.RawLines(run)
	require.Len(t, all, 9004)
	for _, offset := range []int{0, 3999, 4000, 8500, 9004} {
		page := rig.All(t, r.Harvester.Lines(t.Context(), run.ID, harvest.LineOptions{Offset: offset, Limit: 1000}))
		assert.Equal(t, append([]catalog.Line(nil), all[offset:min(offset+1000, len(all))]...), page)
	}

	for op, want := range map[catalog.Op]int{catalog.OpAdd: 4, catalog.OpRename: 0} {
		assert.Len(t, rig.All(t, r.Harvester.Lines(t.Context(), run.ID, harvest.LineOptions{Op: op, Offset: 9000})), want)
	}

	w.Thing("d.p.wide").Attributes = catalog.Attributes{{Name: catalog.AttrDescription, Value: " =cmd|'/c calc'!A1"}}
	var out bytes.Buffer
	require.NoError(t, harvest.WriteLinesCSV(&out, r.Harvester.Lines(t.Context(), r.Sync("s").ID, harvest.LineOptions{})))
	assert.Contains(t, out.String(), ",' =cmd")
}

func TestPlanAppliesExactlyOrRefuses(t *testing.T) {
	plan := func(r *rig.Rig, options harvest.PreviewOptions) *bytes.Buffer {
		preview, err := r.Harvester.Preview(t.Context(), "s", options)
		require.NoError(t, err)
		var file bytes.Buffer
		require.NoError(t, preview.WritePlan(&file))
		return &file
	}
	setUp := func() (*rig.Rig, *toy.World) {
		r := newRig(t)
		w := r.Add("s", catalog.Mark, threeDatabases())
		r.Sync("s")
		w.Create("a.p.planned(id)")
		w.Create("c.p.planned(id)")
		w.Drop("b.p.v")
		return r, w
	}

	r, w := setUp()
	file := plan(r, harvest.PreviewOptions{Passes: 1})
	w.Create("a.p.later(id)")
	run, err := r.Harvester.SyncPlan(t.Context(), "", file)
	require.NoError(t, err)
	assert.Equal(t, []string{"add s.a.p.planned", "add s.a.p.planned.id"}, r.Lines(run))
	assert.Contains(t, run.Notes[0], "only 1 of 3")

	for name, meanwhile := range map[string]func(*rig.Rig){
		"a sync":   func(r *rig.Rig) { r.Sync("s") },
		"a filter": func(r *rig.Rig) { r.Put(harvest.Spec{Code: "s", Exclude: []string{"x"}}) },
		"a policy": func(r *rig.Rig) { r.Put(harvest.Spec{Code: "s", OnMissing: catalog.Delete}) },
	} {
		r, _ := setUp()
		file := plan(r, harvest.PreviewOptions{})
		meanwhile(r)
		feed := r.Feed()
		_, err := r.Harvester.SyncPlan(t.Context(), "s", file)
		assert.ErrorIs(t, err, harvest.ErrStale, name)
		assert.Equal(t, feed, r.Feed(), name)
	}

	whole := plan(r, harvest.PreviewOptions{}).Bytes()
	for _, damaged := range [][]byte{nil, []byte("{}"), whole[:len(whole)/2], whole[:len(whole)-1]} {
		_, err := r.Harvester.SyncPlan(t.Context(), "", bytes.NewReader(damaged))
		assert.ErrorIs(t, err, catalog.ErrInvalid)
	}
}

func TestExportMovesACatalogueBetweenStores(t *testing.T) {
	from := rig.New(t, stores.SQLite(t), harvest.Options{})
	w := from.Add("s", catalog.Delete, threeDatabases())
	from.Sync("s")
	from.Tag("s.b.p.v.id", "gold")
	w.Drop("b")
	w.Rename("a.p.t", "a.p.u")
	from.Sync("s")
	var export, again bytes.Buffer
	_, err := from.Catalog.Export(t.Context(), &export)
	require.NoError(t, err)

	to := rig.New(t, stores.Postgres(t), harvest.Options{})
	lines := strings.SplitAfter(export.String(), "\n")
	edited := func(pattern, with string) string {
		return regexp.MustCompile(pattern).ReplaceAllString(export.String(), with)
	}
	for _, damaged := range []string{
		"", "a,b\n", export.String()[:export.Len()/2], strings.Join(lines[:len(lines)-2], ""), lines[0] + strings.Join(lines[2:], ""),
		edited(`"id":("\w+"),"parent":"a0"`, `"id":$1,"parent":$1`),
		edited(`"id":("\w+"),"parent":"\w+","kind":"column"`, `"id":$1,"parent":$1,"kind":"column"`),
		edited(`"counters/all","value":"[^"]+"`, `"counters/all","value":"e30="`),
	} {
		_, err = to.Catalog.Import(t.Context(), strings.NewReader(damaged))
		require.ErrorIs(t, err, catalog.ErrInvalid)
	}
	_, err = to.Catalog.Import(t.Context(), bytes.NewReader(export.Bytes()))
	require.NoError(t, err)
	_, err = to.Catalog.Export(t.Context(), &again)
	require.NoError(t, err)
	assert.Equal(t, export.String(), again.String())
	_, err = to.Catalog.Import(t.Context(), &again)
	assert.ErrorIs(t, err, catalog.ErrConflict)

	to.Worlds["s"] = w
	assert.Empty(t, to.Lines(to.Sync("s")))
	_, err = to.Catalog.Restore(t.Context(), rig.Key("s.b"))
	require.NoError(t, err)
	assert.Equal(t, []string{"gold"}, to.Get("s.b.p.v.id").Tags)
}
