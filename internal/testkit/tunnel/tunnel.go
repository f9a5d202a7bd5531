package tunnel

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A Tunnel is the only way from a decoy's address to a test's server.
type Tunnel struct {
	decoy, server string

	mu      sync.Mutex
	asked   []string
	refused []string
}

var loopback = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// To returns a tunnel to the first loopback address in a URL, and the URL with a decoy in place of
// that address. A connection to the decoy itself fails the test.
func To(t testing.TB, url string) (*Tunnel, string) {
	t.Helper()
	server := loopback.FindString(url)
	require.NotEmpty(t, server, "the URL names no loopback address")
	decoy, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			conn, err := decoy.Accept()
			if err != nil {
				return
			}
			t.Error("a connection went around the dial function")
			conn.Close()
		}
	})
	t.Cleanup(func() {
		decoy.Close()
		watching.Wait()
	})
	return &Tunnel{decoy: decoy.Addr().String(), server: server}, strings.ReplaceAll(url, server, decoy.Addr().String())
}

// Dial connects to the server in place of the decoy, and to other loopback addresses as they are.
// Its connections take no deadlines, like those of SSH.
func (t *Tunnel) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	t.mu.Lock()
	t.asked = append(t.asked, address)
	refused := slices.Contains(t.refused, address) || loopback.FindString(address) != address
	t.mu.Unlock()
	if refused {
		return nil, fs.ErrPermission
	}
	if address == t.decoy {
		address = t.server
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return channel{conn}, nil
}

// Asked returns the address of each call of Dial so far.
func (t *Tunnel) Asked() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.asked)
}

// Refuse has Dial refuse these addresses from now on.
func (t *Tunnel) Refuse(addresses ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refused = append(t.refused, addresses...)
}

// SeemingPublic connects to a loopback address, and gives a public one as the far end of the connection.
func SeemingPublic(ctx context.Context, network, address string) (net.Conn, error) {
	if loopback.FindString(address) != address {
		return nil, fs.ErrPermission
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return public{conn}, nil
}

type public struct{ net.Conn }

func (public) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(203, 0, 113, 7)} }

type channel struct{ net.Conn }

func (channel) SetDeadline(time.Time) error      { return errors.ErrUnsupported }
func (channel) SetReadDeadline(time.Time) error  { return errors.ErrUnsupported }
func (channel) SetWriteDeadline(time.Time) error { return errors.ErrUnsupported }
