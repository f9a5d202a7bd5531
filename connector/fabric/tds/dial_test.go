package tds_test

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector/fabric"
	"github.com/stocktake/stocktake/connector/fabric/tds"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

// No SQL endpoint runs here, so this goes as far as the first packet.
func TestNothingConnectsAroundDial(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer server.Close()
	packetType := make(chan byte, 1)
	go func() {
		defer close(packetType)
		conn, err := server.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		first := make([]byte, 1)
		if _, err := conn.Read(first); err == nil {
			packetType <- first[0]
		}
	}()

	way, decoy := tunnel.To(t, server.Addr().String())
	named := strings.Replace(decoy, "127.0.0.1", "localhost", 1)
	db, err := tds.Open(t.Context(), fabric.Endpoint{
		Host: named, Database: "sales", Token: func(context.Context) (string, error) { return "a token", nil },
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			assert.Equal(t, named, address, "the name is the tunnel's to look up")
			return way.Dial(ctx, network, decoy)
		},
	})
	require.NoError(t, err)
	defer db.Close()
	require.Error(t, db.PingContext(t.Context()))
	server.Close()
	const prelogin = 18
	assert.EqualValues(t, prelogin, <-packetType)
}
