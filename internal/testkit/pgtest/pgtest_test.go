package pgtest

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) { Main(m) }

func TestLoadAndExec(t *testing.T) {
	db := Shared(t).NewDatabase(t)
	script := filepath.Join(t.TempDir(), "load.sql")
	require.NoError(t, os.WriteFile(script, []byte("CREATE TABLE t AS SELECT :start AS n;"), 0o600))
	db.Load(t, script, "start=41")
	db.Exec(t, "UPDATE t SET n = n + 1")

	var n int
	require.NoError(t, db.Open(t).QueryRow("SELECT n FROM t").Scan(&n))
	assert.Equal(t, 42, n)
	assert.ErrorContains(t, db.Server.Load(t.Context(), db.Name, script, "start=1"), "already exists")
}

func TestWrongPasswordFails(t *testing.T) {
	db, err := sql.Open("postgres", Shared(t).URLAs(Superuser, "wrong", "postgres"))
	require.NoError(t, err)
	defer db.Close()
	assert.ErrorContains(t, db.Ping(), "password authentication failed")
}

func TestStopLeavesNothing(t *testing.T) {
	server := Fresh(t)
	server.NewDatabase(t)
	require.NoError(t, server.Stop())
	assert.NoDirExists(t, server.dir)
}
