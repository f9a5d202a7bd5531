package federation_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/mysqltable"
	"github.com/stocktake/stocktake/harvest/federation/pgtable"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

// nothingConnectsAroundDial scans, writes to and reads from a table of people in each database.
func nothingConnectsAroundDial(t *testing.T, pg, maria database) {
	toPostgres, pgURL := tunnel.To(t, pg.url)
	toMariaDB, mariaURL := tunnel.To(t, maria.url)
	b := newBank(t, nil, federation.Options{Drivers: []federation.Driver{
		pgtable.New(postgres.Connector{Dial: toPostgres.Dial}), mysqltable.New(mysql.Connector{Dial: toMariaDB.Dial}),
	}})
	b.add(federation.AdaptorSpec{Name: "pg", URL: pgURL, Table: "people"})
	b.add(federation.AdaptorSpec{Name: "maria", URL: mariaURL, Table: "people"})
	b.addEvents("shop")
	b.goLive("pg", "maria")
	b.allowAll()
	b.put("shop:1", "number=C1, city=York")
	assert.Equal(t, 2, b.deliver())
	gaps := must(b.hub.Assemble(b.ctx, b.record("shop:1").ID)).Gaps
	assert.Empty(t, gaps["pg"]+gaps["maria"])
	assert.Equal(t, []string{"York"}, pg.column("SELECT city FROM people"))
	assert.Equal(t, []string{"York"}, maria.column("SELECT city FROM lending.people"))
}
