package dialing_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/internal/dialing"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
)

func refuse(context.Context, string, string) (net.Conn, error) { return nil, fs.ErrPermission }

func ExampleClient() {
	_, err := dialing.Client(&http.Client{Transport: http.NewFileTransport(nil)}, refuse)
	fmt.Println(err != nil)
	// Output: true
}

func TestAClientKeepsItsAuthoritiesAndNoneOfItsConnections(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.EnableHTTP2 = http2
		server.StartTLS()
		defer server.Close()
		get := func(client *http.Client, url string) error {
			answer, err := client.Get(url)
			if err == nil {
				assert.Equal(t, http2, answer.ProtoMajor == 2)
				answer.Body.Close()
			}
			return err
		}
		require.NoError(t, get(server.Client(), server.URL))

		refused, err := dialing.Client(server.Client(), refuse)
		require.NoError(t, err)
		require.ErrorIs(t, get(refused, server.URL), fs.ErrPermission)

		way, url := tunnel.To(t, server.URL)
		client, err := dialing.Client(server.Client(), way.Dial)
		require.NoError(t, err)
		require.NoError(t, get(client, url))
		client.CloseIdleConnections()
	}
}

func TestATunnelsConnectionTakesDeadlines(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	way, address := tunnel.To(t, server.Listener.Addr().String())
	conn, err := dialing.WithDeadlines(way.Dial)(t.Context(), "tcp", address)
	require.NoError(t, err)
	defer conn.Close()

	require.NoError(t, conn.SetReadDeadline(time.Now()))
	_, err = conn.Read(make([]byte, 1))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)

	require.NoError(t, conn.SetReadDeadline(time.Time{}))
	fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n")
	answer, err := io.ReadAll(conn)
	require.NoError(t, err)
	assert.Contains(t, string(answer), "404 page not found")
}
