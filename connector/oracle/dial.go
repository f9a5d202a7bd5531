package oracle

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"

	ora "github.com/sijms/go-ora/v2"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/dialing"
)

const (
	// silenceSeconds is how long a server may say nothing in answer to a query.
	silenceSeconds = 15 * 60
	// rowsPerFetch is the rows of one round trip. The driver's own choice comes to a few for the wide
	// columns of the dictionary.
	rowsPerFetch = 1000
)

// A dialer signs in through go-ora, and holds the sockets that it opens. That driver leaves one open when
// signing in fails, and heeds no context once the first rows of an answer have come.
type dialer struct {
	driver.Connector
	// modest does not ask for encryption. It is nil unless that is only requested.
	modest     driver.Connector
	dial       dialing.Func
	encryption string
	// isDefault says that the settings choose no encryption, which is then required at a public address.
	isDefault bool

	mu      sync.Mutex
	sockets []net.Conn
}

func newDialer(t target, config connector.Config, dial connector.DialFunc) (*dialer, error) {
	user, password := config.Settings[settingUser], string(config.Secrets[settingPassword])
	if user == "" || password == "" { // the driver would try the account of the operating system
		return nil, errors.New("a user and a password are required")
	}
	d := &dialer{dial: dialing.WithDeadlines(dial), encryption: t.encryption}
	d.isDefault = config.Settings[settingEncryption] == ""
	login := url.UserPassword(user, password)
	source := d.source(t, login, t.encryption)
	switch t.encryption {
	case encryptionRequested:
		d.modest = d.source(t, login, encryptionAccepted)
	case encryptionTLS:
		secure, err := tlsConfig(config.Settings)
		if err != nil {
			return nil, err
		}
		source.WithTLSConfig(secure)
	}
	d.Connector = source
	return d, nil
}

func (d *dialer) source(t target, login *url.Userinfo, encryption string) *ora.OracleConnector {
	options := url.Values{
		"PROGRAM": {"stocktake"}, "TIMEOUT": {strconv.Itoa(silenceSeconds)}, "PREFETCH_ROWS": {strconv.Itoa(rowsPerFetch)},
		"CID": {"(CID=(PROGRAM=stocktake)(HOST=)(USER=))"}, // or the program's path, whose brackets would break it
	}
	if t.sid != "" {
		options.Set("SID", t.sid)
	}
	if encryption == encryptionTLS {
		options.Set("SSL", "true")
	} else {
		options.Set("ENCRYPTION", encryption)
		options.Set("DATA INTEGRITY", encryption)
	}
	address := url.URL{
		Scheme: technology, User: login, Host: t.address(), Path: "/" + t.service, RawQuery: options.Encode(),
	}
	source, _ := ora.NewConnector(address.String()).(*ora.OracleConnector)
	source.Dialer(d)
	return source
}

func (t target) address() string { return net.JoinHostPort(t.host, strconv.Itoa(t.port)) }

// tlsConfig names no server, since the driver fills in each that it reaches.
func tlsConfig(settings map[string]string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if path := settings[settingCA]; path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", settingCA, err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s: %s holds no PEM certificate", settingCA, path)
		}
	}
	if settings[settingCert] != "" {
		pair, err := tls.LoadX509KeyPair(settings[settingCert], settings[settingKey])
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", settingCert, settingKey, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

var errNotOracle = errors.New("the answer is not that of an Oracle listener: check the port, and whether it wants TLS")

// Connect signs in.
func (d *dialer) Connect(ctx context.Context) (conn driver.Conn, err error) {
	defer func() {
		if recover() != nil { // the driver trusts the lengths in a packet
			err = errNotOracle
		}
		if err != nil {
			d.cut()
		}
	}()
	// The driver's own way to give up races with its reading.
	defer context.AfterFunc(ctx, d.cut)()
	ctx = context.WithValue(context.WithoutCancel(ctx), signingIn{}, ctx)
	conn, err = d.Connector.Connect(ctx)
	if isTooWeak(err) && d.modest != nil { // no password has been tried yet
		d.cut()
		conn, err = d.modest.Connect(ctx)
	}
	if isTooWeak(err) {
		err = fmt.Errorf("%w; the server forbids the driver's version of Oracle's own encryption: "+
			"set %s=%s, with the port of a TCPS listener", err, settingEncryption, encryptionTLS)
	}
	return conn, err
}

// isTooWeak recognises the answer of a server with ALLOW_WEAK_CRYPTO_CLIENTS=FALSE, as the driver spells it.
func isTooWeak(err error) bool { return err != nil && strings.Contains(err.Error(), "ora-12269") }

// signingIn is the key under which the context that bounds a sign-in passes through the driver.
type signingIn struct{}

// DialContext is called by the driver.
func (d *dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if bounded, ok := ctx.Value(signingIn{}).(context.Context); ok {
		ctx = bounded //nolint:contextcheck // it is the caller's
	}
	conn, err := d.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := ctx.Err(); err != nil {
		conn.Close()
		return nil, err
	}
	d.sockets = append(d.sockets, conn)
	switch {
	case d.encryption == encryptionTLS:
		conn = &tlsOnly{Conn: conn}
	case d.encryption == encryptionRequired:
		conn = encryptedOnly{conn, "which the settings require"}
	case d.isDefault && dialing.IsPublic(conn):
		conn = encryptedOnly{conn, "and its address is public: " +
			"set encryption=tls with the port of a TCPS listener, or encryption=requested to sign in unencrypted"}
	}
	return conn, nil
}

// cut closes every socket, which ends whatever waits on one. A nil dialer has none.
func (d *dialer) cut() {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, socket := range d.sockets {
		socket.Close()
	}
	d.sockets = nil
}

// tlsOnly refuses to start with anything but a handshake. The driver drops TLS if a listener redirects it to a
// plain address.
type tlsOnly struct {
	net.Conn
	started bool
}

func (c *tlsOnly) Write(data []byte) (int, error) {
	const handshake = 0x16
	if !c.started && len(data) > 0 {
		if data[0] != handshake {
			return 0, errors.New("the listener redirects to an address without TLS")
		}
		c.started = true
	}
	return c.Conn.Write(data)
}

// encryptedOnly refuses to send the driver's greeting in the clear, which is what follows the agreement on
// encryption. The driver carries on without any if the server offers none, even where it is required.
type encryptedOnly struct {
	net.Conn
	why string
}

func (c encryptedOnly) Write(data []byte) (int, error) {
	if bytes.Contains(data, []byte("OracleClientGo\x00")) {
		return 0, errors.New("the server agrees to no encryption, " + c.why)
	}
	return c.Conn.Write(data)
}
