package main

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

func TestWrongUsageLeavesNothingBehind(t *testing.T) {
	isolate(t)
	t.Chdir(t.TempDir())
	for args, says := range map[string]string{
		"--port 1":                "unknown flag",
		"my.db":                   "--store",
		"--store=":                "empty",
		"--listen=":               "empty",
		"--tls-cert c.pem":        "go together",
		"--log-format xml":        "text or json",
		"--log-level loud":        "--log-level",
		"--allow-folder nowhere":  "not a folder",
		"--memory-budget lots":    "512MB",
		"--oidc-client-id x":      "--oidc-issuer",
		"--oidc-role data":        "GROUP=ROLE",
		"--oidc-role a=b:c..d":    "a=b:c..d",
		"--runs 0":                "at least 1",
		"--store mysql://h/db":    "postgres://",
		"--runs x://u:hunter2@h/": "password",
	} {
		var stderr bytes.Buffer
		assert.Equal(t, 2, execute(t.Context(), strings.Fields(args), nil, &stderr), args)
		assert.Contains(t, stderr.String(), says, args)
		assert.NotContains(t, stderr.String(), "hunter2")
	}
	taken := httptest.NewServer(nil)
	defer taken.Close()
	var out bytes.Buffer
	assert.Equal(t, 1, execute(t.Context(), []string{"--listen", taken.Listener.Addr().String()}, &out, &out))
	assert.Zero(t, execute(t.Context(), []string{"--help"}, &out, nil))
	assert.Zero(t, execute(t.Context(), []string{"--version"}, &out, nil))
	assert.Contains(t, out.String(), `(default "127.0.0.1:8080")`)
	assert.NoFileExists(t, "stocktake.db")
}

func TestOnlyTheFirstStartPrintsAToken(t *testing.T) {
	eachStore(t, func(t *testing.T, store string) {
		first := launch(t, "--store", store, "--prefix", "catalog/", "--log-format", "json").ready()
		assert.True(t, strings.HasSuffix(first.url, "/catalog"), first.url)
		first.shutDown()
		assert.Contains(t, first.read(first.stderr), `"msg":"stopped"`)
		assert.NotContains(t, first.read(first.stderr), first.token)

		second := launch(t, "--store", store).ready()
		assert.Empty(t, second.token)
		second.token = first.token
		assert.Contains(t, second.do("GET /me", ""), `"name":"admin"`)
	})
}

func TestServingTLS(t *testing.T) {
	isolate(t)
	lender := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	dir := t.TempDir()
	for name, block := range map[string]*pem.Block{"cert": {Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}, "key": {Type: "PRIVATE KEY", Bytes: key}} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
	d := launch(t, "--store", filepath.Join(dir, "s.db"), "--tls-cert", filepath.Join(dir, "cert"), "--tls-key", filepath.Join(dir, "key")).ready()
	d.client = lender.Client()
	assert.True(t, strings.HasPrefix(d.url, "https://"))
	d.do("GET /me", "")
}

func writeColumns(t testing.TB, dir string) (url string) {
	path := filepath.Join(dir, "columns.csv")
	require.NoError(t, os.WriteFile(path, []byte("database,schema,table,column\nshop,sales,orders,id\n"), 0o600))
	return "file:" + path
}

func TestSourcesGetNothingOfTheServersOwn(t *testing.T) {
	isolate(t)
	allowed, other := t.TempDir(), t.TempDir()
	closed := launch(t, "--store", filepath.Join(other, "closed.db")).ready()
	status, _ := closed.try("POST /sources", `{"code":"f","url":"`+writeColumns(t, allowed)+`"}`)
	assert.Equal(t, http.StatusForbidden, status, "no folder is allowed by default")

	db := pgtest.Shared(t).NewDatabase(t)
	t.Setenv("PGPASSWORD", db.Server.Password)
	d := launch(t, "--store", filepath.Join(other, "s.db"), "--allow-folder", allowed).ready()
	d.addSource("f", writeColumns(t, allowed))
	assert.Equal(t, harvest.Succeeded, d.sync("f").State)
	status, _ = d.try("POST /sources", `{"code":"own","url":"sqlite:`+filepath.Join(other, "s.db")+`"}`)
	assert.Equal(t, http.StatusForbidden, status)

	d.addSource("pg", strings.Replace(db.URL(), ":"+db.Server.Password+"@", "@", 1))
	status, answer := d.try("POST /sources/pg/test", "")
	assert.Equal(t, http.StatusBadGateway, status)
	assert.Contains(t, answer, "password")
}

func TestTheCommandLineWorksOnAFileThatTheServerHasOpen(t *testing.T) {
	dir := t.TempDir()
	binary, store := filepath.Join(dir, "stocktake"), filepath.Join(dir, "stocktake.db")
	out, err := exec.Command("go", "build", "-o", binary, "../stocktake").CombinedOutput()
	require.NoError(t, err, "%s", out)
	isolate(t)
	cli := func(args ...string) string {
		out, err := exec.Command(binary, append([]string{"--store", store, "--json"}, args...)...).Output()
		require.NoError(t, err, args)
		return string(out)
	}
	d := launch(t, "--store", store, "--allow-folder", dir).ready()

	cli("source", "add", "shop", writeColumns(t, dir))
	cli("sync", "shop")
	d.do("PATCH /asset?key=shop.shop.sales.orders", `{"description":"from the server"}`)
	assert.Contains(t, cli("show", "shop.shop.sales.orders"), "from the server")

	cli("schedule", "set", "shop", "@every 1s")
	eventually(t, "the server fires the schedule", func() bool { return !d.runs()[0].Due.IsZero() })
	for _, tag := range []string{"a", "b", "c"} {
		cli("annotate", "shop.shop.sales.orders", "--tag", tag)
	}
	cli("user", "add", "rae", "--role", "reader")
	d.token = decode[struct{ Token string }](t, cli("token", "create", "rae")).Token
	assert.Contains(t, d.do("GET /asset?key=shop.shop.sales.orders", ""), `"tags":["a","b","c"]`)

	transport := &mcp.CommandTransport{Command: exec.Command(binary, "--store", store, "--as", "rae", "mcp")}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	search := func() string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "search", Arguments: map[string]string{"query": "orders"}})
		require.NoError(t, err)
		return result.Content[0].(*mcp.TextContent).Text
	}
	assert.Contains(t, search(), "from the server")
	cli("user", "remove", "rae")
	assert.Contains(t, search(), "there is no user")
	require.NoError(t, session.Close())
}
