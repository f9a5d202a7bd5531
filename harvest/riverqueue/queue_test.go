package riverqueue_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/harvest/riverqueue"
	"github.com/stocktake/stocktake/internal/testkit/pgcount"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestReplicasShareTheRunsAndDoEachOnce(t *testing.T) {
	const sources = 12
	database := pgtest.Shared(t).NewDatabase(t)
	replicas, queues := make([]*rig.Rig, 3), make([]*riverqueue.Queue, 3)
	var starting sync.WaitGroup
	for i := range replicas {
		db := database.Open(t)
		store, err := pgstore.New(t.Context(), db, pgstore.Options{})
		require.NoError(t, err)
		replicas[i] = rig.New(t, store, harvest.Options{})
		for n := range sources {
			w := replicas[i].Add(fmt.Sprint("s", n), catalog.Mark, toy.New("d.p.t(id)"))
			w.BeforeRead = func(context.Context, string) error {
				time.Sleep(200 * time.Millisecond) // so that one replica has no room for all
				return nil
			}
		}
		starting.Go(func() {
			var err error
			queues[i], err = riverqueue.New(t.Context(), db, replicas[i].Harvester, riverqueue.Options{WorkerOptions: harvest.WorkerOptions{Runs: 1}})
			assert.NoError(t, err)
		})
	}
	starting.Wait()
	require.False(t, t.Failed())

	_, err := queues[0].Start(t.Context(), "s0", harvest.SyncOptions{})
	require.NoError(t, err)
	for n := 1; n < sources; n++ {
		_, err := replicas[0].Harvester.SetSchedule(t.Context(), harvest.Schedule{Source: fmt.Sprint("s", n), When: "@every 10m"})
		require.NoError(t, err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for i, queue := range queues {
		replicas[i].Advance(11 * time.Minute)
		running.Go(func() { assert.NoError(t, queue.Run(ctx)) })
	}
	succeeded := func() (n int) {
		for run := range replicas[0].Harvester.Runs(t.Context(), harvest.RunOptions{}) {
			if run.State == harvest.Succeeded {
				n++
			}
		}
		return n
	}
	assert.Eventually(t, func() bool { return succeeded() == sources }, 2*time.Minute, 50*time.Millisecond)
	stop()
	running.Wait()

	reads, busy := 0, 0
	for _, replica := range replicas {
		before := reads
		for _, w := range replica.Worlds {
			reads += len(w.TakeReads())
		}
		busy += min(reads-before, 1)
	}
	assert.Equal(t, sources, reads)
	assert.Greater(t, busy, 1)
}

func TestPreviewsAreRunAndPruned(t *testing.T) {
	db := pgtest.Shared(t).NewDatabase(t).Open(t)
	store, err := pgstore.New(t.Context(), db, pgstore.Options{})
	require.NoError(t, err)
	r := rig.New(t, store, harvest.Options{})
	r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	queue, err := riverqueue.New(t.Context(), db, r.Harvester, riverqueue.Options{})
	require.NoError(t, err)
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, queue.Run(ctx)) })
	defer running.Wait()
	defer stop()

	var last harvest.Run
	for range 11 {
		last, err = r.Harvester.StartPreview(ctx, "s", harvest.PreviewOptions{})
		require.NoError(t, err)
		last, err = r.Harvester.Wait(ctx, last.ID)
		require.NoError(t, err)
		require.Equal(t, harvest.Succeeded, last.State)
	}
	assert.Len(t, rig.All(t, r.Harvester.Runs(ctx, harvest.RunOptions{})), 10)
	assert.Empty(t, r.Assets(""))
	assert.Equal(t, r.Lines(r.Sync("s")), r.Lines(last))
}

func TestOneClientServesManyCatalogues(t *testing.T) {
	pool, err := pgcount.Open(t.Context(), "pgx", pgtest.Shared(t).NewDatabase(t).URL(), 6)
	require.NoError(t, err)
	defer pool.Close()
	client, err := riverqueue.NewClient(t.Context(), pool.DB, riverqueue.Options{})
	require.NoError(t, err)

	// The second round starts River again, after the last queue has stopped it.
	for round := range 2 {
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		var running sync.WaitGroup
		var tenants []*rig.Rig
		for i := range 3 {
			name := fmt.Sprintf("tenant_%d_%d", round, i)
			store, err := pgstore.New(ctx, pool.DB, pgstore.Options{Schema: name})
			require.NoError(t, err)
			r := rig.New(t, store, harvest.Options{})
			r.Add("s", catalog.Mark, toy.New("d.p."+name+"(id)"))
			tenants = append(tenants, r)
			running.Go(func() { assert.NoError(t, client.For(name, r.Harvester).Run(ctx)) })
			// Each has a run 1, ordered through a harvester that runs no queue.
			_, err = client.For(name, rig.New(t, store, harvest.Options{}).Harvester).Start(ctx, "s", harvest.SyncOptions{})
			require.NoError(t, err)
		}
		for _, r := range tenants {
			run, err := r.Harvester.Wait(ctx, 1)
			assert.NoError(t, err)
			assert.Equal(t, harvest.Succeeded, run.State)
			assert.Len(t, r.Worlds["s"].TakeReads(), 1)
		}
		twin := client.For(fmt.Sprintf("tenant_%d_0", round), tenants[1].Harvester)
		assert.ErrorIs(t, twin.Run(ctx), catalog.ErrConflict)
		stop()
		running.Wait()
	}
}
