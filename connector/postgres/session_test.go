package postgres_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/lib/pq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
	"github.com/stocktake/stocktake/scope"
)

func probe(t *testing.T, c postgres.Connector, url string) (connector.Probe, error) {
	t.Helper()
	config, err := c.Parse(url)
	if err != nil {
		return connector.Probe{}, err
	}
	return connector.Test(t.Context(), c, config)
}

func signIn(t *testing.T, c postgres.Connector, url string) error {
	t.Helper()
	_, err := probe(t, c, url)
	return err
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// listen returns a socket that accepts and never answers.
func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestEveryDatabase(t *testing.T) {
	server := pgtest.Fresh(t)
	role := newRole(t, server)
	open, shut := server.NewNamedDatabase(t, "open shop"), server.NewNamedDatabase(t, "shut")
	open.Exec(t, `CREATE TABLE t (); COMMENT ON DATABASE "open shop" IS 'Tills'; ALTER ROLE `+role+` CONNECTION LIMIT 1;
		REVOKE CONNECT ON DATABASE shut, postgres FROM PUBLIC`)
	url := server.URLAs(role, password, "")

	snapshot := capture(t, parse(t, url), scope.Filter{})
	var places []string
	for _, item := range items(snapshot) {
		places = append(places, item.Place.String())
	}
	assert.Equal(t, []string{`"open shop"`, `"open shop".public`, `"open shop".public.t`, "postgres", "shut"}, places)
	assert.Equal(t, "Tills", items(snapshot)[0].Attributes.Get(catalog.AttrDescription))
	coverage := snapshot.Coverage()
	assert.True(t, coverage.Verdict(scope.Place{"dropped"}, "database").Judged())
	assert.True(t, coverage.Verdict(scope.Place{open.Name, "public", "dropped"}, "table").Judged())
	verdict := coverage.Verdict(scope.Place{shut.Name, "public"}, "schema")
	assert.False(t, verdict.Judged())
	assert.Contains(t, verdict.Reason, "grant CONNECT")

	open.Exec(t, "REVOKE CONNECT ON DATABASE template1 FROM PUBLIC")
	assert.ErrorContains(t, signIn(t, postgres.Connector{}, url), "so name one in the URL")
	t.Setenv("PGDATABASE", open.Name)
	result, err := probe(t, postgres.Connector{UseEnvironment: true}, url)
	require.NoError(t, err)
	assert.Equal(t, []string{"open shop", "postgres", "shut"}, result.Containers, "the variable is only a way in")
	assert.Len(t, result.Warnings, 2)
}

func TestADatabaseReplacedAfterListingIsNotRead(t *testing.T) {
	server := pgtest.Fresh(t)
	server.NewNamedDatabase(t, "shop")
	conn, err := connector.Open(t.Context(), postgres.Connector{}, parse(t, server.URL("")))
	require.NoError(t, err)
	defer conn.Close()
	snapshot := catalog.NewSnapshot(conn.Origin(), scope.Filter{})
	require.NoError(t, conn.Containers(t.Context(), snapshot))
	require.NoError(t, server.Exec(t.Context(), "postgres", "ALTER DATABASE shop RENAME TO old"))
	require.NoError(t, server.Exec(t.Context(), "postgres", "CREATE DATABASE shop"))
	require.NoError(t, conn.Read(t.Context(), "shop", snapshot))
	assert.Contains(t, gaps(snapshot)[""], "another database has taken its name")
	assert.Equal(t, scope.Unlisted, snapshot.Coverage().Listed(scope.Place{"shop"}, "schema"))
}

func TestAnIdleConnectionThatWasClosedIsMadeAgain(t *testing.T) {
	s := newSource(t)
	conn, err := connector.Open(t.Context(), postgres.Connector{}, parse(t, s.url))
	require.NoError(t, err)
	defer conn.Close()
	db := s.Open(t)
	require.Eventually(t, func() bool {
		return len(lines(t, db, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '"+s.role+"'")) == 0
	}, time.Minute, 5*time.Millisecond)
	assert.NoError(t, conn.Containers(t.Context(), catalog.NewSnapshot(conn.Origin(), scope.Filter{})))
}

func TestOriginAndIdentity(t *testing.T) {
	s := newSource(t)
	assert.Equal(t, catalog.Origin{
		Technology: "postgres", Login: s.role,
		Server:    lines(t, s.Open(t), "SELECT system_identifier FROM pg_control_system()")[0],
		Addresses: []catalog.Connection{{Technology: "postgres", Host: "127.0.0.1", Port: s.Server.Port}},
	}, s.readWhole(t).Origin)

	other := newRole(t, s.Server)
	s.Exec(t, fmt.Sprintf("GRANT %[1]s TO %[2]s; ALTER ROLE %[2]s SET role = %[1]s", other, s.role))
	s.revoke(t, "EXECUTE ON FUNCTION pg_control_system")
	origin := s.readWhole(t).Origin
	assert.Equal(t, other, origin.Login)
	assert.Equal(t, fmt.Sprintf("127.0.0.1:%d", s.Server.Port), origin.Server)
	result, err := probe(t, postgres.Connector{}, s.url)
	require.NoError(t, err)
	assert.Equal(t, []string{fmt.Sprintf("asked for role %q but got %q, which may see less", s.role, other)}, result.Warnings)
}

func TestFailingToSignInGivesOneClearLine(t *testing.T) {
	s := newSource(t)
	silent, closed := listen(t), listen(t)
	require.NoError(t, closed.Close())
	for url, want := range map[string]string{
		s.Server.URLAs(s.role, "wrong-password", ""):                                             "password authentication failed for user",
		s.Server.URLAs(s.role, password, "absent"):                                               `database "absent" does not exist`,
		with(s.url, "sslmode=require"):                                                           "does not offer TLS",
		fmt.Sprintf("postgres://me:%s@%s", password, closed.Addr()):                              "cannot reach " + closed.Addr().String(),
		fmt.Sprintf("postgres://me@%s?connect_timeout=1&sslmode=disable", silent.Addr()):         "did not answer within 1s",
		fmt.Sprintf("postgres://me@%s,%[1]s?target_session_attrs=prefer-standby", closed.Addr()): "cannot reach",
	} {
		err := signIn(t, postgres.Connector{}, url)
		require.ErrorContains(t, err, want)
		assert.NotRegexp(t, "\n|wrong-password|"+password, err.Error())
	}
	assert.NoError(t, signIn(t, postgres.Connector{},
		fmt.Sprintf("postgres://%s:%s@%s,127.0.0.1:%d/%s", s.role, password, closed.Addr(), s.Server.Port, s.Name)), "the second host answers")
}

func TestTheEnvironmentIsUsedOnlyIfAsked(t *testing.T) {
	s := newSource(t)
	port := strconv.Itoa(s.Server.Port)
	noPassword := fmt.Sprintf("postgres://%s@127.0.0.1:%s/%s", s.role, port, s.Name)
	usual, isolated := postgres.Connector{UseEnvironment: true}, postgres.Connector{}
	require.ErrorContains(t, signIn(t, usual, noPassword), "password authentication failed")

	t.Run("variables", func(t *testing.T) {
		for name, value := range map[string]string{"PGHOST": "127.0.0.1", "PGPORT": port, "PGUSER": s.role, "PGPASSWORD": password} {
			t.Setenv(name, value)
		}
		assert.NoError(t, signIn(t, usual, "postgres:///"+s.Name))
		assert.ErrorContains(t, signIn(t, isolated, "postgres:///"+s.Name), "names no user")
		assert.ErrorContains(t, signIn(t, isolated, "postgres://me@/"+s.Name), "must name a host")
		assert.ErrorContains(t, signIn(t, isolated, noPassword), "password authentication failed")
		t.Setenv("PGSSLMODE", "require")
		assert.ErrorContains(t, signIn(t, usual, noPassword), "does not offer TLS")
		assert.NoError(t, signIn(t, usual, noPassword+"?sslmode=disable"), "the URL wins")
	})
	t.Run("password file", func(t *testing.T) {
		t.Setenv("HOME", t.TempDir())
		path := writeFile(t, filepath.Join(os.Getenv("HOME"), ".pgpass"), fmt.Sprintf("127.0.0.1:%s:*:%s:%s\n", port, s.role, password))
		assert.NoError(t, signIn(t, usual, noPassword))
		assert.ErrorContains(t, signIn(t, isolated, noPassword), "password authentication failed")
		assert.ErrorContains(t, signIn(t, isolated, noPassword+"?passfile="+path), "needs a local file")
	})
	t.Run("service", func(t *testing.T) {
		t.Setenv("PGSERVICEFILE", writeFile(t, filepath.Join(t.TempDir(), "services"), fmt.Sprintf(
			"[other]\r\nport=1\r\n# mine\r\n[shop]\r\nhost=127.0.0.1\r\nport=%s\r\nuser=nobody\r\npassword=%s\r\ndbname=%s\r\n", port, password, s.Name)))
		result, err := probe(t, usual, "postgres://"+s.role+"@?service=shop")
		require.NoError(t, err)
		assert.Equal(t, []string{s.Name}, result.Containers)
		assert.ErrorContains(t, signIn(t, usual, "postgres://?service=absent"), `has no service "absent"`)
		assert.ErrorContains(t, signIn(t, isolated, "postgres://?service=shop"), "needs a local file")
	})
}

func TestSocketDirectory(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix sockets")
	}
	// The server may run as another user, and the path of a socket must be short.
	dir, err := os.MkdirTemp("", "socket")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o777))
	server := pgtest.Fresh(t, "unix_socket_directories="+dir)
	url := fmt.Sprintf("postgres://%s:%s@/postgres?host=%s&port=%d&sslmode=require", pgtest.Superuser, server.Password, dir, server.Port)
	assert.NoError(t, signIn(t, postgres.Connector{UseEnvironment: true}, url))
	assert.ErrorContains(t, signIn(t, postgres.Connector{}, url), "does not allow local sockets")
}

