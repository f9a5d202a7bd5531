package connector

import (
	"context"
	"net"
)

// A DialFunc makes a connection, as [net.Dialer.DialContext] does. Every connector that uses the
// network has one as its field Dial and, if that is set, connects in no other way: not to sign in,
// to download a result or to cancel a query, and not through a proxy that the environment names.
//
// The network is "tcp", or "unix" for a database's socket. The host in the address has not been
// looked up, and TLS is laid over the connection. The context bounds only the dialling, and need
// not have the values of the caller's. The connection need not take deadlines.
//
// It may be called from several goroutines. To refuse an address, return an error that is
// [io/fs.ErrPermission], so that a request is not tried again.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)
