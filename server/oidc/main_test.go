package oidc_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/server"
	"github.com/stocktake/stocktake/server/oidc"
)

// prefix is one that the servers are not told of, as behind a proxy.
const prefix = "/tools/catalogue"

// A company has an issuer, and two replicas of a server that answer in turn.
type company struct {
	t       testing.TB
	issuer  *mockoidc.MockOIDC
	control *access.Control
	base    string
	// admin is the token of the local administrator.
	admin string

	// failing is part of the paths at which the issuer answers 503.
	failing       atomic.Pointer[string]
	calls, writes atomic.Int32
	skew          atomic.Int64
	// minted holds the tokens that come from no sign-in, and so have no user info.
	minted sync.Map
	mu     sync.Mutex
	log    bytes.Buffer
}

func newCompany(t testing.TB, adjust ...func(*oidc.Options)) *company {
	c := &company{t: t}
	c.startIssuer()
	r := rig.New(t, countingStore{memstore.New(), &c.writes}, harvest.Options{})
	r.Add("s", catalog.Mark, toy.New("d.sales.orders(id)", "d.hr.staff(id)"))
	r.Sync("s")
	c.control = access.New(r.Catalog)
	var err error
	c.admin, err = c.control.Bootstrap(t.Context())
	require.NoError(t, err)

	web := httptest.NewUnstartedServer(nil)
	t.Cleanup(web.Close)
	options := oidc.Options{
		Issuer: c.issuer.Issuer(), ClientID: c.issuer.ClientID, ClientSecret: c.issuer.ClientSecret, Name: "Example",
		PublicURL: "http://" + web.Listener.Addr().String() + prefix + "/",
		Roles: map[string][]access.Grant{
			"staff":    {{Role: access.Reader}},
			"sales":    {{Role: access.Steward, Over: rig.Key("s.d.sales")}},
			"platform": {{Role: access.Sysadmin}},
		},
	}
	for _, change := range adjust {
		change(&options)
	}
	c.base = options.PublicURL
	replicas := []http.Handler{c.newReplica(r.Store, options), c.newReplica(r.Store, options)}
	var turn atomic.Int32
	web.Config.Handler = http.StripPrefix(prefix, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		replicas[turn.Add(1)%2].ServeHTTP(w, r)
	}))
	web.Start()
	return c
}

func (c *company) startIssuer() {
	var err error
	c.issuer, err = mockoidc.NewServer(nil)
	require.NoError(c.t, err)
	require.NoError(c.t, c.issuer.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c.calls.Add(1)
			if part := c.failing.Load(); part != nil && strings.Contains(r.URL.Path, *part) {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			if _, minted := c.minted.Load(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); minted {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(w, r)
		})
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(c.t, err)
	require.NoError(c.t, c.issuer.Start(listener, nil))
	c.t.Cleanup(func() { assert.NoError(c.t, c.issuer.Server.Close()) })
}

func (c *company) newReplica(store catalog.Store, options oidc.Options) http.Handler {
	cat := catalog.New(store, catalog.Options{
		Authorizer: access.Authorizer{},
		Logger:     slog.New(slog.NewTextHandler(c, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Now:        func() time.Time { return time.Now().Add(time.Duration(c.skew.Load())) },
	})
	provider, err := oidc.New(c.t.Context(), cat, options)
	require.NoError(c.t, err)
	replica, err := server.New(c.t.Context(), harvest.New(cat, harvest.Options{}), server.Options{Provider: provider})
	require.NoError(c.t, err)
	return replica
}

func (c *company) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.Write(p)
}

func (c *company) logged() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.String()
}

// advance moves the clocks of the issuer and the servers on.
func (c *company) advance(d time.Duration) {
	c.skew.Add(int64(d))
	c.issuer.FastForward(d)
}

type countingStore struct {
	catalog.Store
	writes *atomic.Int32
}

func (s countingStore) Update(ctx context.Context, fn func(catalog.Writer) error) error {
	s.writes.Add(1)
	return s.Store.Update(ctx, fn)
}

// grants lists the roles of each user.
func (c *company) grants() map[string]string {
	users, err := c.control.Users(c.t.Context())
	require.NoError(c.t, err)
	all := map[string]string{}
	for _, user := range users {
		var grants []string
		for _, grant := range user.Grants {
			grants = append(grants, strings.TrimSuffix(grant.String(), " (from sign-in)"))
		}
		all[user.Name] = strings.Join(grants, ", ")
	}
	return all
}

func person(name string, groups ...string) *mockoidc.MockUser {
	return &mockoidc.MockUser{Subject: "id-of-" + name, PreferredUsername: name, Groups: groups}
}

// claims are those of a good token of a member of staff, with some replaced. nil removes one.
func (c *company) claims(changes jwt.MapClaims) jwt.MapClaims {
	now := c.issuer.Now()
	claims := jwt.MapClaims{
		"iss": c.issuer.Issuer(), "aud": c.issuer.ClientID, "iat": now.Unix(), "exp": now.Add(time.Hour).Unix(),
		"sub": "id-of-analyst", "preferred_username": "analyst", "groups": []string{"staff"},
	}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

func (c *company) token(changes jwt.MapClaims) string {
	token, err := c.issuer.Keypair.SignJWT(c.claims(changes))
	require.NoError(c.t, err)
	c.minted.Store(token, true)
	return token
}

// A client is a browser without a script, or a program with a token.
type client struct {
	*company
	http   *http.Client
	bearer string
}

func (c *company) browser() *client {
	jar, err := cookiejar.New(nil)
	require.NoError(c.t, err)
	return &client{company: c, http: &http.Client{Jar: jar}}
}

func (c *company) with(token string) *client {
	return &client{company: c, http: &http.Client{}, bearer: token}
}

// An answer is the last response, after any redirects.
type answer struct {
	*http.Response
	at, body string
}

func (c *client) send(method, address, body string) answer {
	c.t.Helper()
	if !strings.HasPrefix(address, "http://") {
		address = c.base + address
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, address, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	if c.bearer != "" {
		request.Header.Set("Authorization", "Bearer "+c.bearer)
	}
	response, err := c.http.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return answer{response, response.Request.URL.String(), string(text)}
}

func (c *client) get(address string) answer { return c.send(http.MethodGet, address, "") }

func (c *client) me() answer { return c.get("api/v1/me") }

// hop follows no redirect.
func (c *client) hop(address string) answer {
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	defer func() { c.http.CheckRedirect = nil }()
	return c.get(address)
}

func (c *client) signIn(user *mockoidc.MockUser) answer {
	c.issuer.QueueUser(user)
	return c.get("signin-provider")
}

func (a answer) is(t testing.TB, status int, says string) {
	t.Helper()
	assert.Equal(t, status, a.StatusCode, a.body)
	assert.Contains(t, a.body, says)
}

func (a answer) next() string { return a.Header.Get("Location") }
