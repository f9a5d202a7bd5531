package oidc_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/internal/testkit/chromium"
	"github.com/stocktake/stocktake/server/oidc"
)

func TestSigningInWithChromium(t *testing.T) {
	// To a browser localhost is another site than the issuer's 127.0.0.1, so its rules for cookies apply.
	c := newCompany(t, func(o *oidc.Options) {
		o.PublicURL = strings.Replace(o.PublicURL, "127.0.0.1", "localhost", 1)
	})
	const loopbackOnly = "MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
	tab := chromium.Start(t, chromedp.Flag("host-resolver-rules", loopbackOnly))
	click := func(selector string) { chromium.Run(tab, t, chromedp.Click(chromedp.CSS(selector))) }
	see := func(text string) {
		t.Helper()
		require.Eventually(t, func() bool {
			const loadedText = `document.readyState == "complete" ? document.body.innerText : ""`
			shown, err := chromedp.Run(tab, chromedp.Evaluate[string](loadedText))
			return err == nil && strings.Contains(shown, text)
		}, time.Minute, 20*time.Millisecond, text)
	}
	chromium.Run(tab, t, chromedp.Navigate(c.base+"users"))
	see("Sign in with Example")
	c.issuer.QueueUser(person("operator"))
	click("a.primary")
	see("no role for operator")

	c.issuer.QueueUser(person("operator", "platform", "sales"))
	click("a.primary")
	see("steward over s.d.sales (from sign-in)")
	assert.Equal(t, c.base+"users", chromium.Run(tab, t, chromedp.Evaluate[string](`location.href`)))
	revocable := chromium.Run(tab, t, chromedp.Evaluate[int](`document.querySelectorAll("[value=revoke]").length`))
	assert.Equal(t, 1, revocable, "only the local administrator's role can be taken here")

	click(".who button")
	see("Sign in with Example")
	chromium.Run(tab, t, chromedp.Navigate(c.base+"users"))
	see("Sign in with Example")
}

func TestGroupsGiveRolesUntilTheyAreLeft(t *testing.T) {
	c := newCompany(t)
	first, second := c.browser(), c.browser()
	assert.Equal(t, c.base, first.signIn(person("analyst", "staff", "sales", "unmapped")).at)
	assert.Equal(t, "reader, steward over s.d.sales", c.grants()["analyst"])
	first.me().is(t, http.StatusOK, `"curate":["s.d.sales"]`)

	second.signIn(person("analyst", "staff"))
	assert.NotContains(t, first.me().body, "curate")
	second.signIn(person("analyst")).is(t, http.StatusForbidden, "no role")
	first.me().is(t, http.StatusUnauthorized, "")

	first.signIn(person("analyst", "staff"))
	c.advance(7 * time.Hour)
	first.me().is(t, http.StatusOK, "analyst")
	c.advance(2 * time.Hour)
	first.me().is(t, http.StatusUnauthorized, "")
}

func TestAUserWhoIsSwitchedOffStaysOff(t *testing.T) {
	c := newCompany(t)
	b := c.browser()
	b.signIn(person("analyst", "staff"))
	_, err := c.control.SetUser(t.Context(), "analyst", access.UserEdit{Disabled: new(true)})
	require.NoError(t, err)
	b.me().is(t, http.StatusUnauthorized, "")
	b.signIn(person("analyst", "platform")).is(t, http.StatusForbidden, "switched off")
	c.with(c.token(nil)).me().is(t, http.StatusForbidden, "switched off")
}

