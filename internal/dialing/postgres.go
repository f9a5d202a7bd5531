package dialing

import (
	"bytes"
	"context"
	"errors"
	"net"
	"time"
)

// ErrPublicInClear is how a connection of [PostgresTLSIfPublic] refuses.
var ErrPublicInClear = errors.New("its address is public and TLS could not be set up: " +
	"turn TLS on at the server, or set sslmode=disable to sign in unencrypted")

// PostgresTLSIfPublic returns dial with connections that take only TLS, if they lead to a public address.
func PostgresTLSIfPublic(dial Func) Func {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err == nil && IsPublic(conn) {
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
		return 0, ErrPublicInClear
	}
	c.started = true
	return c.Conn.Write(data)
}

// PQ is a dial function as lib/pq takes one. The driver calls only DialContext.
type PQ Func

// DialContext connects.
func (d PQ) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return d(ctx, network, address)
}

// Dial connects with no deadline.
func (d PQ) Dial(network, address string) (net.Conn, error) {
	return d(context.Background(), network, address)
}

// DialTimeout connects within a time.
func (d PQ) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return d(ctx, network, address)
}
