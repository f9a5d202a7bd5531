package harvest_test

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/catalog/pgstore"
	"github.com/stocktake/stocktake/catalog/sqlitestore"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgcount"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

// serve runs the queues of the rigs until stop is called.
func serve(t *testing.T, worker *harvest.SharedWorker, rigs ...*rig.Rig) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for _, r := range rigs {
		running.Go(func() { assert.NoError(t, worker.For(r.Harvester).Run(ctx)) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func tenant(t *testing.T, in catalog.Store) *rig.Rig {
	r := rig.New(t, in, harvest.Options{})
	r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	return r
}

// orderElsewhere queues a run as a process would that runs no queue.
func orderElsewhere(t *testing.T, in catalog.Store) catalog.Serial {
	h := rig.New(t, in, harvest.Options{}).Harvester
	run, err := harvest.NewWorker(h, harvest.WorkerOptions{}).Start(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	return run.ID
}

func succeeds(t *testing.T, r *rig.Rig, id catalog.Serial) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	run, err := r.Harvester.Wait(ctx, id)
	require.NoError(t, err)
	require.Equal(t, harvest.Succeeded, run.State)
}

// A quietStore counts its views, and loses every notification.
type quietStore struct {
	catalog.Store
	views *atomic.Int64
}

func (s quietStore) View(ctx context.Context, fn func(catalog.Reader) error) error {
	s.views.Add(1)
	return s.Store.View(ctx, fn)
}

func (quietStore) Notify(context.Context) error       { return nil }
func (quietStore) Listener() (store.Listener, string) { return deaf{}, "" }

type deaf struct{}

func (deaf) Listen(ctx context.Context, _ time.Duration, ready func(), _ func(string)) error {
	ready()
	<-ctx.Done()
	return ctx.Err()
}

func TestIdleCataloguesSleepUntilTheyAreDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var views atomic.Int64
		rigs := make([]*rig.Rig, 200)
		for i := range rigs {
			rigs[i] = tenant(t, quietStore{memstore.New(), &views})
			_, err := rigs[i].Harvester.SetSchedule(t.Context(), harvest.Schedule{Source: "s", When: "every 30 minutes"})
			require.NoError(t, err)
		}
		defer serve(t, harvest.NewSharedWorker(harvest.WorkerOptions{}), rigs...)()
		time.Sleep(200 * time.Second) // those that started first have not yet heard of the rest
		views.Store(0)
		time.Sleep(10 * time.Minute)
		assert.InDelta(t, 600, views.Load(), 10, "a look a second, in all")

		_, err := rigs[0].Harvester.SetSchedule(t.Context(), harvest.Schedule{Source: "s", When: "every 3 seconds"})
		require.NoError(t, err)
		rigs[0].Worlds["s"].TakeReads()
		time.Sleep(31 * time.Second)
		assert.Len(t, rigs[0].Worlds["s"].TakeReads(), 10)
		require.NoError(t, rigs[0].Harvester.RemoveSchedule(t.Context(), "s"))

		lost := orderElsewhere(t, rigs[1].Store)
		time.Sleep(201 * time.Second)
		assert.Equal(t, harvest.Succeeded, elsewhere(t, rigs[1], lost).State, "a lost notification only delays")

		time.Sleep(20 * time.Minute)
		for _, r := range rigs[2:] {
			runs := rig.All(t, r.Harvester.Runs(t.Context(), harvest.RunOptions{}))
			require.Len(t, runs, 1)
			assert.Equal(t, harvest.Succeeded, runs[0].State)
			assert.WithinDuration(t, runs[0].Due, runs[0].Ended, time.Second)
		}
	})
}

func TestCataloguesTakeTurnsAtASharedWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		worker := harvest.NewSharedWorker(harvest.WorkerOptions{Runs: 1})
		large, small := rig.New(t, nil, harvest.Options{}), tenant(t, nil)
		for i := range 20 {
			code := fmt.Sprint("s", i)
			large.Add(code, catalog.Mark, toy.New("d.p.t(id)")).BeforeRead = func(context.Context, string) error {
				time.Sleep(10 * time.Second)
				return nil
			}
			_, err := worker.For(large.Harvester).Start(t.Context(), code, harvest.SyncOptions{})
			require.NoError(t, err)
		}
		defer serve(t, worker, large, small)()
		time.Sleep(time.Second)
		id := orderElsewhere(t, small.Store)
		time.Sleep(8 * time.Second)
		assert.Equal(t, "queued", elsewhere(t, small, id).Progress.Phase, "the one slot is taken")
		time.Sleep(13 * time.Second)
		assert.Equal(t, harvest.Succeeded, elsewhere(t, small, id).State)
	})
}