func TestASignInEndsOnlyInTheBrowserThatBeganIt(t *testing.T) {
	c := newCompany(t)
	// begin returns the address at which the issuer sends a browser back.
	begin := func(b *client, edit func(url.Values)) *url.URL {
		c.issuer.QueueUser(person("analyst", "staff"))
		asked, err := url.Parse(b.hop("signin-provider").next())
		require.NoError(t, err)
		query := asked.Query()
		assert.Equal(t, "S256", query.Get("code_challenge_method"))
		edit(query)
		asked.RawQuery = query.Encode()
		back, err := url.Parse(b.hop(asked.String()).next())
		require.NoError(t, err)
		return back
	}
	unchanged := func(url.Values) {}
	b, other := c.browser(), c.browser()
	back := begin(b, unchanged)
	other.get(back.String()).is(t, http.StatusBadRequest, "another browser")

	mixed := begin(other, unchanged).Query()
	mixed.Set("code", begin(b, unchanged).Query().Get("code"))
	other.get("signin-callback?"+mixed.Encode()).is(t, http.StatusForbidden, "no longer accepts")
	assert.Contains(t, c.logged(), "code verifier")

	otherNonce := begin(other, func(q url.Values) { q.Set("nonce", "another") })
	other.get(otherNonce.String()).is(t, http.StatusServiceUnavailable, "log")
	assert.Contains(t, c.logged(), "nonce")
	other.me().is(t, http.StatusUnauthorized, "")

	assert.Equal(t, c.base, b.get(back.String()).at, "a later sign-in in another tab has not spoilt it")
	b.get(back.String()).is(t, http.StatusBadRequest, "is over")
}

func TestAfterSigningInTheBrowserGoesOnlyToThePages(t *testing.T) {
	c := newCompany(t)
	for next, leads := range map[string]string{
		"search?q=a+b": "./search?q=a+b", "//elsewhere.invalid": "./", "https://elsewhere.invalid/search": "./",
		`/\elsewhere.invalid`: "./", "../../other": "./", "search?q=" + strings.Repeat("x", 5000): "./",
	} {
		b := c.browser()
		c.issuer.QueueUser(person("analyst", "staff"))
		back := b.hop(b.hop("signin-provider?next=" + url.QueryEscape(next)).next()).next()
		assert.Equal(t, leads, b.hop(back).next())
	}
}

func TestTheSessionIsSecureBehindAProxyThatEndsTLS(t *testing.T) {
	c := newCompany(t, func(o *oidc.Options) { o.PublicURL = strings.Replace(o.PublicURL, "http:", "https:", 1) })
	plain := strings.NewReplacer("https:", "http:").Replace
	b := c.browser()
	c.issuer.QueueUser(person("analyst", "staff"))
	cookies := b.hop(plain(b.hop(b.hop(plain(c.base) + "signin-provider").next()).next())).Cookies()
	require.Len(t, cookies, 2)
	assert.Equal(t, "stocktake_session", cookies[1].Name)
	assert.True(t, cookies[1].Secure)
}

func TestTheIssuersRefusalIsShownAsText(t *testing.T) {
	c := newCompany(t)
	b := c.browser()
	asked, err := url.Parse(b.hop("signin-provider").next())
	require.NoError(t, err)
	refusal := url.Values{"error": {"access_denied"}, "error_description": {"<b>not assigned"}}
	refusal.Set("state", asked.Query().Get("state"))
	b.get("signin-callback?"+refusal.Encode()).is(t, http.StatusForbidden, "access_denied &lt;b&gt;not assigned")
}

func TestAWrongClientSecretIsNamedButNotShown(t *testing.T) {
	const secret = "correct+horse/battery"
	c := newCompany(t, func(o *oidc.Options) { o.ClientSecret = secret })
	a := c.browser().signIn(person("analyst", "staff"))
	a.is(t, http.StatusServiceUnavailable, "log says why")
	assert.Contains(t, c.logged(), "invalid_client")
	assert.NotContains(t, c.logged()+a.body, "horse")
}

func TestAnIssuerThatIsDown(t *testing.T) {
	c := newCompany(t)
	assert.Zero(t, c.calls.Load(), "a server starts without it")
	c.failing.Store(new("/"))
	b := c.browser()
	b.get("signin-provider").is(t, http.StatusServiceUnavailable, "try again later")
	c.with(c.token(nil)).me().is(t, http.StatusServiceUnavailable, "try again later")
	c.with(c.admin).me().is(t, http.StatusOK, "admin")
	c.failing.Store(new("jwks"))
	c.with(c.token(nil)).me().is(t, http.StatusServiceUnavailable, "try again later")

	c.failing.Store(nil)
	b.signIn(person("analyst", "staff"))
	c.failing.Store(new("/"))
	b.me().is(t, http.StatusOK, "analyst")
}
