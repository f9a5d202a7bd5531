package postgres

import (
	"bytes"
	"context"
	"errors"
	"net"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/dialing"
)

var errPublicInClear = errors.New("its address is public and TLS could not be set up: " +
	"turn TLS on at the server, or set sslmode=disable to sign in unencrypted")

// dialer returns the way to connect. Unless the settings choose a mode, it takes only TLS to a public address.
func (c Connector) dialer(settings map[string]string) connector.DialFunc {
	dial := dialing.WithDeadlines(c.Dial)
	if settings["sslmode"] != "" {
		return dial
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err == nil && dialing.IsPublic(conn) {
			conn = &tlsOnly{Conn: conn}
		}
		return conn, err
	}
}

// tlsOnly refuses to start with anything but TLS. To go on without it, the driver makes a new connection.
type tlsOnly struct {
	net.Conn
	started bool
}

func (c *tlsOnly) Write(data []byte) (int, error) {
	const request, handshake = "\x00\x00\x00\x08\x04\xd2\x16\x2f", "\x16"
	if !c.started && string(data) != request && !bytes.HasPrefix(data, []byte(handshake)) {
		return 0, errPublicInClear
	}
	c.started = true
	return c.Conn.Write(data)
}
