package postgres_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

func TestNothingConnectsAroundDial(t *testing.T) {
	db := pgtest.Shared(t).NewDatabase(t)
	db.Exec(t, "CREATE TABLE orders (id int)")
	way, url := tunnel.To(t, db.URL())
	c := postgres.Connector{Dial: way.Dial}
	try.Item(t, try.Read(t, c, url), db.Name, "public", "orders")

	rows, err := c.OpenDB(t.Context(), try.Parse(t, c, url))
	require.NoError(t, err)
	defer rows.Close()
	before := len(way.Asked())
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err = rows.ExecContext(ctx, "SELECT pg_sleep(30)")
	require.Error(t, err)
	assert.Eventually(t, func() bool { return len(way.Asked()) > before }, 10*time.Second, time.Millisecond,
		"a query is cancelled over a connection of its own")
}

func TestAPublicAddressTakesTLSByDefault(t *testing.T) {
	plain := pgtest.Shared(t).NewDatabase(t).URL()
	url := strings.TrimSuffix(plain, "?sslmode=disable")
	c := postgres.Connector{Dial: tunnel.SeemingPublic}
	_, err := try.Capture(t, c, url)
	require.ErrorContains(t, err, "set sslmode=disable")
	_, err = c.OpenDB(t.Context(), try.Parse(t, c, url))
	require.ErrorContains(t, err, "set sslmode=disable")

	try.Read(t, c, plain)
	try.Read(t, c, url+"?sslmode=prefer")
	try.Read(t, postgres.Connector{}, url)
}
