package mysql

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"strings"

	driver "github.com/go-sql-driver/mysql"

	"github.com/stocktake/stocktake/connector/internal/fault"
	"github.com/stocktake/stocktake/internal/dialing"
)

// A tlsMode is one of the mysql client's --ssl-mode values, weakest first.
type tlsMode int

const (
	tlsDisabled tlsMode = iota
	tlsPreferred
	tlsRequired
	tlsVerifyCA
	tlsVerifyIdentity
)

// readTLSMode also knows the words of the Go driver and of PostgreSQL.
func readTLSMode(settings map[string]string) (tlsMode, error) {
	least := tlsPreferred
	if settings[settingSSLCA] != "" {
		least = tlsVerifyCA // nobody names an authority in order not to check it
	}
	switch strings.ReplaceAll(strings.ToLower(settings[settingSSLMode]), "-", "_") {
	case "disabled", "disable", "false":
		return tlsDisabled, nil
	case "", "preferred", "prefer":
		return least, nil
	case "required", "require", "skip_verify":
		return max(least, tlsRequired), nil
	case "verify_ca":
		return tlsVerifyCA, nil
	case "verify_identity", "verify_full", "true":
		return tlsVerifyIdentity, nil
	}
	return 0, fault.Of(settingSSLMode, "must be disabled, preferred, required, verify_ca or verify_identity")
}

func (m tlsMode) config(settings map[string]string) (*tls.Config, error) {
	config := &tls.Config{ServerName: settings[settingHost], InsecureSkipVerify: m < tlsVerifyIdentity}
	if path := settings[settingSSLCA]; path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", settingSSLCA, err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s: %s holds no PEM certificate", settingSSLCA, path)
		}
	}
	if cert, key := settings[settingSSLCert], settings[settingSSLKey]; cert != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", settingSSLCert, settingSSLKey, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if m == tlsVerifyCA {
		// The certificates that a server makes for itself name no host.
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	return config, nil
}

// requireTLSInPublic is given the options of one connection, and forbids it to go on without TLS if it
// turns out to lead to a public address.
func requireTLSInPublic(_ context.Context, options *driver.Config) error {
	dial := options.DialFunc
	options.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err == nil && dialing.IsPublic(conn) {
			options.AllowFallbackToPlaintext = false
		}
		return conn, err
	}
	return nil
}
