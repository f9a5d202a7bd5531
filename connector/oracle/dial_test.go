package oracle_test

import (
	"crypto/tls"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/oracle"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

// These tests run the real driver as far as a listener takes it.

const (
	packetAccept   = 2
	packetRefuse   = 4
	packetRedirect = 5
	packetData     = 6
)

func packet(kind byte, body ...byte) []byte {
	return append(append(binary.BigEndian.AppendUint16(nil, uint16(8+len(body))), 0, 0, kind, 0, 0, 0), body...)
}

func counted(text string) []byte {
	return append(binary.BigEndian.AppendUint16(nil, uint16(len(text))), text...)
}

func refusal(code int) []byte {
	return packet(packetRefuse, append([]byte{0x22, 0}, counted(fmt.Sprintf("(DESCRIPTION=(TMP=)(ERR=%d))", code))...)...)
}

// listen answers every connection alike. heard stops it, and returns what it was sent once the clients have hung up.
func listen(t *testing.T, secure *tls.Config, answer []byte) (address string, heard func() string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	var serving sync.WaitGroup
	var all []byte
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			// A client that is answered before it has been heard may hang up with its words still on their way.
			first := make([]byte, 4096)
			n, _ := conn.Read(first)
			_, _ = conn.Write(answer)
			rest, _ := io.ReadAll(conn)
			all = append(append(all, first[:n]...), rest...)
			conn.Close()
		}
	})
	heard = func() string {
		listener.Close()
		serving.Wait()
		return string(all)
	}
	t.Cleanup(func() { heard() })
	return listener.Addr().String(), heard
}

func at(address, rest string) string { return "oracle://reader:a-long-password@" + address + rest }

func TestNothingConnectsAroundDial(t *testing.T) {
	address, heard := listen(t, nil, refusal(12514))
	way, url := tunnel.To(t, at(address, "/sales"))
	_, err := try.Capture(t, oracle.Connector{Dial: way.Dial}, url)
	require.ErrorContains(t, err, "ORA-12514")
	require.ErrorContains(t, err, "give the service with its domain")
	assert.Len(t, way.Asked(), 1)
	assert.Contains(t, heard(), "(CONNECT_DATA=(SERVICE_NAME=sales)(CID=(PROGRAM=stocktake)(HOST=)(USER=))))")
}

func TestWhatIsNoListenerIsNamedAndHungUpOn(t *testing.T) {
	for want, answer := range map[string][]byte{
		"did not answer within 1s": nil, "not that of an Oracle listener": packet(packetRefuse),
	} {
		address, heard := listen(t, nil, answer)
		_, err := try.Capture(t, oracle.Connector{}, at(address, "?sid=orcl&connect_timeout=1"))
		require.ErrorContains(t, err, want)
		assert.Contains(t, heard(), "(SID=orcl)")
	}
}

func TestWithNoPasswordNothingElseIsTried(t *testing.T) {
	address, heard := listen(t, nil, refusal(12514))
	config := try.Parse(t, oracle.Connector{}, at(address, "/sales"))
	config.Secrets = map[string]connector.Secret{}
	_, err := oracle.Connector{}.Open(t.Context(), config)
	require.ErrorContains(t, err, "a password")
	assert.Empty(t, heard())
}

func TestTLSIsCheckedAndNeverDropped(t *testing.T) {
	issuer := httptest.NewTLSServer(nil)
	defer issuer.Close()
	secure := &tls.Config{Certificates: issuer.TLS.Certificates}
	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(
		t,
		os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600),
	)

	address, _ := listen(t, secure, refusal(12514))
	_, err := try.Capture(t, oracle.Connector{}, at(address, "/sales?encryption=tls"))
	require.ErrorContains(t, err, "certificate")
	_, err = try.Capture(t, oracle.Connector{}, at(address, "/sales?tls_ca="+authority))
	require.ErrorContains(t, err, "ORA-12514")

	plain, heard := listen(t, nil, refusal(12514))
	host, port, _ := net.SplitHostPort(plain)
	address, _ = listen(
		t,
		secure,
		packet(packetRedirect, counted("(ADDRESS=(PROTOCOL=tcp)(HOST="+host+")(PORT="+port+"))")...),
	)
	_, err = try.Capture(t, oracle.Connector{}, at(address, "/sales?tls_ca="+authority))
	require.ErrorContains(t, err, "without TLS")
	assert.Empty(t, heard())
}

// acceptance is that of release 11, which goes on to negotiate encryption or does not.
func acceptance(negotiates bool) []byte {
	body := []byte{1, 0x3a, 0, 0, 0x20, 0, 0x7f, 0xff, 1, 0, 0, 0, 0, 32, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}
	if negotiates {
		body[14] = 1
	}
	return packet(packetAccept, body...)
}

func TestRequiredEncryptionIsNeverDropped(t *testing.T) {
	const greeting = "OracleClientGo"
	address, heard := listen(t, nil, acceptance(false))
	_, err := try.Capture(t, oracle.Connector{}, at(address, "/sales?encryption=required&connect_timeout=1"))
	require.ErrorContains(t, err, "agrees to no encryption")
	assert.NotContains(t, heard(), greeting)

	address, heard = listen(t, nil, acceptance(false))
	_, err = try.Capture(t, oracle.Connector{}, at(address, "/sales?connect_timeout=1"))
	require.ErrorContains(t, err, "did not answer")
	assert.Contains(t, heard(), greeting, "what is only requested may be declined")

	public := oracle.Connector{Dial: tunnel.SeemingPublic}
	address, heard = listen(t, nil, acceptance(false))
	_, err = try.Capture(t, public, at(address, "/sales?connect_timeout=1"))
	require.ErrorContains(t, err, "its address is public")
	assert.NotContains(t, heard(), greeting)

	address, heard = listen(t, nil, acceptance(false))
	_, err = try.Capture(t, public, at(address, "/sales?encryption=requested&connect_timeout=1"))
	require.ErrorContains(t, err, "did not answer")
	assert.Contains(t, heard(), greeting)
}

func TestEncryptionIsAskedForByDefault(t *testing.T) {
	// A client lists its ciphers as it prefers them, with 0 for none.
	const ciphers = "\x01\x08\x0a\x06\x02\x0f\x10\x11"
	const requested, accepted = "\x01" + ciphers + "\x00", "\x00" + ciphers
	tooWeak := packet(packetData, 0, 0, 0xde, 0xad, 0xbe, 0xef, 0, 21, 0, 0, 0, 0, 0, 1, 0, 0, 2, 0, 0, 0, 0, 0x2f, 0xed)

	address, heard := listen(t, nil, append(acceptance(true), tooWeak...))
	_, err := try.Capture(t, oracle.Connector{}, at(address, "/sales"))
	require.ErrorContains(t, err, "set encryption=tls")
	_, afterwards, wasRequested := strings.Cut(heard(), requested)
	assert.True(t, wasRequested)
	assert.Contains(t, afterwards, accepted, "a server that refuses the driver's encryption may not need any")

	address, heard = listen(t, nil, append(acceptance(true), tooWeak...))
	_, err = try.Capture(t, oracle.Connector{}, at(address, "/sales?encryption=required"))
	require.ErrorContains(t, err, "set encryption=tls")
	assert.NotContains(t, heard(), accepted)
}
