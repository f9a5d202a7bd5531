package oidc_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/server/oidc"
)

func TestTheIssuersTokensWorkAtTheAPIAndMCP(t *testing.T) {
	c := newCompany(t)
	program := c.with(c.token(nil))
	program.me().is(t, http.StatusOK, `"name":"analyst"`)
	program.get("api/v1/users").is(t, http.StatusForbidden, "manage-access")

	writes, calls := c.writes.Load(), c.calls.Load()
	const search = `{"jsonrpc":"2.0","id":1,"method":"tools/call",
		"params":{"name":"search","arguments":{"query":"orders"}}}`
	program.send(http.MethodPost, "mcp", search).is(t, http.StatusOK, "s.d.sales.orders")
	for range 4 {
		c.advance(time.Minute)
		c.with(c.token(nil)).me().is(t, http.StatusOK, "analyst")
	}
	assert.Equal(t, writes, c.writes.Load())
	assert.Equal(t, calls, c.calls.Load())

	brief := c.with(c.token(jwt.MapClaims{"exp": c.issuer.Now().Add(time.Minute).Unix()}))
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized} {
		brief.me().is(t, status, "")
		brief.me().is(t, status, "") // at the other replica
		c.advance(2 * time.Minute)
	}
}

func TestTokensThatAreNotValid(t *testing.T) {
	c := newCompany(t)
	otherKey, err := mockoidc.RandomKeypair(2048)
	require.NoError(t, err)
	signed := func(token string, err error) string {
		require.NoError(t, err)
		return token
	}
	unsigned := jwt.NewWithClaims(jwt.SigningMethodNone, c.claims(nil))
	shared := jwt.NewWithClaims(jwt.SigningMethodHS256, c.claims(nil))
	for says, token := range map[string]string{
		"audience":           c.token(jwt.MapClaims{"aud": "another-client"}),
		"different provider": c.token(jwt.MapClaims{"iss": "https://elsewhere.invalid"}),
		"is expired":         c.token(jwt.MapClaims{"exp": time.Now().Add(-time.Second).Unix()}),
		"0001-01-01":         c.token(jwt.MapClaims{"exp": nil}),
		"not before":         c.token(jwt.MapClaims{"nbf": time.Now().Add(time.Hour).Unix()}),
		"no subject":         c.token(jwt.MapClaims{"sub": nil}),
		"verify signature":   signed(otherKey.SignJWT(c.claims(nil))),
		"none":               signed(unsigned.SignedString(jwt.UnsafeAllowNoneSignatureType)),
		"HS256":              signed(shared.SignedString([]byte(c.issuer.ClientSecret))),
		"signed JWT":         "opaque",
		"at most":            c.token(jwt.MapClaims{"padding": strings.Repeat("x", 64<<10)}),
		"malformed":          "a.b.c",
	} {
		c.with(token).me().is(t, http.StatusUnauthorized, says)
	}
	assert.Len(t, c.grants(), 1)
}

func TestManyWrongTokensAreSlowedDown(t *testing.T) {
	c := newCompany(t)
	got := c.with("a.b.c").me()
	for failures := 0; got.StatusCode == http.StatusUnauthorized && failures < 1000; failures++ {
		got = c.with("a.b.c").me()
	}
	got.is(t, http.StatusTooManyRequests, "many sign-ins")
}

func TestAnAudienceOfItsOwn(t *testing.T) {
	c := newCompany(t, func(o *oidc.Options) { o.Audience = "api://catalogue" })
	c.with(c.token(nil)).me().is(t, http.StatusUnauthorized, "audience")
	c.with(c.token(jwt.MapClaims{"aud": []string{"other", "api://catalogue"}})).me().is(t, http.StatusOK, "analyst")
	assert.Equal(t, c.base, c.browser().signIn(person("analyst", "staff")).at)
}

func TestNamesTakeOverNobody(t *testing.T) {
	c := newCompany(t)
	const address = "lead@example.com"
	for _, each := range []struct {
		name   string
		claims jwt.MapClaims
	}{
		{"admin-2", jwt.MapClaims{"preferred_username": "admin"}},
		{"lead", jwt.MapClaims{"email": address, "preferred_username": address}},
		{"lead-2", jwt.MapClaims{"email": address, "email_verified": false, "preferred_username": nil}},
		{address, jwt.MapClaims{"email": address, "email_verified": true}},
		{address + "-2", jwt.MapClaims{"email": address, "email_verified": "true"}},
		{"robot", jwt.MapClaims{"preferred_username": nil}},
	} {
		each.claims["sub"] = each.name
		c.with(c.token(each.claims)).me().is(t, http.StatusOK, `"name":"`+each.name+`"`)
		assert.Equal(t, "reader", c.grants()[each.name])
	}
	assert.Equal(t, "sysadmin", c.grants()["admin"])
}

