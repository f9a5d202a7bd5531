package main

import (
	"net/netip"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func start(t *testing.T) *service {
	pool, err := pgxpool.New(t.Context(), pgtest.Shared(t).NewDatabase(t).URL())
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return newService(pool, harvest.NewSecretKey())
}

func TestEachTenantsCatalogueFollowsItsOwnDatabase(t *testing.T) {
	s := start(t)
	databases, catalogues := map[string]*pgtest.Database{}, map[string]*catalog.Catalog{}
	for _, name := range []string{"acme", "globex", "initech"} {
		databases[name] = pgtest.Shared(t).NewDatabase(t)
		databases[name].Exec(t, "CREATE TABLE "+name+" (id int)")
		h, err := s.add(t.Context(), name, netip.MustParsePrefix("127.0.0.1/32"), databases[name].URL())
		require.NoError(t, err)
		catalogues[name] = h.Catalog()
	}
	t.Cleanup(s.running.Wait)
	has := func(tenant, table string) bool {
		for _, err := range catalogues[tenant].Search(t.Context(), table, catalog.SearchOptions{}) {
			return assert.NoError(t, err)
		}
		return false
	}
	for name := range catalogues {
		require.Eventually(t, func() bool { return has(name, name) }, time.Minute, 50*time.Millisecond)
	}
	databases["acme"].Exec(t, "CREATE TABLE refunds (id int)")
	require.Eventually(t, func() bool { return has("acme", "refunds") }, time.Minute, 50*time.Millisecond)
	assert.False(t, has("globex", "refunds"))
}

func TestATenantCannotReadTheServicesOwnServer(t *testing.T) {
	s := start(t)
	h, err := s.add(t.Context(), "acme", netip.MustParsePrefix("10.1.0.0/16"), pgtest.Shared(t).NewDatabase(t).URL())
	require.NoError(t, err)
	t.Cleanup(s.running.Wait)
	var run harvest.Run
	require.Eventually(t, func() bool {
		for run = range h.Runs(t.Context(), harvest.RunOptions{}) {
			return run.State != harvest.Running
		}
		return false
	}, time.Minute, 50*time.Millisecond)
	assert.Equal(t, harvest.Failed, run.State)
	assert.Contains(t, run.Error, "outside the tenant's network")
}
