package mysqltest

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/internal/testkit/testserver"
)

var shared testserver.Shared[*Server]

// Main runs a package's tests, and then stops the shared server if one was started.
func Main(m *testing.M) { shared.Main(m) }

// Shared returns the server that the tests of a package share.
func Shared(t testing.TB) *Server {
	t.Helper()
	return shared.Get(t, func() (*Server, error) { return Start() })
}

// Fresh returns a server of the test's own, started with flags.
func Fresh(t testing.TB, flags ...string) *Server {
	t.Helper()
	return testserver.Fresh(t, func() (*Server, error) { return Start(flags...) })
}

// Exec is [Server.Run] for a test. It also works in a cleanup.
func (s *Server) Exec(t testing.TB, statements string) {
	t.Helper()
	require.NoError(t, s.Run(context.WithoutCancel(t.Context()), statements))
}

// NewDatabase makes a database that lasts as long as the test, and runs statements in it.
func (s *Server) NewDatabase(t testing.TB, name, statements string) {
	t.Helper()
	quoted := "`" + strings.ReplaceAll(name, "`", "``") + "`"
	t.Cleanup(func() { s.Exec(t, "SET foreign_key_checks = 0; DROP DATABASE IF EXISTS "+quoted) })
	s.Exec(t, "CREATE DATABASE "+quoted+" CHARACTER SET utf8mb4; USE "+quoted+"; "+statements)
}

// NewUser makes a login that lasts as long as the test, with grants such as
// "SELECT ON shop.*". It returns the password.
func (s *Server) NewUser(t testing.TB, name string, grants ...string) string {
	t.Helper()
	password := rand.Text()
	s.Exec(t, fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", name, password))
	t.Cleanup(func() { s.Exec(t, "DROP USER "+name) })
	for _, grant := range grants {
		s.Exec(t, "GRANT "+grant+" TO "+name)
	}
	return password
}
