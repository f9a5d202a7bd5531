package oidc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/hashicorp/go-cleanhttp"
	"golang.org/x/oauth2"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/server/internal/rest"
)

const (
	issuerTimeout = 10 * time.Second
	maxAnswer     = 1 << 20
)

// An issuer is what discovery found.
type issuer struct {
	*gooidc.Provider
	oauth      *oauth2.Config
	keys       gooidc.KeySet
	algorithms []string
}

// Check reports whether the issuer answers, and is the one that the options name. Calling it is
// optional: until it has answered once, each sign-in asks again.
func (p *Provider) Check(ctx context.Context) error {
	_, err := p.discover(ctx)
	return err
}

func (p *Provider) discover(ctx context.Context) (*issuer, error) {
	if known := p.issuer.Load(); known != nil {
		return known, nil
	}
	// Others may be waiting for the answer, so the first caller's leaving does not end it.
	_, err, _ := p.discovering.Do("", func() (any, error) {
		found, err := p.readIssuer(context.WithoutCancel(ctx))
		if err == nil {
			p.issuer.Store(found)
		}
		return nil, err
	})
	return p.issuer.Load(), err
}

func (p *Provider) readIssuer(ctx context.Context) (*issuer, error) {
	ctx = gooidc.ClientContext(ctx, p.client)
	provider, err := gooidc.NewProvider(ctx, p.options.Issuer)
	if err != nil {
		return nil, err
	}
	var offered struct {
		Keys       string   `json:"jwks_uri"`
		Scopes     []string `json:"scopes_supported"`
		Algorithms []string `json:"id_token_signing_alg_values_supported"`
	}
	if err := provider.Claims(&offered); err != nil {
		return nil, err
	}
	scopes := p.options.Scopes
	if len(scopes) == 0 {
		scopes = []string{"profile", "email"}
		if slices.Contains(offered.Scopes, "groups") {
			scopes = append(scopes, "groups")
		}
	}
	if !slices.Contains(scopes, gooidc.ScopeOpenID) {
		scopes = append([]string{gooidc.ScopeOpenID}, scopes...)
	}
	config := &oauth2.Config{
		ClientID: p.options.ClientID, ClientSecret: p.options.ClientSecret,
		Endpoint: provider.Endpoint(), RedirectURL: p.RedirectURI(), Scopes: scopes,
	}
	if config.ClientSecret == "" {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	// Only a signature by a private key shows that the issuer made a token.
	algorithms := slices.DeleteFunc(offered.Algorithms, func(name string) bool {
		return name == "none" || strings.HasPrefix(name, "HS")
	})
	return &issuer{provider, config, gooidc.NewRemoteKeySet(ctx, offered.Keys), algorithms}, nil
}

// verify checks a token's signature, issuer, audience and times.
func (p *Provider) verify(ctx context.Context, from *issuer, raw, audience string) (*gooidc.IDToken, error) {
	keys := &watchedKeys{KeySet: from.keys}
	config := &gooidc.Config{ClientID: audience, SupportedSigningAlgs: from.algorithms, Now: p.now}
	token, err := gooidc.NewVerifier(p.options.Issuer, keys, config).Verify(ctx, raw)
	switch {
	case isOutage(keys.err):
		return nil, keys.err
	case err != nil:
		return nil, err
	case token.Subject == "":
		return nil, errors.New("it has no subject")
	}
	return token, nil
}

// watchedKeys keeps the error that a verifier would turn into text.
type watchedKeys struct {
	gooidc.KeySet
	err error
}

func (k *watchedKeys) VerifySignature(ctx context.Context, token string) (payload []byte, _ error) {
	payload, k.err = k.KeySet.VerifySignature(ctx, token)
	return payload, k.err
}

// isOutage tells a call that got no answer from one that was refused.
func isOutage(err error) bool {
	_, failed := errors.AsType[*url.Error](err)
	return failed || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// unavailable logs the cause, which is not for strangers to see.
func (p *Provider) unavailable(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	p.logger.ErrorContext(ctx, "the issuer cannot be used", "issuer", p.options.Issuer, "error", p.redact(cause))
	return catalog.Errorf(rest.ErrUnavailable,
		"signing in with %s does not work just now, and the server's log says why: try again later", p.options.Name)
}

// redact is for an issuer that repeats what it was sent.
func (p *Provider) redact(err error) string {
	text := err.Error()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		text = strings.Join([]string{refusal.Response.Status, refusal.ErrorCode, refusal.ErrorDescription}, " ")
	}
	if secret := p.options.ClientSecret; secret != "" {
		text = strings.NewReplacer(secret, "***", url.QueryEscape(secret), "***").Replace(text)
	}
	return rest.Redact(text)
}

func newClient(given *http.Client) *http.Client {
	client := *cmp.Or(given, cleanhttp.DefaultClient())
	client.Timeout = cmp.Or(client.Timeout, issuerTimeout)
	client.Transport = transport{cmp.Or(client.Transport, http.DefaultTransport)}
	return &client
}

// transport bounds answers, and makes an issuer that fails or breaks off look like one that is down.
type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return nil, errors.New(response.Status)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswer))
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
