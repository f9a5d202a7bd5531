package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/pgtable"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/server"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// A site is a server on loopback, over a rig, with a user named after each starter role.
type site struct {
	*rig.Rig
	t      testing.TB
	server *server.Server
	url    string
	client *http.Client
	tokens map[string]string
	log    *lockedBuffer
}

type setup struct {
	store      catalog.Store
	connectors []connector.Connector
	folders    []string
	options    server.Options
}

var starterRoles = []string{access.Sysadmin, access.MetadataManager, access.TechnicalCustodian, access.Steward, access.Reader}

func newSite(t testing.TB, with setup) *site {
	s := &site{t: t, tokens: map[string]string{}, log: &lockedBuffer{}}
	if with.store == nil {
		with.store = memstore.New()
	}
	c := catalog.New(with.store, catalog.Options{
		Resolver: lineage.Resolver{}, Authorizer: access.Authorizer{},
		Logger: slog.New(slog.NewTextHandler(s.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	s.Rig = &rig.Rig{T: t, Store: with.store, Catalog: c, Graph: lineage.New(c), Worlds: toy.Connector{}}
	s.Harvester = harvest.New(c, harvest.Options{Connectors: append(with.connectors, s.Worlds), Keyring: harvest.Keys{harvest.NewSecretKey()}, Folders: append([]string{}, with.folders...)})
	for _, role := range starterRoles {
		s.addUser(role, access.Grant{Role: role})
	}
	with.options.Records = federation.New(s.Harvester, federation.Options{Drivers: []federation.Driver{pgtable.New(postgres.Connector{})}})
	var err error
	s.server, err = server.New(t.Context(), s.Harvester, with.options)
	require.NoError(t, err)
	web := httptest.NewServer(s.server)
	t.Cleanup(web.Close)
	s.url, s.client = web.URL+with.options.Prefix, web.Client()
	return s
}

func (s *site) addUser(name string, grants ...access.Grant) {
	control := access.New(s.Catalog)
	_, err := control.AddUser(s.t.Context(), name, grants...)
	require.NoError(s.t, err)
	token, err := control.CreateToken(s.t.Context(), name, access.TokenOptions{})
	require.NoError(s.t, err)
	s.tokens[name] = token.Secret
}

// run starts the server's background work. The function that it returns stops that, and waits.
func (s *site) run() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(s.t, s.server.Run(ctx)) })
	stop = func() {
		cancel()
		wg.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

// request makes one from a route such as "GET /assets". A path that starts with // is not below /api/v1.
func (s *site) request(user, route, body string) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	if outside, ok := strings.CutPrefix(path, "//"); ok {
		path = "/" + outside
	} else {
		path = "/api/v1" + path
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	require.NoError(s.t, err)
	if user != "" {
		request.Header.Set("Authorization", "Bearer "+s.tokens[user])
	}
	return request
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (s *site) send(request *http.Request) answer {
	s.t.Helper()
	response, err := s.client.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return answer{response.StatusCode, response.Header, string(body)}
}

func (s *site) as(user, route, body string) answer {
	s.t.Helper()
	return s.send(s.request(user, route, body))
}

// do sends a request that must succeed, as the sysadmin.
func (s *site) do(route, body string) string {
	s.t.Helper()
	got := s.as(access.Sysadmin, route, body)
	require.Less(s.t, got.status, 300, "%s: %s", route, got.body)
	return got.body
}

func decode[T any](t testing.TB, body string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(body), &value), body)
	return value
}

type page[T any] struct {
	Items []T
	Next  string `json:"next_cursor"`
}

// everyPage follows the cursors of a route that has a query.
func everyPage[T any](s *site, route string) (items []T) {
	s.t.Helper()
	for cursor := ""; ; {
		p := decode[page[T]](s.t, s.do(route+"&cursor="+url.QueryEscape(cursor), ""))
		if items, cursor = append(items, p.Items...), p.Next; cursor == "" {
			return items
		}
	}
}

func requireProblem(t testing.TB, got answer, status int, says string) {
	t.Helper()
	require.Equal(t, status, got.status, got.body)
	assert.Equal(t, "application/problem+json", got.header.Get("Content-Type"))
	assert.Equal(t, status, decode[struct{ Status int }](t, got.body).Status)
	assert.Contains(t, got.body, says)
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
