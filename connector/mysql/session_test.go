package mysql_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/scope"
)

func TestFailuresToSignInSayWhy(t *testing.T) {
	server := withShop(t, mysqltest.Shared(t))
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	password := server.NewUser(t, "reader")
	for url, want := range map[string]string{
		server.URLAs("reader", "wrong-password", ""):            "Access denied",
		server.URLAs("reader", password, "shop"):                "grant the login REFERENCES",
		server.URLAs("reader", password, "") + "?role=boss":     "taking the role boss",
		server.URL("nowhere"):                                   "Unknown database 'nowhere'",
		"mysql://u@" + silent.Addr().String() + "?timeout=50ms": "did not answer within 50ms",
	} {
		_, err := connector.Test(t.Context(), mysql.Connector{}, parse(t, url))
		assert.ErrorContains(t, err, want)
	}
}

func TestLostConnectionIsMadeAgain(t *testing.T) {
	server := withShop(t, mysqltest.Shared(t))
	server.Exec(t, "SET GLOBAL wait_timeout = 1")
	conn, err := connector.Open(t.Context(), mysql.Connector{}, parse(t, server.URL("")))
	server.Exec(t, "SET GLOBAL wait_timeout = DEFAULT")
	require.NoError(t, err)
	defer conn.Close()
	time.Sleep(1500 * time.Millisecond)
	s := catalog.NewSnapshot(conn.Origin(), scope.Filter{})
	require.NoError(t, conn.Containers(t.Context(), s))
	assert.Equal(t, []string{"crm", "shop"}, names(s))
}

// selfSigned writes a certificate that names no host, as servers make for themselves.
func selfSigned(t *testing.T) (certPath, keyPath string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = "test"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	dir := t.TempDir()
	certPath, keyPath = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	require.NoError(t, os.WriteFile(certPath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	require.NoError(t, os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
	return certPath, keyPath
}

func TestTLSModes(t *testing.T) {
	cert, key := selfSigned(t)
	other, _ := selfSigned(t)
	server := mysqltest.Fresh(t, "--ssl-cert="+cert, "--ssl-key="+key)
	for query, want := range map[string]string{
		"":                   "TLSv1",
		"?ssl-mode=DISABLED": "none",
		"?ssl-mode=required": "TLSv1",
		"?ssl-ca=" + cert:    "TLSv1",
		"?ssl-ca=" + other:   "unknown authority",
		"?ssl-mode=verify_identity&ssl-ca=" + cert: "cannot validate certificate for 127.0.0.1",
	} {
		probe, err := connector.Test(t.Context(), mysql.Connector{}, parse(t, server.URL("")+query))
		if err != nil {
			assert.ErrorContains(t, err, want, query)
			continue
		}
		assert.Contains(t, probe.Identity[len(probe.Identity)-1].Got, want, query)
	}
}

func TestAFilterSparesTheServerTheOtherTables(t *testing.T) {
	server := mysqltest.Shared(t)
	if !server.MariaDB {
		t.Skip("MySQL opens no table to describe it")
	}
	var tables strings.Builder
	for i := range 100 {
		fmt.Fprintf(&tables, "CREATE TABLE t%d (id int);", i)
	}
	server.NewDatabase(t, "many", tables.String())
	server.Exec(t, "SET GLOBAL in_predicate_conversion_threshold = 2; FLUSH TABLES")
	t.Cleanup(func() { server.Exec(t, "SET GLOBAL in_predicate_conversion_threshold = DEFAULT") })
	assert.Equal(t, 1+2*11, try.Read(t, mysql.Connector{}, server.URL("many"), "many.t1*").Len())

	db, err := mysql.Connector{}.OpenDB(t.Context(), parse(t, server.URL("")))
	require.NoError(t, err)
	defer db.Close()
	var opened int
	require.NoError(t, db.QueryRow("SHOW GLOBAL STATUS LIKE 'Open_table_definitions'").Scan(new(string), &opened))
	assert.Less(t, opened, 50)
}
