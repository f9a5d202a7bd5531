package dialing_test

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/internal/dialing"
)

type leadingTo struct {
	net.Conn
	far net.Addr
}

func (c leadingTo) RemoteAddr() net.Addr { return c.far }

func TestWhichAddressesArePublic(t *testing.T) {
	for address, want := range map[string]bool{
		"203.0.113.7": true, "2001:db8::1": true, "::ffff:203.0.113.7": true, "172.32.0.1": true, "100.128.0.1": true,
		"127.0.0.1": false, "::1": false, "10.1.2.3": false, "172.17.0.2": false, "192.168.1.5": false, "fd00::2": false,
		"fe80::1": false, "100.100.1.1": false, "198.19.0.2": false, "0.0.0.0": false,
	} {
		assert.Equal(t, want, dialing.IsPublic(leadingTo{far: &net.TCPAddr{IP: net.ParseIP(address)}}), address)
	}
	assert.False(t, dialing.IsPublic(leadingTo{far: &net.UnixAddr{Name: "socket"}}))
	assert.False(t, dialing.IsPublic(leadingTo{}))
}
