package pgstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/stocktake/stocktake/internal/dialing"
)

const (
	maxConnections = 16
	connectTimeout = 15 * time.Second
)

// errBadURL quotes nothing, because any part of a malformed URL may be the password.
var errBadURL = errors.New("store: bad PostgreSQL URL: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
	"with any of @ / ? # % in the password percent-encoded")

// Open connects to a postgres:// URL, as psql reads it, and calls [New]. One more
// parameter, schema, stands in for [Options.Schema]. No error holds the password.
// With no sslmode, a server at a public address must take TLS.
func Open(ctx context.Context, rawURL string, options Options) (*Store, error) {
	return open(ctx, rawURL, options, new(net.Dialer).DialContext)
}

func open(ctx context.Context, rawURL string, options Options, dial dialing.Func) (*Store, error) {
	u, params, ok := parseURL(rawURL)
	if !ok {
		return nil, errBadURL
	}
	options.Schema = cmp.Or(options.Schema, params.Get("schema"))
	params.Del("schema")
	u.RawQuery = params.Encode()

	cfg, err := pq.NewConfig(u.String())
	if err != nil {
		return nil, fmt.Errorf("store: bad PostgreSQL URL: %w", err)
	}
	if cfg.SSLMode == "" && cfg.SSLRootCert == "" && cfg.SSLNegotiation != pq.SSLNegotiationDirect {
		cfg.SSLMode = pq.SSLModePrefer // psql's default, where lib/pq's is require
		dial = dialing.PostgresTLSIfPublic(dial)
	}
	cfg.BinaryParameters = true // one round trip for each query, not two
	cfg.ConnectTimeout = cmp.Or(cfg.ConnectTimeout, connectTimeout)
	cfg.ApplicationName = cmp.Or(cfg.ApplicationName, "stocktake")
	connector, err := pq.NewConnectorConfig(cfg)
	if err != nil {
		return nil, fmt.Errorf("store: bad PostgreSQL URL: %w", err)
	}
	connector.Dialer(dialing.PQ(dial))
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	s, err := newStore(ctx, db, options, true)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("store postgres://%s%s: %w", u.Host, u.EscapedPath(), err), db.Close())
	}
	return s, nil
}

// parseURL also refuses a stray @, which is the sign of a password that ran over
// into the host, path or query, from where it would be sent out or quoted.
func parseURL(rawURL string) (u *url.URL, params url.Values, ok bool) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || u.Opaque != "" || u.Fragment != "" {
		return nil, nil, false
	}
	params, err = url.ParseQuery(u.RawQuery)
	stray := strings.Contains(u.EscapedPath(), "@")
	for param := range strings.SplitSeq(u.RawQuery, "&") {
		login := strings.HasPrefix(param, "user=") || strings.HasPrefix(param, "password=")
		stray = stray || !login && strings.Contains(param, "@")
	}
	return u, params, err == nil && !stray
}
