package pages_test

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/server"
)

func assetPage(key catalog.Key) string { return "asset?key=" + url.QueryEscape(key.String()) }

func (c *client) staysPut() *client {
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

func (c *client) signedIn() bool { return !strings.Contains(c.get("sources").at, "signin") }

func TestStrangersAreSentToSignInAndBack(t *testing.T) {
	s := newSite(t, setup{sample: true})
	c := s.stranger()
	for _, page := range append(plainPages(), samplePages()...) {
		a := c.get(page)
		assert.Contains(t, a.at, s.base+"signin", page)
		assert.Contains(t, a.header.Get("Content-Security-Policy"), "default-src 'none'")
	}
	c.post("asset?key=shop", "do", "delete")
	assert.Equal(t, catalog.Present, s.Status("shop"))

	door := strings.TrimPrefix(c.get("search?q=a+b").at, s.base)
	refused := c.post(door, "token", "stk_wrong_one")
	assert.Equal(t, http.StatusUnauthorized, refused.status)
	assert.NotContains(t, refused.body, "stk_wrong_one")
	assert.Equal(t, s.base+"search?q=a+b", c.post(door, "token", " "+s.token+"\n").at)
}

func TestSigningInLeadsOnlyToAPage(t *testing.T) {
	s := newSite(t, setup{})
	for _, next := range []string{"//elsewhere.invalid", "https://elsewhere.invalid", `/\elsewhere.invalid`, "../../up", "javascript:alert(1)", "search/../..", "signout"} {
		a := s.stranger().staysPut().post("signin?next="+url.QueryEscape(next), "token", s.token)
		assert.Equal(t, "./", a.header.Get("Location"), next)
	}
}

func TestALinkSignsInOnlyWhereThatIsAskedFor(t *testing.T) {
	for _, asked := range []bool{false, true} {
		s := newSite(t, setup{options: server.Options{SignInByLink: asked}})
		c := s.stranger()
		assert.NotContains(t, c.get("signin?token="+s.token).body, s.token)
		assert.Equal(t, asked, c.signedIn())
	}
}

func TestTheCookieIsSafeAndNeitherItNorTheStoreHoldsTheToken(t *testing.T) {
	for _, tls := range []bool{false, true} {
		s := newSite(t, setup{tls: tls})
		cookie, err := http.ParseSetCookie(s.stranger().staysPut().post("signin", "token", s.token).header.Get("Set-Cookie"))
		require.NoError(t, err)
		assert.True(t, cookie.HttpOnly)
		assert.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
		assert.Equal(t, tls, cookie.Secure)
		assert.NotContains(t, cookie.Value, s.token)
		require.NoError(t, (*engine.Core)(s.Catalog).View(t.Context(), func(v *engine.View) error {
			entries, err := v.Entries(t.Context(), catalog.EntryQuery{})
			for _, entry := range entries {
				assert.NotContains(t, entry.Key+string(entry.Value), cookie.Value)
				assert.NotContains(t, entry.Key+string(entry.Value), s.token)
			}
			return err
		}))
	}
}

func TestSessionsEnd(t *testing.T) {
	for name, end := range map[string]func(s *site, c *client, token string) error{
		"revoked": func(s *site, _ *client, token string) error { return s.control.RevokeToken(s.t.Context(), token) },
		"switched off": func(s *site, _ *client, _ string) error {
			_, err := s.control.SetUser(s.t.Context(), "reader", access.UserEdit{Disabled: new(true)})
			return err
		},
		"switched off and on again": func(s *site, _ *client, _ string) error {
			_, off := s.control.SetUser(s.t.Context(), "reader", access.UserEdit{Disabled: new(true)})
			_, on := s.control.SetUser(s.t.Context(), "reader", access.UserEdit{Disabled: new(false)})
			return errors.Join(off, on)
		},
		"a week old": func(s *site, _ *client, _ string) error { s.Advance(8 * 24 * time.Hour); return nil },
		"signed out, though the cookie was copied": func(s *site, c *client, _ string) error {
			address, err := url.Parse(s.base)
			c.header.Set("Cookie", c.http.Jar.Cookies(address)[0].String())
			c.post("signout")
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, setup{})
			token := s.tokenFor("reader", access.Grant{Role: access.Reader})
			c := s.signIn(token)
			require.Equal(t, http.StatusOK, c.get("api/v1/sources").status)
			require.NoError(t, end(s, c, token))
			assert.False(t, c.signedIn())
			assert.Equal(t, http.StatusUnauthorized, c.get("api/v1/sources").status)
		})
	}
}

func TestAnotherSiteCannotAct(t *testing.T) {
	s := newSite(t, setup{})
	s.Add("w", catalog.Mark, toy.New("db.s.t(a)"))
	c := s.signIn(s.token)
	for _, header := range []http.Header{{"Sec-Fetch-Site": {"cross-site"}}, {"Sec-Fetch-Site": {"same-site"}}, {"Origin": {"http://elsewhere.invalid"}}} {
		c.header = header
		for _, page := range []string{"source?code=w", "signin", "signout", "api/v1/sources/w/sync"} {
			assert.Equal(t, http.StatusForbidden, c.post(page, "do", "sync", "token", s.token).status, page)
		}
	}
	// A token of any sort skips the check of the origin, so the cookie must not stand in for it.
	c.header.Set("Authorization", "Bearer wrong")
	assert.Equal(t, http.StatusUnauthorized, c.post("api/v1/sources/w/sync").status)
	c.header = http.Header{}
	c.get("source?code=w&do=remove")
	assert.Contains(t, c.get("source?code=w").body, "No runs")
}

