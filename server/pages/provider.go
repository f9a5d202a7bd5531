package pages

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
)

// A Provider is another site at which a browser signs in. Package oidc has one. Its methods are
// called concurrently, and the two halves of a sign-in may reach different processes.
type Provider interface {
	// Describe returns the same each time.
	Describe() ProviderInfo
	// Begin returns the address to send the browser to. The site must send it back to [CallbackPage],
	// with state in the parameter of that name. secret is random, and only that browser keeps it.
	Begin(ctx context.Context, state, secret string) (address string, err error)
	// Finish verifies the parameters that the browser came back with.
	Finish(ctx context.Context, answer url.Values, secret string) (access.Identity, error)
}

// ProviderInfo describes a [Provider].
type ProviderInfo struct {
	// Name completes "Sign in with".
	Name string
	// HTTPS says that browsers come back over TLS, even if a proxy hides that.
	HTTPS bool
	// SessionLifetime is how long it is until the provider is asked again.
	SessionLifetime time.Duration
}

// CallbackPage is the page to which a [Provider] sends the browser back.
const CallbackPage = "signin-callback"

const (
	// leavePage is reached by a link, since the content policy keeps forms from leading to other sites.
	leavePage = "signin-provider"
	// attemptCookie is followed by the state, so that each tab has its own.
	attemptCookie   = "stocktake_signin_"
	attemptLifetime = 15 * time.Minute
	maxAttempt      = 2000
)

// ProviderName returns the name of the provider, if there is one.
func (v *visit) ProviderName() string {
	if v.site.options.Provider == nil {
		return ""
	}
	return v.site.options.Provider.Describe().Name
}

// serveProvider sends the browser to the provider, or takes it back. A failure shows the sign-in page.
func (s *site) serveProvider(v *visit) error {
	step := s.leaveForProvider
	if v.name == CallbackPage {
		step = s.returnFromProvider
	}
	if err := step(v); err != nil {
		v.fail(err)
		v.render("signin")
	}
	return nil
}

func (s *site) leaveForProvider(v *visit) error {
	state, secret := rand.Text(), rand.Text()
	address, err := s.options.Provider.Begin(v.ctx, state, secret)
	if err != nil {
		return err
	}
	attempt := url.Values{"secret": {secret}, "next": {v.Query("next")}}
	if len(attempt.Encode()) > maxAttempt {
		attempt.Del("next") // a browser would drop the whole cookie
	}
	v.setCookie(attemptCookie+state, attempt.Encode(), int(attemptLifetime.Seconds()))
	v.redirect(address)
	return nil
}

func (s *site) returnFromProvider(v *visit) error {
	answer, info := v.query, s.options.Provider.Describe()
	v.secure = info.HTTPS
	var attempt url.Values
	if cookie, err := v.r.Cookie(attemptCookie + answer.Get("state")); err == nil {
		attempt, _ = url.ParseQuery(cookie.Value) // one that is garbled has no secret
		v.setCookie(cookie.Name, "", -1)
	}
	v.query = url.Values{"next": attempt["next"]}
	if attempt.Get("secret") == "" {
		return refusal{http.StatusBadRequest, "this sign-in is over, or began in another browser: sign in again"}
	}
	who, err := s.options.Provider.Finish(v.ctx, answer, attempt.Get("secret"))
	if err != nil {
		return err
	}
	session, err := s.control.BeginSessionAs(catalog.Principal{Trusted: true}.In(v.ctx), who, info.SessionLifetime)
	if err != nil {
		return err
	}
	v.setCookie(sessionCookie, session, int(info.SessionLifetime.Seconds()))
	v.redirect(s.destination(attempt.Get("next")))
	return nil
}
