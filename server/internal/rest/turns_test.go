package rest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/server/internal/rest"
)

func TestOneCallerCannotTakeAllTheTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := rest.NewTurns(3, 2, "downloads", time.Minute)
		take := func(actor catalog.Actor) (func(), error) { return turns.Take(catalog.WithActor(t.Context(), actor)) }
		done, err := take("a")
		require.NoError(t, err)
		_, err = take("a")
		require.NoError(t, err)
		_, err = take("a")
		require.ErrorContains(t, err, "2 downloads of yours")
		_, err = take("b")
		require.NoError(t, err)
		for range 3 { // a refusal gives back the caller's own turn
			_, err = take("b")
			require.ErrorContains(t, err, "3 downloads:")
		}
		time.AfterFunc(time.Second, done)
		_, err = take("a")
		require.NoError(t, err)
	})
}
