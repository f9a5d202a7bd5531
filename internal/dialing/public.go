package dialing

import (
	"net"
	"net/netip"
)

// IsPublic reports whether a connection leads to an address of the public internet. One whose far end has
// no IP address, such as a Unix socket or a channel of a tunnel, does not.
func IsPublic(conn net.Conn) bool {
	remote, isTCP := conn.RemoteAddr().(*net.TCPAddr)
	if !isTCP {
		return false
	}
	address := remote.AddrPort().Addr().Unmap()
	// Clusters and VPNs number their hosts from these too.
	shared, reserved := netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("198.18.0.0/15")
	return address.IsGlobalUnicast() && !address.IsPrivate() && !shared.Contains(address) && !reserved.Contains(address)
}
