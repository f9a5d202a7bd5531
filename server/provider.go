package server

import (
	"net/http"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/server/pages"
)

// A Provider is another site that says who people are: to the pages, and by its tokens to the API
// and MCP. Package oidc has one.
type Provider interface {
	pages.Provider
	// Identify verifies the bearer token of a request, which is not one of the catalogue's own.
	// It fails with [ErrUnauthenticated] for one that is not valid.
	Identify(r *http.Request, token string) (access.Identity, error)
}

// bearer accepts the catalogue's own tokens, and those of the provider.
func (o Options) bearer(c *catalog.Catalog) Authenticator {
	own := Bearer(c)
	if o.Provider == nil {
		return own
	}
	provided := WithRoles(c, func(r *http.Request) (access.Identity, error) {
		token, _ := bearerToken(r)
		return o.Provider.Identify(r, token)
	})
	return func(r *http.Request) (catalog.Actor, error) {
		if token, given := bearerToken(r); given && !strings.HasPrefix(token, access.TokenPrefix) {
			return provided(r)
		}
		return own(r)
	}
}
