package pages

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/server/internal/gate"
	"github.com/stocktake/stocktake/server/internal/rest"
)

const sessionCookie = "stocktake_session"

type sessions struct {
	control *access.Control
	door    *gate.Gate
}

func newSessions(c *catalog.Catalog) sessions {
	return sessions{access.New(c), gate.New(access.ErrBadToken)}
}

// Session returns a function that says who is signed in to the pages in the browser that makes a
// request, or gives the empty actor. A caller that acts on it must refuse requests from other origins.
func Session(c *catalog.Catalog) func(*http.Request) (catalog.Actor, error) {
	return newSessions(c).actor
}

func (s sessions) begin(r *http.Request, token string) (cookie string, err error) {
	err = s.door.Check(r, token, func() error {
		_, err := s.control.Authenticate(r.Context(), token)
		return err
	})
	if err != nil {
		return "", err
	}
	return s.control.BeginSession(r.Context(), token)
}

// actor tries each cookie, since a catalogue that is mounted higher up adds its own.
func (s sessions) actor(r *http.Request) (catalog.Actor, error) {
	const mostTried = 4
	cookies := r.CookiesNamed(sessionCookie)
	for _, cookie := range cookies[:min(len(cookies), mostTried)] {
		var actor catalog.Actor
		err := s.door.Check(r, "session "+cookie.Value, func() (err error) {
			actor, err = s.control.ResumeSession(r.Context(), cookie.Value)
			return err
		})
		if !errors.Is(err, access.ErrBadToken) {
			return actor, err
		}
	}
	return "", nil
}

// serveDoor signs people in and out.
func (s *site) serveDoor(v *visit) error {
	if err := v.readForm(rest.SmallBody); err != nil {
		return err
	}
	token := v.field("token")
	if !v.posted() && s.options.SignInByLink {
		token = v.Query("token")
	}
	switch {
	case v.name == "signout" && v.posted():
		if cookie, err := v.r.Cookie(sessionCookie); err == nil {
			if err := s.control.EndSession(v.ctx, cookie.Value); err != nil {
				return err
			}
		}
		v.setCookie(sessionCookie, "", -1)
		v.redirect("signin")
		return nil
	case v.name == "signin" && (v.posted() || token != ""):
		cookie, err := s.sessions.begin(v.r, token)
		if err == nil {
			v.setCookie(sessionCookie, cookie, int(access.SessionLifetime.Seconds()))
			v.redirect(s.destination(v.Query("next")))
			return nil
		}
		if errors.Is(err, access.ErrBadToken) && !errors.Is(err, gate.ErrTooMany) {
			err = refusal{http.StatusUnauthorized, err.Error()}
		}
		v.fail(err)
	}
	v.render("signin")
	return nil
}

// destination rebuilds next from the name of a page and its parameters, so it leads nowhere else.
func (s *site) destination(next string) string {
	name, rawQuery, _ := strings.Cut(next, "?")
	query, err := url.ParseQuery(rawQuery)
	if _, known := s.pages[name]; !known || err != nil {
		return "./"
	}
	return withQuery("./"+name, query, nil)
}