func TestARunIsCarriedOnWhenItsProcessStopsServingTheCatalogue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := quietStore{memstore.New(), new(atomic.Int64)}
		leaving, staying := tenant(t, in), tenant(t, in)
		leaving.Worlds["s"].BeforeRead = func(ctx context.Context, _ string) error {
			<-ctx.Done()
			return ctx.Err()
		}
		first := orderElsewhere(t, in)
		leave := serve(t, harvest.NewSharedWorker(harvest.WorkerOptions{}), leaving)
		time.Sleep(time.Second)
		others := []*rig.Rig{staying}
		for range 50 {
			others = append(others, tenant(t, nil))
		}
		defer serve(t, harvest.NewSharedWorker(harvest.WorkerOptions{}), others...)()
		time.Sleep(time.Minute)
		leave()
		time.Sleep(2 * time.Second)
		assert.Equal(t, harvest.Stopped, elsewhere(t, staying, first).State)
		assert.Equal(t, harvest.Succeeded, elsewhere(t, staying, first+1).State)
	})
}

// hears checks that a store's listener reports the work that is queued through another handle.
func hears(t *testing.T, here, there catalog.Store) {
	tenant(t, there)
	listener, name := here.(store.Notifier).Listener()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	heard := false
	err := listener.Listen(ctx, 20*time.Millisecond, func() { orderElsewhere(t, there) }, func(of string) {
		heard = of == name
		cancel()
	})
	assert.True(t, heard, "%v", err)
}

func TestASQLiteStoreHearsOfAnotherProcess(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	open := func() catalog.Store {
		s, err := sqlitestore.Open(t.Context(), path)
		require.NoError(t, err)
		t.Cleanup(func() { s.Close() })
		return s
	}
	hears(t, open(), open())
}

func TestAPostgresStoreHearsOfAnotherProcess(t *testing.T) {
	for _, driver := range pgcount.Drivers() {
		t.Run(driver, func(t *testing.T) {
			database := pgtest.Shared(t).NewDatabase(t)
			pool, err := pgcount.Open(t.Context(), driver, database.URL(), 4)
			require.NoError(t, err)
			defer pool.Close()
			here, err := pgstore.New(t.Context(), pool.DB, pgstore.Options{})
			require.NoError(t, err)
			there, err := pgstore.New(t.Context(), database.Open(t), pgstore.Options{})
			require.NoError(t, err)
			hears(t, here, there)

			r := tenant(t, here)
			defer serve(t, harvest.NewSharedWorker(harvest.WorkerOptions{Interval: 50 * time.Millisecond}), r)()
			succeeds(t, r, 1)
			database.Exec(t, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "+
				"WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'")
			succeeds(t, rig.New(t, there, harvest.Options{}), orderElsewhere(t, there))
		})
	}
}

func TestAPoolOfOneIsAskedInsteadOfHeld(t *testing.T) {
	for _, driver := range pgcount.Drivers() {
		t.Run(driver, func(t *testing.T) {
			database := pgtest.Shared(t).NewDatabase(t)
			there, err := pgstore.New(t.Context(), database.Open(t), pgstore.Options{})
			require.NoError(t, err)
			pool, err := pgcount.Open(t.Context(), driver, database.URL(), 1)
			require.NoError(t, err)
			defer pool.Close()
			here, err := pgstore.New(t.Context(), pool.DB, pgstore.Options{})
			require.NoError(t, err)
			listener, _ := here.Listener()
			assert.ErrorContains(t, listener.Listen(t.Context(), time.Second, nil, nil), "no connection to spare")

			r := tenant(t, here)
			defer serve(t, harvest.NewSharedWorker(harvest.WorkerOptions{}), r)()
			succeeds(t, r, orderElsewhere(t, there))
		})
	}
}
