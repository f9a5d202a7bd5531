package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/server"
)

func TestACatalogueThatChecksNothingIsRefused(t *testing.T) {
	for name, authorizer := range map[string]catalog.Authorizer{"no authorizer": nil, "no users": access.Authorizer{}} {
		h := harvest.New(catalog.New(memstore.New(), catalog.Options{Authorizer: authorizer}), harvest.Options{})
		_, err := server.New(t.Context(), h, server.Options{})
		require.ErrorIs(t, err, server.ErrUnrestricted, name)

		open, err := server.New(t.Context(), h, server.Options{Unrestricted: true})
		require.NoError(t, err)
		got := httptest.NewRecorder()
		open.ServeHTTP(got, httptest.NewRequest(http.MethodGet, "/api/v1/assets", nil))
		assert.Equal(t, http.StatusUnauthorized, got.Code, "one must still sign in")
	}
}

func TestTokensEndAtOnce(t *testing.T) {
	s := newSite(t, setup{})
	token := decode[access.Token](t, s.do("POST /tokens", `{"user":"reader"}`))
	s.tokens["new"], s.tokens["forged"] = token.Secret, token.Secret+"X"
	assert.Contains(t, s.as("new", "GET /me", "").body, `"name":"reader"`)
	requireProblem(t, s.as("forged", "GET /me", ""), http.StatusUnauthorized, "not valid")
	s.do("DELETE /tokens/"+token.ID, "")
	requireProblem(t, s.as("new", "GET /me", ""), http.StatusUnauthorized, "revoked")
	s.do("PATCH /users/reader", `{"disabled":true}`)
	requireProblem(t, s.as(access.Reader, "GET /me", ""), http.StatusUnauthorized, "switched off")
}

func TestAHostsOwnSignIn(t *testing.T) {
	s := newSite(t, setup{options: server.Options{Authenticate: func(r *http.Request) (catalog.Actor, error) {
		if r.Header.Get("X-User") == "broken" {
			return "", errors.New("the directory is down")
		}
		return catalog.Actor(r.Header.Get("X-User")), nil
	}}})
	as := func(user, site string) answer {
		request := s.request(stranger, "POST /purge", "")
		request.Header.Set("X-User", user)
		request.Header.Set("Sec-Fetch-Site", site)
		return s.send(request)
	}
	assert.Equal(t, http.StatusOK, as(access.Sysadmin, "same-origin").status)
	requireProblem(t, as(access.Sysadmin, "cross-site"), http.StatusForbidden, "another site")
	requireProblem(t, as("", "none"), http.StatusUnauthorized, "not signed in")
	requireProblem(t, as("unknown", "none"), http.StatusForbidden, "no user")
	requireProblem(t, as("broken", "none"), http.StatusInternalServerError, "its log says why")
}

func TestPagesGetWhatIsNotTheServersAndNoRights(t *testing.T) {
	var s *site
	s = newSite(t, setup{options: server.Options{Prefix: "/cat", Pages: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path, " ", errors.Is(s.Catalog.Require(r.Context(), catalog.ViewAssets), catalog.ErrDenied))
	})}})
	assert.Equal(t, "/sources/shop true", s.do("GET //sources/shop", ""))
	requireProblem(t, s.as(access.Sysadmin, "GET /nothing", ""), http.StatusNotFound, "/cat/openapi.json")
	assert.Contains(t, s.do("GET //openapi.json", ""), `"servers":[{"url":"/cat"}]`)

	s.url = strings.TrimSuffix(s.url, "/cat")
	assert.Equal(t, "/ true", s.do("GET //cat", ""))
	for _, outside := range []string{"GET /me", "GET //catalog/healthz"} {
		assert.Equal(t, http.StatusNotFound, s.as(access.Sysadmin, outside, "").status)
	}
	_, err := server.New(t.Context(), s.Harvester, server.Options{Prefix: "/a/../{b}"})
	require.ErrorContains(t, err, "plain path")
}

// A faultyStore runs its fault before each read of the changes.
type faultyStore struct {
	catalog.Store
	fault atomic.Pointer[func(context.Context) error]
	down  atomic.Bool
}

func (s *faultyStore) View(ctx context.Context, fn func(catalog.Reader) error) error {
	if s.down.Load() {
		return errors.New("disk 7 is on fire")
	}
	return s.Store.View(ctx, func(r catalog.Reader) error { return fn(faultyReader{r, s}) })
}

type faultyReader struct {
	catalog.Reader
	store *faultyStore
}

func (r faultyReader) Changes(ctx context.Context, _ catalog.ChangeQuery) ([]catalog.Change, error) {
	return nil, (*r.store.fault.Load())(ctx)
}

