package mysql_test

import (
	"testing"

	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

func TestNothingConnectsAroundDial(t *testing.T) {
	way, url := tunnel.To(t, withShop(t, mysqltest.Shared(t)).URL("shop"))
	try.Item(t, try.Read(t, mysql.Connector{Dial: way.Dial}, url), "shop", "orders")
}
