package pgtest

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/internal/testkit/testserver"
)

var shared testserver.Shared[*Server]

// Main runs the tests, stops the shared server if one was started, and exits.
func Main(m interface{ Run() int }) { shared.Main(m) }

// Shared returns the server of this test binary, and starts it on first use.
func Shared(t testing.TB) *Server {
	t.Helper()
	return shared.Get(t, func() (*Server, error) { return Start(Options{NoSync: true}) })
}

// Fresh starts a server that is stopped when the test ends. Each setting is a "name=value".
func Fresh(t testing.TB, settings ...string) *Server {
	t.Helper()
	return testserver.Fresh(t, func() (*Server, error) { return Start(Options{NoSync: true, Settings: settings}) })
}

// A Database is one that a test has to itself.
type Database struct {
	Server *Server
	Name   string
}

// NewDatabase creates an empty database, and drops it when the test ends.
func (s *Server) NewDatabase(t testing.TB) *Database {
	t.Helper()
	return s.NewNamedDatabase(t, fmt.Sprintf("test%d", s.databases.Add(1)))
}

// NewNamedDatabase is [Server.NewDatabase] under a name of the test's choosing.
func (s *Server) NewNamedDatabase(t testing.TB, name string) *Database {
	t.Helper()
	quoted := pq.QuoteIdentifier(name)
	require.NoError(t, s.Exec(t.Context(), "postgres", "CREATE DATABASE "+quoted))
	t.Cleanup(func() {
		if _, err := os.Stat(s.dir); err == nil { // else the test stopped the server
			require.NoError(t, s.Exec(context.Background(), "postgres", "DROP DATABASE IF EXISTS "+quoted+" WITH (FORCE)"))
		}
	})
	return &Database{s, name}
}

// URL returns the superuser's URL for the database.
func (d *Database) URL() string { return d.Server.URL(d.Name) }

// Exec is [Server.Exec], failing the test on an error.
func (d *Database) Exec(t testing.TB, statements string) {
	t.Helper()
	require.NoError(t, d.Server.Exec(t.Context(), d.Name, statements), statements)
}

// Load is [Server.Load], failing the test on an error.
func (d *Database) Load(t testing.TB, path string, variables ...string) {
	t.Helper()
	require.NoError(t, d.Server.Load(t.Context(), d.Name, path, variables...))
}

// Open returns the superuser's handle, which is closed when the test ends.
func (d *Database) Open(t testing.TB) *sql.DB {
	t.Helper()
	db, err := sql.Open("postgres", d.URL())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}
