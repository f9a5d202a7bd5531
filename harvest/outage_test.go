package harvest_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/harvesting"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

var errAway = errors.New("the store is away")

// A flakyStore refuses so many writes, and can lose its answer to one that it commits.
type flakyStore struct {
	catalog.Store
	refusals   atomic.Int64
	loseAnswer atomic.Bool
}

func (s *flakyStore) Update(ctx context.Context, fn func(catalog.Writer) error) error {
	if s.refusals.Add(-1) >= 0 {
		return errAway
	}
	err := s.Store.Update(ctx, fn)
	if s.loseAnswer.Swap(false) {
		return errAway
	}
	return err
}

// outage returns a rig whose store refuses so many writes from when the source is first read.
func outage(t *testing.T, refusals int64, options harvest.Options) (*rig.Rig, *flakyStore) {
	store := &flakyStore{Store: memstore.New()}
	r := rig.New(t, store, options)
	var begun atomic.Bool
	r.Add("s", catalog.Mark, threeDatabases()).BeforeRead = func(context.Context, string) error {
		if !begun.Swap(true) {
			store.refusals.Store(refusals)
		}
		return nil
	}
	return r, store
}

// elsewhere returns a run as another process sees it.
func elsewhere(t *testing.T, r *rig.Rig, id catalog.Serial) harvest.Run {
	run, err := harvest.New(r.Catalog, harvest.Options{}).Run(t.Context(), id)
	require.NoError(t, err)
	return run
}

func TestARunWaitsOutAShortOutageToRecordItsEnd(t *testing.T) {
	r, _ := outage(t, 5, harvest.Options{})
	run, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	require.ErrorIs(t, err, errAway)
	assert.Equal(t, harvest.Failed, elsewhere(t, r, run.ID).State)
	assert.Equal(t, harvest.Succeeded, r.Sync("s").State)
}

func TestAQueueRecordsAnEndAfterALongOutageAndCarriesOn(t *testing.T) {
	r, store := outage(t, 1<<40, harvest.Options{StallAfter: 2 * time.Second})
	orders := harvesting.Of(r.Harvester).Orders
	run, err := harvest.NewWorker(r.Harvester, harvest.WorkerOptions{}).Start(t.Context(), "s", harvest.SyncOptions{})
	require.NoError(t, err)
	_, err = orders.Work(t.Context(), run.ID)
	require.NoError(t, err)
	_, err = orders.Due(t.Context())
	require.ErrorIs(t, err, errAway)
	require.Equal(t, harvest.Running, elsewhere(t, r, run.ID).State)

	store.refusals.Store(0)
	agenda, err := orders.Due(t.Context())
	require.NoError(t, err)
	queued := agenda.Queued
	ended := elsewhere(t, r, run.ID)
	assert.Equal(t, harvest.Failed, ended.State)
	assert.Contains(t, ended.Error, errAway.Error())
	require.Len(t, queued, 1)
	_, err = orders.Work(t.Context(), queued[0])
	require.NoError(t, err)
	assert.Equal(t, harvest.Succeeded, elsewhere(t, r, queued[0]).State)
}

func TestAStartWhoseAnswerWasLostDoesNotHoldTheSource(t *testing.T) {
	r, store := outage(t, 0, harvest.Options{})
	store.loseAnswer.Store(true)
	_, err := r.Harvester.Sync(t.Context(), "s", harvest.SyncOptions{})
	require.ErrorIs(t, err, errAway)
	assert.Equal(t, harvest.Succeeded, r.Sync("s").State)
	assert.Equal(t, harvest.Failed, elsewhere(t, r, 1).State)
}

func TestARunThatNothingExecutesCanBeStopped(t *testing.T) {
	for _, silence := range []time.Duration{0, time.Minute, time.Hour} {
		r, store := outage(t, 0, harvest.Options{})
		store.loseAnswer.Store(true)
		_, err := harvest.New(r.Catalog, harvest.Options{}).Sync(t.Context(), "s", harvest.SyncOptions{})
		require.ErrorIs(t, err, errAway)
		r.Advance(silence)

		run, err := r.Harvester.Stop(t.Context(), 1)
		require.NoError(t, err)
		if silence == 0 {
			assert.Equal(t, harvest.Running, run.State, "it may yet answer")
			r.Advance(31 * time.Second)
		}
		assert.Equal(t, harvest.Stopped, elsewhere(t, r, 1).State)
		assert.Equal(t, harvest.Succeeded, r.Sync("s").State)
		assert.Equal(t, harvest.Stopped, elsewhere(t, r, 1).State)
	}
}