func TestTheHostCanSayWhoPeopleAre(t *testing.T) {
	s := newSite(t, setup{options: server.Options{Authenticate: func(r *http.Request) (catalog.Actor, error) {
		if r.Header.Get("X-User") == "" {
			return "", server.ErrUnauthenticated
		}
		return catalog.Actor(r.Header.Get("X-User")), nil
	}}})
	c := s.stranger()
	assert.Equal(t, http.StatusUnauthorized, c.post("signin", "token", s.token).status)
	c.header.Set("X-User", "unknown")
	assert.Equal(t, http.StatusForbidden, c.get("./").status)
	c.header.Set("X-User", "admin")
	a := c.get("users")
	assert.Equal(t, http.StatusOK, a.status)
	assert.NotContains(t, a.body, "Sign out")
}

func TestPeopleSeeAndDoOnlyWhatTheyMay(t *testing.T) {
	s := newSite(t, setup{sample: true})
	reader := s.signIn(s.tokenFor("reader", access.Grant{Role: access.Reader}))
	for _, page := range strings.Fields("users roles tokens activity records adaptors source?code=shop source-form source-form?connector=sqlite source-form?code=shop run?id=1 run?id=1&format=csv passes?id=1") {
		assert.Equal(t, http.StatusForbidden, reader.get(page).status, page)
	}
	for _, page := range strings.Fields("./ sources automapping inbox asset?key=shop.main.orders asset?key=shop.main.orders&tab=links") {
		a := reader.get(page)
		assert.Equal(t, http.StatusOK, a.status, page)
		assert.NotContains(t, a.body, `name="do"`, page)
		assert.NotContains(t, a.body, "shop.db", page)
	}
	assert.NotContains(t, reader.get("./").body, `href="inbox"`)
	assert.NotContains(t, reader.get("sources").body, "source-form")
	assert.Equal(t, http.StatusForbidden, reader.post("asset?key=shop", "do", "delete").status)
	assert.Equal(t, http.StatusForbidden, reader.post("sources", "do", "sync", "code", "shop").status)

	steward := s.signIn(s.tokenFor("steward", access.Grant{Role: access.Steward, Over: catalog.Key{"erp"}}))
	assert.Contains(t, steward.do("asset?key=erp", "annotate", "add-tags", "mine"), ">mine</a>")
	assert.NotContains(t, steward.get("asset?key=shop&edit=yes").body, "annotate")
	assert.Equal(t, http.StatusNotFound, steward.post("asset?key=shop", "do", "annotate", "add-tags", "mine").status)

	nobody := s.signIn(s.tokenFor("roleless"))
	for _, page := range append(plainPages(), samplePages()...) {
		assert.NotContains(t, nobody.get(page).body, "staging", page)
	}
}

func TestSecretsAreNeverShownBack(t *testing.T) {
	const form, first, second = "source-form?connector=postgres", "first-s3cret", "second-s3cret"
	s := newSite(t, setup{})
	c := s.signIn(s.token)
	refused := c.post(form, "do", "save", "code", "not a code", "set::host", "127.0.0.1", "set::password", first, "url", "postgres://u:"+second+"@127.0.0.1/db")
	assert.Equal(t, http.StatusUnprocessableEntity, refused.status)
	assert.Contains(t, refused.body, `value="not a code"`)
	pages := refused.body + c.do(form, "save", "code", "pg", "url", "postgres://u:"+first+"@127.0.0.1/db") + c.get("source-form?code=pg").body

	stamp := func() time.Time {
		source, err := s.Harvester.Source(t.Context(), "pg")
		require.NoError(t, err)
		return source.Secrets["password"].At
	}
	same := []string{"set::host", "127.0.0.1", "set::user", "u", "set::dbname", "db"}
	set := stamp()
	s.Advance(time.Hour)
	pages += c.do("source-form?code=pg", "save", append(same, "name", "Renamed")...)
	assert.Equal(t, set, stamp(), "a blank box keeps the secret")
	assert.Contains(t, c.post("source-form?code=pg", "do", "save", "set::host", "127.0.0.2").body, "must be given again")
	pages += c.do("source-form?code=pg", "save", append(same, "set::password", second)...) + c.get("activity").body
	assert.True(t, stamp().After(set))
	c.do("source-form?code=pg", "save", append(same, "forget", "set::password")...)
	assert.Zero(t, stamp())
	assert.NotContains(t, pages, "s3cret")
}

func TestBadRequestsAreExplained(t *testing.T) {
	s := newSite(t, setup{sample: true})
	c := s.signIn(s.token)
	const lineage = "asset?key=shop.main.orders&tab=lineage"
	for page, status := range map[string]int{
		"asset": 422, "asset?key=%22": 422, "asset?key=nothing": 404, "asset?key=%ff": 400, "asset?key=%zz": 400, "a/b/c": 404, "static/none": 404,
		"run?id=x": 422, "run?id=999": 404, "run?id=1&op=x": 422, "run?id=1&offset=99999": 200, "run?id=1&pass=99": 404, "source?code=x": 404,
		"search?status=x": 422, "search?q=a&under=nothing": 404, "search?q=a&offset=2000000000": 422, "record?id=x": 404, "source-form?connector=x": 404,
		lineage + "&direction=x": 422, lineage + "&depth=-4&offset=x": 200, lineage + strings.Repeat("&open=up:shop", 51): 422,
	} {
		a := c.get(page)
		assert.Equal(t, status, a.status, page)
		assert.Equal(t, status != http.StatusOK, strings.Contains(a.body, `role="alert"`), page)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, c.send(http.MethodDelete, "sources", "").status)
	assert.Equal(t, http.StatusUnprocessableEntity, c.post("sources", "do", "nothing").status)
}
