package tds

import (
	"context"
	"database/sql"
	"net"
	"net/url"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/stocktake/stocktake/connector/fabric"
	"github.com/stocktake/stocktake/internal/dialing"
)

// Open serves as [fabric.Connector.SQL]. It does not connect, and its connections are always encrypted.
func Open(_ context.Context, endpoint fabric.Endpoint) (*sql.DB, error) {
	settings := url.Values{"database": {endpoint.Database}, "encrypt": {"true"}, "app name": {"stocktake"}}
	address := url.URL{Scheme: "sqlserver", Host: endpoint.Host, RawQuery: settings.Encode()}
	connector, err := mssql.NewConnectorWithAccessTokenProvider(address.String(), endpoint.Token)
	if err != nil {
		return nil, err
	}
	if endpoint.Dial != nil {
		connector.Dialer = dialer{endpoint}
	}
	return sql.OpenDB(connector), nil
}

// A dialer has a HostName, since without one the driver looks names up by itself.
type dialer struct{ endpoint fabric.Endpoint }

var _ mssql.HostDialer = dialer{}

func (d dialer) HostName() string { return d.endpoint.Host }

func (d dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return dialing.WithDeadlines(d.endpoint.Dial)(ctx, network, address)
}
