package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestTheHostServesACatalogue(t *testing.T) {
	host, shop := pgtest.Shared(t).NewDatabase(t), pgtest.Shared(t).NewDatabase(t)
	host.Exec(t, "CREATE TABLE sessions (id text, person text, admin boolean); INSERT INTO sessions VALUES ('a', 'operator', true), ('b', 'analyst', false)")
	shop.Exec(t, "CREATE TABLE orders (id int)")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	db, stopped := host.Open(t), make(chan error)
	go func() { stopped <- serve(ctx, listener, db, harvest.NewSecretKey()) }()

	call := func(session, method, path, body string) string {
		request, err := http.NewRequestWithContext(ctx, method, "http://"+listener.Addr().String()+path, strings.NewReader(body))
		require.NoError(t, err)
		request.AddCookie(&http.Cookie{Name: "session", Value: session})
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(answer)
	}
	const api = "/catalog/api/v1"
	source := `{"code":"shop","url":"` + shop.URL() + `"}`
	assert.Contains(t, call("", "GET", "/", ""), "the host's own page")
	assert.Contains(t, call("guess", "GET", api+"/assets", ""), `"status":401`)
	assert.Contains(t, call("b", "POST", api+"/sources", source), `"status":403`)
	require.Contains(t, call("a", "POST", api+"/sources", source), `"by":"operator"`)
	call("a", "POST", api+"/sources/shop/sync", "")
	require.Contains(t, call("a", "GET", api+"/runs/1/events", ""), `"state":"succeeded"`)
	assert.Contains(t, call("b", "GET", api+"/search?q=orders", ""), `"kind":"table"`)

	stop()
	require.NoError(t, <-stopped)
	require.NoError(t, db.PingContext(t.Context()), "the handle is still the host's")
}
