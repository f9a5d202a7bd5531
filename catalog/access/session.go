package access

import (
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

// SessionLifetime is how long a session lasts.
const SessionLifetime = 7 * 24 * time.Hour

// A session keeps the token that began it, sealed under a key that only the session's secret
// gives. So the token is checked on every request, and neither the store nor the secret holds it.
type session struct {
	Sealed  []byte    `json:"sealed"`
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
// with the token, or after [SessionLifetime]. It fails as [Control.Authenticate] does.
func (c *Control) BeginSession(ctx context.Context, token string) (secret string, err error) {
	if _, err := c.Authenticate(ctx, token); err != nil {
		return "", err
	}
	// It clears away the expired among a few other sessions, which its random name picks.
	const swept = 100
	secret = rand.Text()
	aead, err := sessionCipher(secret)
	if err != nil {
		return "", err
	}
	return secret, c.core.Update(ctx, func(tx *engine.Tx) error {
		some, err := sessionShelf.List(ctx, tx, catalog.EntryQuery{After: sessionName(secret), Limit: swept})
		if err != nil {
			return err
		}
		for _, old := range some {
			if tx.Now.After(old.Value.Expires) {
				sessionShelf.Remove(tx, old.Name)
			}
		}
		return sessionShelf.Put(tx, sessionName(secret), session{aead.Seal(nil, nil, []byte(token), nil), tx.Now.Add(SessionLifetime)})
	})
}

// ResumeSession returns whose session it is, or [ErrBadToken].
func (c *Control) ResumeSession(ctx context.Context, secret string) (catalog.Actor, error) {
	var stored session
	err := c.core.View(ctx, func(v *engine.View) (err error) {
		stored, _, err = sessionShelf.Get(ctx, v, sessionName(secret))
		return err
	})
	if err != nil {
		return "", err
	}
	aead, err := sessionCipher(secret)
	if err != nil {
		return "", err
	}
	token, err := aead.Open(nil, nil, stored.Sealed, nil)
	if err != nil || c.core.Now().After(stored.Expires) {
		return "", ErrBadToken
	}
	return c.Authenticate(ctx, string(token))
}

// EndSession signs out of a session, if there is one.
func (c *Control) EndSession(ctx context.Context, secret string) error {
	return c.core.Update(ctx, func(tx *engine.Tx) error {
		sessionShelf.Remove(tx, sessionName(secret))
		return nil
	})
}
