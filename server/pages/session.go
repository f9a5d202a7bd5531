package pages

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/server/internal/gate"
	"github.com/stocktake/stocktake/server/internal/rest"
)

const (
	sessionCookie   = "stocktake_session"
	sessionLifetime = 7 * 24 * time.Hour
)

// A session keeps the token that began it, sealed under a key that only the browser's cookie
// gives. So the token is checked on every request, and neither the store nor the cookie holds it.
type session struct {
	Sealed  []byte    `json:"sealed"`
	Expires time.Time `json:"expires"`
}

const sessionShelf = engine.Shelf[session]("access/sessions/")

type sessions struct {
	catalog *catalog.Catalog
	core    *engine.Core
	door    *gate.Gate
}

func newSessions(c *catalog.Catalog) sessions {
	return sessions{c, (*engine.Core)(c), gate.New(access.ErrBadToken)}
}

// Session returns a function that says who is signed in to the pages in the browser that makes a
// request, or gives the empty actor. A caller that acts on it must refuse requests from other origins.
func Session(c *catalog.Catalog) func(*http.Request) (catalog.Actor, error) {
	return newSessions(c).actor
}

func sessionName(cookie string) string {
	sum := sha256.Sum256([]byte("name " + cookie))
	return hex.EncodeToString(sum[:])
}

func sessionCipher(cookie string) (cipher.AEAD, error) {
	key := sha256.Sum256([]byte("key " + cookie))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// begin also clears away the expired among a few other sessions, which its random name picks.
func (s sessions) begin(r *http.Request, token string) (cookie string, err error) {
	const swept = 100
	ctx := r.Context()
	err = s.door.Check(r, token, func() error {
		_, err := access.New(s.catalog).Authenticate(ctx, token)
		return err
	})
	if err != nil {
		return "", err
	}
	cookie = rand.Text()
	aead, err := sessionCipher(cookie)
	if err != nil {
		return "", err
	}
	return cookie, s.core.Update(ctx, func(tx *engine.Tx) error {
		some, err := sessionShelf.List(ctx, tx, catalog.EntryQuery{After: sessionName(cookie), Limit: swept})
		if err != nil {
			return err
		}
		for _, old := range some {
			if tx.Now.After(old.Value.Expires) {
				sessionShelf.Remove(tx, old.Name)
			}
		}
		return sessionShelf.Put(tx, sessionName(cookie), session{aead.Seal(nil, nil, []byte(token), nil), tx.Now.Add(sessionLifetime)})
	})
}

// actor tries each cookie, since a catalogue that is mounted higher up adds its own.
func (s sessions) actor(r *http.Request) (catalog.Actor, error) {
	const mostTried = 4
	cookies := r.CookiesNamed(sessionCookie)
	for _, cookie := range cookies[:min(len(cookies), mostTried)] {
		var actor catalog.Actor
		err := s.door.Check(r, "session "+cookie.Value, func() (err error) {
			actor, err = s.resume(r.Context(), cookie.Value)
			return err
		})
		if !errors.Is(err, access.ErrBadToken) {
			return actor, err
		}
	}
	return "", nil
}

func (s sessions) resume(ctx context.Context, cookie string) (catalog.Actor, error) {
	var stored session
	err := s.core.View(ctx, func(v *engine.View) (err error) {
		stored, _, err = sessionShelf.Get(ctx, v, sessionName(cookie))
		return err
	})
	if err != nil {
		return "", err
	}
	aead, err := sessionCipher(cookie)
	if err != nil {
		return "", err
	}
	token, err := aead.Open(nil, nil, stored.Sealed, nil)
	if err != nil || s.core.Now().After(stored.Expires) {
		return "", access.ErrBadToken
	}
	return access.New(s.catalog).Authenticate(ctx, string(token))
}

func (s sessions) end(ctx context.Context, cookie string) error {
	return s.core.Update(ctx, func(tx *engine.Tx) error {
		sessionShelf.Remove(tx, sessionName(cookie))
		return nil
	})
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
			if err := s.sessions.end(v.ctx, cookie.Value); err != nil {
				return err
			}
		}
		v.setCookie(sessionCookie, "", -1)
		v.redirect("signin")
		return nil
	case v.name == "signin" && (v.posted() || token != ""):
		cookie, err := s.sessions.begin(v.r, token)
		if err == nil {
			v.setCookie(sessionCookie, cookie, int(sessionLifetime.Seconds()))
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
