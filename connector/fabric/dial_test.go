package fabric_test

import (
	"context"
	"database/sql"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/connector/fabric"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

func TestNothingConnectsAroundDial(t *testing.T) {
	f := start(t, microsoft.Sample())
	way, url := tunnel.To(t, f.FabricURL("mode=admin&"+everything))
	c := f.connector
	c.Dial = way.Dial
	var opened atomic.Bool
	c.SQL = func(ctx context.Context, e fabric.Endpoint) (*sql.DB, error) {
		conn, err := e.Dial(ctx, "tcp", way.Asked()[0])
		if !assert.NoError(t, err) {
			return nil, err
		}
		opened.Store(true)
		conn.Close()
		return f.connector.SQL(ctx, e)
	}
	try.Whole(t, try.Read(t, c, url))
	assert.True(t, opened.Load())
}