func TestFaultsAreLoggedAndNotShown(t *testing.T) {
	store := &faultyStore{Store: memstore.New()}
	s := newSite(t, setup{store: store, options: server.Options{Timeout: 500 * time.Millisecond}})
	s.Add("s", catalog.Mark, chain(300))
	s.Sync("s")
	for logged, fault := range map[string]func(context.Context) error{
		"disk 1": func(context.Context) error { return errors.New("disk 1 is on fire") },
		"disk 2": func(context.Context) error { panic("disk 2 is on fire") },
	} {
		store.fault.Store(&fault)
		got := s.as(access.Reader, "GET /changes", "")
		requireProblem(t, got, http.StatusInternalServerError, "its log says why")
		assert.NotContains(t, got.body, "disk")
		assert.Contains(t, s.log.String(), logged)

		// The changes come last, when much of the export has been sent.
		response, err := s.client.Do(s.request(access.Sysadmin, "GET /export", ""))
		require.NoError(t, err)
		_, err = io.ReadAll(response.Body)
		require.ErrorIs(t, err, io.ErrUnexpectedEOF, "a part must not pass for the whole")
		require.NoError(t, response.Body.Close())
	}

	hang := func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}
	store.fault.Store(&hang)
	requireProblem(t, s.as(access.Reader, "GET /changes", ""), http.StatusServiceUnavailable, "ran out of time")

	store.down.Store(true)
	got := s.as(stranger, "GET //healthz", "")
	requireProblem(t, got, http.StatusServiceUnavailable, "store")
	assert.NotContains(t, got.body, "disk")
}

func TestBodiesHaveLimits(t *testing.T) {
	s := newSite(t, setup{options: server.Options{MaxBodyBytes: 100, MaxUploadBytes: 1000, Timeout: 500 * time.Millisecond}})
	s.Add("s", catalog.Mark, chain(30))
	snapshot := s.do("POST /sources/s/snapshot", "")
	for route, body := range map[string]string{"POST /users": `{"name":"` + strings.Repeat("x", 100) + `"}`, "PUT /sources/s/staged": snapshot} {
		requireProblem(t, s.as(access.Sysadmin, route, body), http.StatusRequestEntityTooLarge, "limit")
		undeclared := s.request(access.Sysadmin, route, body)
		undeclared.ContentLength = -1
		requireProblem(t, s.send(undeclared), http.StatusRequestEntityTooLarge, "limit")

		silent := s.request(access.Sysadmin, route, "")
		reader, writer := io.Pipe()
		silent.Body, silent.ContentLength = reader, -1
		go func() { _, _ = io.WriteString(writer, body[:10]) }()
		requireProblem(t, s.send(silent), http.StatusRequestTimeout, "body")
		require.NoError(t, writer.Close())
	}
	assert.JSONEq(t, `{"items":[]}`, s.do("GET /staged", ""))
}

func TestMetricsTakeNoLabelFromARequest(t *testing.T) {
	s := newSite(t, setup{})
	s.Add("s", catalog.Mark, toy.New("d.p.t(id)"))
	s.Sync("s")
	for _, route := range []string{"GET /sources/whim", "GET /whim", "WHIM /assets"} {
		s.as(access.Sysadmin, route, "")
	}
	metrics := s.as(access.Reader, "GET //metrics", "").body
	assert.Contains(t, metrics, `stocktake_http_requests_total{code="404",route="GET /api/v1/sources/{code}"} 1`)
	assert.Contains(t, metrics, `stocktake_last_runs{state="succeeded"} 1`)
	assert.Contains(t, metrics, `stocktake_last_run_duration_seconds{source="s"}`)
	assert.NotContains(t, strings.ToLower(metrics), "whim")
}

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestMCPAnswersAsTheTokensUser(t *testing.T) {
	s := newSite(t, setup{options: server.Options{Prefix: "/cat"}})
	s.Add("s", catalog.Mark, toy.New("d.p.orders(id)"))
	s.Sync("s")
	s.addUser(roleless)
	for user, says := range map[string]string{access.Reader: "s.d.p.orders", roleless: "roleless lacks the permission"} {
		transport := &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: withToken(s.tokens[user])}}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		require.NoError(t, err)
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "search", Arguments: map[string]string{"query": "orders"}})
		require.NoError(t, err)
		assert.Contains(t, result.Content[0].(*mcp.TextContent).Text, says)
		require.NoError(t, session.Close())
	}
}

func TestAListKeptOpenEndsWithTheRightToReadIt(t *testing.T) {
	s := newSite(t, setup{})
	s.Add("s", catalog.Mark, toy.New("d.p.item1", "d.p.item2", "d.p.item3", "d.p.item4"))
	s.mustSync("s")
	next := func(cursor string) answer {
		return s.as(access.Reader, "GET /search?q=item&limit=1&cursor="+cursor, "")
	}
	second := decode[page[catalog.Asset]](t, next("").body).Next
	third := decode[page[catalog.Asset]](t, next(second).body).Next
	require.NotEmpty(t, third)

	s.do("PUT /roles/"+access.Reader, `{"permissions":["view-records"]}`)
	requireProblem(t, next(third), http.StatusForbidden, "view-assets")
}
