package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
)

func TestGroupsAsIssuersSpellThem(t *testing.T) {
	isolate(t)
	c, err := parseFlags([]string{
		"--oidc-issuer=https://id.invalid", "--oidc-client-id=c", "--oidc-public-url=https://data.invalid",
		"--oidc-role=*=reader", `--oidc-role=CN=Data team,OU=x=steward:dw."a=b"`, "--oidc-role=org:team=reader",
		"--oidc-role=org:team=steward", "--oidc-scopes=email roles,profile",
	}, io.Discard, io.Discard)
	require.NoError(t, err)
	assert.Equal(t, map[string][]access.Grant{
		"*":                 {{Role: "reader"}},
		"CN=Data team,OU=x": {{Role: "steward", Over: catalog.Key{"dw", "a=b"}}},
		"org:team":          {{Role: "reader"}, {Role: "steward"}},
	}, c.oidc.Roles)
	assert.Equal(t, []string{"email", "roles", "profile"}, c.oidc.Scopes)
}

func TestSigningInAcrossReplicas(t *testing.T) {
	eachStore(t, func(t *testing.T, store string) {
		issuer, err := mockoidc.Run() // on loopback
		require.NoError(t, err)
		defer issuer.Server.Close()
		t.Setenv(clientSecretVariable, issuer.ClientSecret)
		proxy := httptest.NewUnstartedServer(nil)
		defer proxy.Close()
		public := "http://" + proxy.Listener.Addr().String() + "/catalog"
		args := []string{
			"--store", store, "--prefix", "/catalog", "--log-level", "debug", "--oidc-issuer", issuer.Issuer(),
			"--oidc-client-id", issuer.ClientID, "--oidc-public-url", public, "--oidc-role", "engineering=steward",
		}
		issuer.QueueError(&mockoidc.ServerError{Code: http.StatusBadGateway})
		replicas := []*daemon{launch(t, args...).ready(), launch(t, args...).ready()}
		assert.Contains(t, replicas[0].read(replicas[0].stderr), "the issuer cannot be used yet")
		var turn atomic.Int32
		proxy.Config.Handler = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			host := strings.Split(replicas[turn.Add(1)%2].url, "/")[2]
			r.SetURL(&url.URL{Scheme: "http", Host: host})
		}}
		proxy.Start()

		jar, err := cookiejar.New(nil)
		require.NoError(t, err)
		response, err := (&http.Client{Jar: jar}).Get(public + "/signin-provider?next=sources")
		require.NoError(t, err)
		defer response.Body.Close()
		assert.Equal(t, public+"/sources", response.Request.URL.String())
		assert.Contains(t, replicas[0].do("GET /users", ""), `{"role":"steward","from_sign_in":true}`)
		for _, d := range replicas {
			d.shutDown()
			assert.NotContains(t, d.read(d.stderr)+d.read(d.stdout), issuer.ClientSecret)
		}
	})
}
