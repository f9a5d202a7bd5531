package postgres_test

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/scope"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const password = "correct-horse-battery"

// A source is a database, and a role with no grants that reads it.
type source struct {
	*pgtest.Database
	role, url string
}

func newRole(t *testing.T, server *pgtest.Server) string {
	t.Helper()
	role := "reader_" + strings.ToLower(rand.Text()[:8])
	require.NoError(t, server.Exec(t.Context(), "postgres", fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", role, password)))
	return role
}

func newSource(t *testing.T) source {
	t.Helper()
	server := pgtest.Shared(t)
	s := source{Database: server.NewDatabase(t), role: newRole(t, server)}
	s.url = server.URLAs(s.role, password, s.Name)
	return s
}

func newShop(t *testing.T) source {
	t.Helper()
	s := newSource(t)
	s.Load(t, "testdata/shop.sql")
	return s
}

func with(url, parameters string) string {
	if strings.Contains(url, "?") {
		return url + "&" + parameters
	}
	return url + "?" + parameters
}

func parse(t *testing.T, url string) connector.Config {
	t.Helper()
	return try.Parse(t, postgres.Connector{UseEnvironment: true}, url)
}

func capture(t *testing.T, config connector.Config, filter scope.Filter) *catalog.Snapshot {
	t.Helper()
	snapshot, err := connector.Capture(t.Context(), postgres.Connector{}, config, filter)
	require.NoError(t, err)
	return snapshot
}

func (s source) read(t *testing.T) *catalog.Snapshot {
	t.Helper()
	return capture(t, parse(t, s.url), scope.Filter{})
}

// readWhole fails the test if any place was not read.
func (s source) readWhole(t *testing.T) *catalog.Snapshot {
	t.Helper()
	snapshot := s.read(t)
	try.Whole(t, snapshot)
	return snapshot
}

func (s source) item(t *testing.T, snapshot *catalog.Snapshot, names ...string) catalog.Item {
	t.Helper()
	return try.Item(t, snapshot, append([]string{s.Name}, names...)...)
}

// hold runs statements in a transaction that stays open until the test ends.
func (s source) hold(t *testing.T, statements string) *sql.Tx {
	t.Helper()
	tx, err := s.Open(t).Begin()
	require.NoError(t, err)
	t.Cleanup(func() { _ = tx.Rollback() })
	_, err = tx.Exec(statements)
	require.NoError(t, err)
	return tx
}

// lines returns the one column of a query's rows.
func lines(t *testing.T, db *sql.DB, query string) []string {
	t.Helper()
	rows, err := db.Query(query)
	require.NoError(t, err)
	defer rows.Close()
	var all []string
	for rows.Next() {
		var line string
		require.NoError(t, rows.Scan(&line))
		all = append(all, line)
	}
	require.NoError(t, rows.Err())
	return all
}

func items(snapshot *catalog.Snapshot) []catalog.Item { return slices.Collect(snapshot.Items(nil)) }

// gaps returns the reason for each failed place, by its name below the database.
func gaps(snapshot *catalog.Snapshot) map[string]string {
	reasons := map[string]string{}
	for _, gap := range snapshot.Coverage().Gaps() {
		reasons[gap.Place[1:].String()] = gap.Reason
	}
	return reasons
}

func has(attributes catalog.Attributes, name string) bool {
	return slices.ContainsFunc(attributes, func(a catalog.Attribute) bool { return a.Name == name })
}