// newCertificate returns a self-signed one for 127.0.0.1.
func newCertificate(t *testing.T) (certificate, key string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "test"
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	packed, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: packed}))
}

func TestTLS(t *testing.T) {
	server := pgtest.Fresh(t)
	db := server.NewDatabase(t)
	secure, plain := newRole(t, server), newRole(t, server)
	certificate, key := newCertificate(t)
	dataDir := lines(t, db.Open(t), "SHOW data_directory")[0]
	for name, content := range map[string]string{
		"server.crt": certificate, "server.key": key,
		"pg_hba.conf": fmt.Sprintf("hostssl all %s all scram-sha-256\nhostnossl all %s,%s all scram-sha-256\n", secure, plain, pgtest.Superuser),
	} {
		// The server writes its own files, since they must belong to its user.
		db.Exec(t, fmt.Sprintf(`SELECT lo_from_bytea(1, convert_to(%s, 'UTF8')); SELECT lo_export(1, '%s'); SELECT lo_unlink(1)`, pq.QuoteLiteral(content), name))
		require.NoError(t, os.Chmod(filepath.Join(dataDir, name), 0o600))
	}
	db.Exec(t, "ALTER SYSTEM SET ssl = on")
	db.Exec(t, "SELECT pg_reload_conf()")
	url := func(role string) string {
		return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s", role, password, server.Port, db.Name)
	}
	usual, isolated := postgres.Connector{UseEnvironment: true}, postgres.Connector{}
	t.Setenv("HOME", t.TempDir())
	require.Eventually(t, func() bool { return signIn(t, usual, url(secure)+"?sslmode=require") == nil }, time.Minute, 10*time.Millisecond)

	assert.NoError(t, signIn(t, usual, url(secure)), "TLS is preferred")
	assert.NoError(t, signIn(t, usual, url(plain)), "and given up if the server refuses it for this role")
	assert.ErrorContains(t, signIn(t, usual, url(plain)+"?sslmode=require"), "pg_hba.conf")
	public := postgres.Connector{Dial: tunnel.SeemingPublic}
	assert.NoError(t, signIn(t, public, url(secure)))
	assert.ErrorContains(t, signIn(t, public, url(plain)), "pg_hba.conf", "but not at a public address")
	assert.ErrorContains(t, signIn(t, usual, url(secure)+"?sslmode=verify-full"), "certificate")

	writeFile(t, filepath.Join(os.Getenv("HOME"), ".postgresql", "root.crt"), certificate)
	assert.NoError(t, signIn(t, usual, url(secure)+"?sslmode=verify-full"))
	assert.ErrorContains(t, signIn(t, isolated, url(secure)+"?sslmode=verify-full"), "certificate")
	writeFile(t, filepath.Join(os.Getenv("HOME"), ".postgresql", "postgresql.crt"), "not a certificate")
	assert.Error(t, signIn(t, usual, url(secure)+"?sslmode=require"))
	assert.NoError(t, signIn(t, isolated, url(secure)+"?sslmode=require"), "the home directory is not read")
}

func TestGrantsAreEnoughAndSafelyQuoted(t *testing.T) {
	server := pgtest.Fresh(t)
	db := server.NewNamedDatabase(t, `sh"op`)
	db.Exec(t, `REVOKE CONNECT ON DATABASE "sh""op", postgres FROM PUBLIC`)
	for role, database := range map[string]string{`o'ne"; DROP DATABASE postgres; --`: db.Name, "every\n\\q 'one": ""} {
		config := parse(t, server.URLAs(role, password, database))
		script := postgres.Connector{}.Grants(config)
		assert.NotContains(t, script, password)
		db.Load(t, writeFile(t, filepath.Join(t.TempDir(), "grants.sql"), script))
		db.Exec(t, fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'", pq.QuoteIdentifier(role), password))
		assert.Empty(t, gaps(capture(t, config, scope.Filter{})))
	}
}
