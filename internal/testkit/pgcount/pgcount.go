// Package pgcount opens pools to PostgreSQL that count their requests.
package pgcount

import (
	"context"
	"database/sql"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"
)

// Drivers returns the names that [Open] takes.
func Drivers() []string { return []string{"pq", "pgx"} }

// A Pool counts each write to a connection as a request, so BEGIN, COMMIT and pings count too.
type Pool struct {
	DB       *sql.DB
	Requests atomic.Int64
	beneath  *pgxpool.Pool
}

// Open returns a pool of at most size connections.
func Open(ctx context.Context, driver, url string, size int32) (*Pool, error) {
	p := &Pool{}
	if driver == "pgx" {
		config, err := pgxpool.ParseConfig(url)
		if err != nil {
			return nil, err
		}
		config.MaxConns, config.ConnConfig.DialFunc = size, dialer{p}.DialContext
		if p.beneath, err = pgxpool.NewWithConfig(ctx, config); err != nil {
			return nil, err
		}
		p.DB = stdlib.OpenDBFromPool(p.beneath)
		return p, nil
	}
	config, err := pq.NewConfig(url)
	if err != nil {
		return nil, err
	}
	config.BinaryParameters = true // as pgstore.Open has it
	connector, err := pq.NewConnectorConfig(config)
	if err != nil {
		return nil, err
	}
	connector.Dialer(dialer{p})
	p.DB = sql.OpenDB(connector)
	p.DB.SetMaxOpenConns(int(size))
	p.DB.SetMaxIdleConns(int(size))
	return p, nil
}

// Close closes the connections.
func (p *Pool) Close() {
	_ = p.DB.Close() // nothing is left to save
	if p.beneath != nil {
		p.beneath.Close()
	}
}

type dialer struct{ pool *Pool }

func (d dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return counted{conn, d.pool}, nil
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d dialer) DialTimeout(network, address string, _ time.Duration) (net.Conn, error) {
	return d.Dial(network, address)
}

type counted struct {
	net.Conn
	pool *Pool
}

func (c counted) Write(data []byte) (int, error) {
	c.pool.Requests.Add(1)
	return c.Conn.Write(data)
}
