package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/internal/harvesting"
	"github.com/stocktake/stocktake/server/internal/gate"
	"github.com/stocktake/stocktake/server/internal/rest"
)

// An Authenticator says who makes a request. For nobody it returns the empty actor, or an error
// that is an [ErrUnauthenticated]; any other error is taken for a fault of the server. What the
// actor may do is for the catalogue's [catalog.Authorizer] to say.
type Authenticator func(*http.Request) (catalog.Actor, error)

// ErrUnauthenticated gives a 401, with the text of the error that wraps it.
var ErrUnauthenticated = errors.New("not signed in")

// Bearer signs people in by the tokens of package access, sent as "Authorization: Bearer TOKEN".
// An address whose tokens keep failing is slowed down, and told so with a 429.
func Bearer(c *catalog.Catalog) Authenticator {
	control, door := access.New(c), gate.New(access.ErrBadToken)
	return func(r *http.Request) (catalog.Actor, error) {
		token, given := bearerToken(r)
		if !given {
			return "", fmt.Errorf(`%w: send a token as "Authorization: Bearer TOKEN"`, ErrUnauthenticated)
		}
		var actor catalog.Actor
		err := door.Check(r, token, func() (err error) {
			actor, err = control.Authenticate(r.Context(), token)
			return err
		})
		if errors.Is(err, access.ErrBadToken) && !errors.Is(err, gate.ErrTooMany) {
			err = fmt.Errorf("%w: %w", ErrUnauthenticated, err)
		}
		return actor, err
	}
}

// WithRoles returns an Authenticator for a host that also says which roles people have. It adds
// their users and keeps their roles up to date, as [access.Control.Admit] does. For nobody,
// identify returns the zero Identity or an [ErrUnauthenticated].
func WithRoles(c *catalog.Catalog, identify func(*http.Request) (access.Identity, error)) Authenticator {
	control := access.New(c)
	return func(r *http.Request) (catalog.Actor, error) {
		who, err := identify(r)
		if err != nil || who.Name == "" && who.Subject == "" {
			return "", err
		}
		return control.Admit(catalog.Principal{Trusted: true}.In(r.Context()), who)
	}
}

func bearerToken(r *http.Request) (token string, given bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

// stranger is the actor of a request until somebody is signed in. No user can have the name.
const stranger catalog.Actor = "(nobody)"

// checkRestricted asks what a stranger may do, which finds a missing authorizer and one that
// has nothing to go by yet.
func checkRestricted(ctx context.Context, c *catalog.Catalog) error {
	switch err := c.Require(catalog.WithActor(ctx, stranger), catalog.ManageAccess); {
	case err == nil:
		return ErrUnrestricted
	case errors.Is(err, catalog.ErrDenied):
		return nil
	default:
		return fmt.Errorf("asking the catalogue what an unknown actor may do: %w", err)
	}
}

// checkConfined asks whether a source could name a path that is in no folder. Those who manage
// sources need not own the machine.
func checkConfined(h *harvest.Harvester, hub *federation.Hub) error {
	descriptions := h.Connectors()
	for _, driver := range hub.Drivers() {
		descriptions = append(descriptions, driver.Description)
	}
	for _, d := range descriptions {
		outside := map[string]string{}
		for _, setting := range d.Settings {
			outside[setting.Name] = ".."
		}
		for _, way := range d.Ways {
			for _, setting := range way.Settings {
				outside[setting.Name] = ".."
			}
		}
		if len(d.Paths(outside)) > 0 && harvesting.Of(h).Folders.Check(d, outside) == nil {
			return fmt.Errorf("whoever manages sources could have %s read any file of this machine: "+
				"set harvest.Options.Folders to those that it may read, or to an empty list", d.Name)
		}
	}
	return nil
}

// signedIn lets through only requests that somebody makes, and makes them that actor's.
func (s *Server) signedIn(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A browser adds cookies to what another site asks of it, but never a token.
		if _, token := bearerToken(r); !token && s.origins.Check(r) != nil {
			rest.Refuse(w, http.StatusForbidden, "the request comes from a page of another site: send it with a token")
			return
		}
		actor, err := s.options.Authenticate(r)
		if err == nil && actor == "" {
			err = ErrUnauthenticated
		}
		switch {
		case errors.Is(err, ErrUnauthenticated):
			w.Header().Set("WWW-Authenticate", `Bearer realm="stocktake"`)
			rest.Refuse(w, http.StatusUnauthorized, err.Error())
		case err != nil:
			rest.Fail(r.Context(), w, s.logger, err)
		default:
			exchangeOf(r.Context()).actor = actor
			ctx := catalog.WithActor(r.Context(), actor)
			// A host may pass the catalogue's own tokens on to Bearer, and have no other way in.
			if token, _ := bearerToken(r); s.hostSignsIn && !strings.HasPrefix(token, access.TokenPrefix) {
				ctx = access.WithHostSignIn(ctx)
			}
			next.ServeHTTP(w, r.WithContext(ctx))
		}
	})
}
