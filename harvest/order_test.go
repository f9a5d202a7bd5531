package harvest_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/harvesting"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

// A run can stall between any two looks at it, so here it does at each reading of the clock in turn.
func TestTheNextDueTimeNeverTakesThePlaceOfARunThatStalls(t *testing.T) {
	for stallsAt, reached := int64(1), true; reached; stallsAt++ {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			w := r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
			schedule, err := r.Harvester.SetSchedule(t.Context(), harvest.Schedule{Source: "s", When: "@every 1m"})
			require.NoError(t, err)
			r.Advance(time.Minute)
			hang, first := make(chan struct{}), due(t, r)[0]
			defer close(hang)
			w.BeforeRead = func(context.Context, string) error { <-hang; return nil }
			go work(t.Context(), t, r, first)
			synctest.Wait()
			r.Add("other", catalog.Mark, toy.New("d.p.t(id)"))
			_, err = r.Harvester.SetSchedule(t.Context(), harvest.Schedule{Source: "other", When: "@every 1m"})
			require.NoError(t, err)

			var readings atomic.Int64
			clock := func() time.Time {
				if readings.Add(1) < stallsAt {
					return time.Now().Add(5 * time.Minute)
				}
				return time.Now().Add(time.Hour)
			}
			replica := harvest.New(catalog.New(r.Store, catalog.Options{Now: clock}),
				harvest.Options{Connectors: []connector.Connector{r.Worlds}})
			_, err = harvesting.Of(replica).Orders.Due(t.Context())
			require.NoError(t, err)
			reached = readings.Load() >= stallsAt
			r.Advance(time.Hour)
			due(t, r)

			runs := rig.All(t, r.Harvester.Runs(t.Context(), harvest.RunOptions{Source: "s"}))
			require.Len(t, runs, 2)
			assert.Equal(t, harvest.Stalled, runs[1].State)
			assert.Equal(t, schedule.Next, runs[0].Due, "stalled at reading %d", stallsAt)
		})
	}
}