func TestAnOldTokenBringsNoRoleBack(t *testing.T) {
	c := newCompany(t)
	old := c.with(c.token(jwt.MapClaims{"groups": []string{"platform"}}))
	old.get("api/v1/users").is(t, http.StatusOK, "from_sign_in")
	c.advance(time.Minute)
	c.with(c.token(nil)).me().is(t, http.StatusOK, "")
	old.get("api/v1/users").is(t, http.StatusForbidden, "")
	c.advance(time.Minute)
	c.with(c.token(jwt.MapClaims{"groups": nil})).me().is(t, http.StatusForbidden, "no role")
	old.me().is(t, http.StatusForbidden, "no role")
}

func TestGroupsThatOnlyUserInfoGives(t *testing.T) {
	c := newCompany(t)
	user := person("analyst", "platform")
	session, err := c.issuer.SessionStore.NewSession("openid profile groups", "", user, "", "")
	require.NoError(t, err)
	token, err := session.AccessToken(c.issuer.Config(), c.issuer.Keypair, c.issuer.Now())
	require.NoError(t, err)
	program := c.with(token)
	program.me().is(t, http.StatusOK, `"name":"analyst"`)
	program.me().is(t, http.StatusOK, "manage-access")
	calls := c.calls.Load()
	program.me().is(t, http.StatusOK, "manage-access")
	assert.Equal(t, calls, c.calls.Load())

	c.advance(6 * time.Minute)
	c.failing.Store(new("userinfo"))
	program.me().is(t, http.StatusServiceUnavailable, "")
	assert.Equal(t, "sysadmin", c.grants()["analyst"], "an outage takes no role away")
	c.failing.Store(nil)
	user.Groups = []string{"staff"}
	program.me().is(t, http.StatusOK, "")
	assert.Equal(t, "reader", c.grants()["analyst"])
}

func TestOtherClaimsForGroups(t *testing.T) {
	for name, claims := range map[string]jwt.MapClaims{
		"realm_access.roles":         {"realm_access": map[string]any{"roles": []any{7, "platform"}}},
		"https://example.com/groups": {"https://example.com/groups": "platform"},
	} {
		c := newCompany(t, func(o *oidc.Options) {
			o.GroupsClaim, o.Roles[oidc.Everybody] = name, []access.Grant{{Role: access.Steward}}
		})
		c.with(c.token(claims)).me().is(t, http.StatusOK, "")
		assert.Equal(t, "sysadmin, steward", c.grants()["analyst"])
	}
}

func TestWrongOptions(t *testing.T) {
	c := catalog.New(memstore.New(), catalog.Options{})
	for says, spoil := range map[string]func(*oidc.Options){
		"https URL":          func(o *oidc.Options) { o.Issuer = "http://id.invalid" },
		"client id":          func(o *oidc.Options) { o.ClientID = "" },
		"public URL":         func(o *oidc.Options) { o.PublicURL = "/catalog" },
		"nobody could":       func(o *oidc.Options) { o.Roles = nil },
		"at least a minute":  func(o *oidc.Options) { o.SessionLifetime = -time.Hour },
		`no role "stewards"`: func(o *oidc.Options) { o.Roles["b"] = []access.Grant{{Role: "stewards"}} },
	} {
		options := oidc.Options{
			Issuer: "https://id.invalid", ClientID: "c", PublicURL: "https://data.invalid",
			Roles: map[string][]access.Grant{"a": {{Role: access.Reader}}},
		}
		spoil(&options)
		_, err := oidc.New(t.Context(), c, options)
		assert.ErrorContains(t, err, says)
	}
}

func BenchmarkRequest(b *testing.B) {
	c := newCompany(b)
	for name, token := range map[string]string{"own token": c.admin, "issuer's token": c.token(nil)} {
		b.Run(name, func(b *testing.B) {
			program := c.with(token)
			for b.Loop() {
				require.Equal(b, http.StatusOK, program.me().StatusCode)
			}
		})
	}
}
