package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

func TestRunsAgainAndAgain(t *testing.T) {
	db := pgtest.Fresh(t).NewNamedDatabase(t, "shop")
	db.Exec(t, "CREATE TABLE orders (id int); CREATE TABLE totals (orders int)")
	t.Chdir(t.TempDir())
	for range 2 {
		var out strings.Builder
		require.NoError(t, run(t.Context(), db.URL(), "orders", &out))
		assert.Equal(t, "table pg.shop.public.orders\ncolumn pg.shop.public.totals.orders\n", out.String())
	}
}
