package webhook_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/internal/testkit/tunnel"
	"github.com/stocktake/stocktake/server/webhook"
)

// attempt subscribes a URL to a catalogue that then changes, and returns the subscription once a
// delivery has been made or has failed.
func attempt(t *testing.T, url string, options webhook.Options) (s webhook.Subscription) {
	r := rig.New(t, nil, harvest.Options{Keyring: harvest.Keys{harvest.NewSecretKey()}})
	options.Interval = time.Millisecond
	hooks := webhook.New(r.Harvester, options)
	_, err := hooks.Add(t.Context(), url, webhook.Filter{})
	require.NoError(t, err)
	r.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	r.Sync("s")

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { assert.NoError(t, hooks.Run(ctx)) })
	require.Eventually(t, func() bool {
		all, err := hooks.List(ctx)
		if err == nil {
			s = all[0]
		}
		return s.Delivered != 0 || s.Failures > 0
	}, time.Minute, time.Millisecond)
	return s
}

// linkLocal is a connection to a test's own server that says it leads elsewhere.
type linkLocal struct{ net.Conn }

func (linkLocal) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.ParseIP("fe80::1"), Port: 80} }

func TestNothingConnectsAroundDial(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	way, url := tunnel.To(t, server.URL)

	refused := attempt(t, url, webhook.Options{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := way.Dial(ctx, network, address)
		return linkLocal{conn}, err
	}})
	assert.Contains(t, refused.Error, "link-local")
	assert.Zero(t, requests.Load())

	assert.Empty(t, attempt(t, url, webhook.Options{Dial: way.Dial}).Error)
	assert.Empty(t, attempt(t, url, webhook.Options{Dial: way.Dial, HTTPClient: &http.Client{}}).Error)
	assert.NotZero(t, requests.Load())

	opaque := &http.Client{Transport: http.NewFileTransport(http.Dir(t.TempDir()))}
	hooks := webhook.New(rig.New(t, nil, harvest.Options{}).Harvester, webhook.Options{Dial: way.Dial, HTTPClient: opaque})
	assert.ErrorContains(t, hooks.Run(t.Context()), "Dial cannot be put under")
}
