package access

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/engine"
)

// SessionLifetime is how long a session lasts that began with a token.
const SessionLifetime = 7 * 24 * time.Hour

// A session keeps the token that began it, sealed under a key that only the session's secret
// gives. So the token is checked on every request, and neither the store nor the secret holds it.
type session struct {
	Sealed []byte `json:"sealed"`
	// User stands in for the token, in a session that began with an identity.
	User string `json:"user,omitempty"`
	// Stamp is what the user's was.
	Stamp   string    `json:"stamp,omitempty"`
	Expires time.Time `json:"expires"`
}

const sessionShelf = engine.Shelf[session]("access/sessions/")

func sessionName(secret string) string {
	sum := sha256.Sum256([]byte("name " + secret))
	return hex.EncodeToString(sum[:])
}

func sessionCipher(secret string) (cipher.AEAD, error) {
	key := sha256.Sum256([]byte("key " + secret))
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// BeginSession exchanges a token for a secret that a browser can keep in its place. The session ends
// with the token, when the user is switched off, or after [SessionLifetime]. It fails as
// [Control.Authenticate] does.
func (c *Control) BeginSession(ctx context.Context, token string) (secret string, err error) {
	// A wrong token takes no turn at writing.
	if _, err := c.Authenticate(ctx, token); err != nil {
		return "", err
	}
	secret = rand.Text()
	aead, err := sessionCipher(secret)
	if err != nil {
		return "", err
	}
	return secret, c.core.Update(ctx, func(tx *engine.Tx) error {
		user, err := c.holderOf(ctx, tx.View, token)
		if err != nil {
			return err
		}
		sealed := aead.Seal(nil, nil, []byte(token), nil)
		begun := session{Sealed: sealed, Stamp: user.Stamp, Expires: tx.Now.Add(SessionLifetime)}
		return putSession(ctx, tx, secret, begun)
	})
}

// BeginSessionAs does what [Control.Admit] does, and begins a session for that user. It ends when
// they are switched off or removed, when one with an issuer loses their last role, or after lifetime.
// While their roles have lapsed it is refused, so that they are asked to sign in.
func (c *Control) BeginSessionAs(ctx context.Context, who Identity, lifetime time.Duration) (secret string, err error) {
	secret = rand.Text()
	var plan admission
	err = c.core.Write(ctx, catalog.ManageAccess, func(tx *engine.Tx) (err error) {
		if plan, err = c.admit(ctx, tx, who); err == nil && plan.refusal() == nil {
			begun := session{User: plan.user.Name, Stamp: plan.user.Stamp, Expires: tx.Now.Add(lifetime)}
			err = putSession(ctx, tx, secret, begun)
		}
		return err
	})
	if err = cmp.Or(err, plan.refusal()); err != nil {
		return "", err
	}
	return secret, nil
}

// putSession also clears away the expired among a few other sessions, which its random name picks.
func putSession(ctx context.Context, tx *engine.Tx, secret string, begun session) error {
	const swept = 100
	some, err := sessionShelf.List(ctx, tx, catalog.EntryQuery{After: sessionName(secret), Limit: swept})
	if err != nil {
		return err
	}
	for _, old := range some {
		if tx.Now.After(old.Value.Expires) {
			sessionShelf.Remove(tx, old.Name)
		}
	}
	return sessionShelf.Put(tx, sessionName(secret), begun)
}

// ResumeSession returns whose session it is, or [ErrBadToken].
func (c *Control) ResumeSession(ctx context.Context, secret string) (actor catalog.Actor, err error) {
	err = c.core.View(ctx, func(v *engine.View) error {
		stored, found, err := sessionShelf.Get(ctx, v, sessionName(secret))
		if err != nil || !found || c.core.Now().After(stored.Expires) {
			return cmp.Or(err, ErrBadToken)
		}
		user, err := c.userOf(ctx, v, stored, secret)
		if err != nil || user.Stamp != stored.Stamp || stored.User != "" && user.lapsed(c.core.Now()) {
			return cmp.Or(err, ErrBadToken)
		}
		actor = catalog.Actor(user.Name)
		return nil
	})
	return actor, err
}

func (c *Control) userOf(ctx context.Context, v *engine.View, s session, secret string) (storedUser, error) {
	if s.User != "" {
		return activeUser(ctx, v, s.User)
	}
	aead, err := sessionCipher(secret)
	if err != nil {
		return storedUser{}, err
	}
	token, err := aead.Open(nil, nil, s.Sealed, nil)
	if err != nil {
		return storedUser{}, ErrBadToken
	}
	return c.holderOf(ctx, v, string(token))
}

// EndSession signs out of a session, if there is one.
func (c *Control) EndSession(ctx context.Context, secret string) error {
	return c.core.Update(ctx, func(tx *engine.Tx) error {
		sessionShelf.Remove(tx, sessionName(secret))
		return nil
	})
}
