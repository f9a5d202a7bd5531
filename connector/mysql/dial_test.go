package mysql_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

func TestNothingConnectsAroundDial(t *testing.T) {
	way, url := tunnel.To(t, withShop(t, mysqltest.Shared(t)).URL("shop"))
	try.Item(t, try.Read(t, mysql.Connector{Dial: way.Dial}, url), "shop", "orders")
}

func TestAPublicAddressTakesTLSByDefault(t *testing.T) {
	url := withShop(t, mysqltest.Fresh(t, "--skip-ssl")).URL("shop")
	public := mysql.Connector{Dial: tunnel.SeemingPublic}
	_, err := try.Capture(t, public, url)
	require.ErrorContains(t, err, "set ssl-mode=disabled")

	try.Read(t, public, url+"?ssl-mode=disabled")
	try.Read(t, public, url+"?ssl-mode=preferred")
	try.Read(t, mysql.Connector{}, url)
}
