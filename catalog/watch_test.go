package catalog_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/internal/stream"
)

// The bubble's clock moves only when told to, and the test fails if a goroutine is left.
func TestWatchIsWokenByItsCatalogueAndPollsForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memstore.New()
		c, elsewhere := catalog.New(store, catalog.Options{}), catalog.New(store, catalog.Options{})
		add := func(c *catalog.Catalog, key string) {
			_, err := c.Put(t.Context(), spec(key, catalog.KindSystem))
			require.NoError(t, err)
			synctest.Wait()
		}
		add(c, "before")
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		feed := c.Watch(ctx, catalog.WatchOptions{})
		add(c, "first") // after the call, and before the loop
		seen := make(chan catalog.Change, 10)
		go func() {
			for change, err := range feed {
				assert.NoError(t, err)
				seen <- change
			}
		}()
		synctest.Wait()
		add(c, "second")
		require.Len(t, seen, 2)
		add(elsewhere, "third")
		require.Len(t, seen, 2)
		time.Sleep(time.Second)
		synctest.Wait()
		require.Len(t, seen, 3)

		first := <-seen
		assert.Equal(t, "first", first.Key.String())
		rest, err := stream.Collect(stream.First(2, c.Watch(ctx, catalog.WatchOptions{After: &first.Cursor})))
		require.NoError(t, err)
		assert.Equal(t, []catalog.Change{<-seen, <-seen}, rest)

		_, err = stream.Collect(c.Watch(ctx, catalog.WatchOptions{After: new(first.Cursor ^ 1)}))
		require.ErrorIs(t, err, catalog.ErrConflict, "a cursor of another history")
	})
}
