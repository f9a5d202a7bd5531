package vault

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"errors"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/engine"
)

// The errors of a vault, which package harvest documents.
var (
	ErrNoKeyring = errors.New("this program has no keyring")
	ErrLocked    = errors.New("no key opens the secret")
)

// shelf holds the secrets that are not stored with their owners.
const shelf = engine.Shelf[[]byte]("vault/")

// A Keyring gives AES-256 keys.
type Keyring[K ~[32]byte] interface {
	Current() (K, error)
	All() ([]K, error)
}

// A Vault encrypts and decrypts with the keys of one keyring.
type Vault struct {
	current func() (cipher.AEAD, error)
	all     func() ([]cipher.AEAD, error)
}

// New returns a vault on ring. If that is nil, all use of a secret fails with [ErrNoKeyring].
func New[K ~[32]byte](ring Keyring[K]) *Vault {
	return &Vault{
		current: func() (cipher.AEAD, error) {
			if ring == nil {
				return nil, ErrNoKeyring
			}
			key, err := ring.Current()
			return newCipher(key), err
		},
		all: func() (ciphers []cipher.AEAD, err error) {
			if ring == nil {
				return nil, ErrNoKeyring
			}
			keys, err := ring.All()
			for _, key := range keys {
				ciphers = append(ciphers, newCipher(key))
			}
			return ciphers, err
		},
	}
}

func newCipher(key [32]byte) cipher.AEAD {
	block, _ := aes.NewCipher(key[:])              // 32 bytes is a valid size
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and the block is AES
	return aead
}

// Seal encrypts a secret and ties it to a label, so that it cannot be moved to another owner.
func (v *Vault) Seal(label string, secret connector.Secret) ([]byte, error) {
	aead, err := v.current()
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, []byte(secret), []byte(label)), nil
}

// Open decrypts what Seal returned. It fails only with an [ErrLocked].
func (v *Vault) Open(label string, sealed []byte) (connector.Secret, error) {
	ciphers, err := v.all()
	if err != nil {
		return "", catalog.Errorf(ErrLocked, "%w", err)
	}
	for _, aead := range ciphers {
		if secret, err := aead.Open(nil, nil, sealed, []byte(label)); err == nil {
			return connector.Secret(secret), nil
		}
	}
	return "", catalog.Errorf(ErrLocked, "it was encrypted with another key")
}

// Put stores a secret under a label. An empty one is removed.
func (v *Vault) Put(tx *engine.Tx, label string, secret connector.Secret) error {
	if secret == "" {
		shelf.Remove(tx, label)
		return nil
	}
	sealed, err := v.Seal(string(shelf)+label, secret)
	if err != nil {
		return err
	}
	return shelf.Put(tx, label, sealed)
}

// Get returns what Put stored under a label, or "". It may fail with [ErrLocked].
func (v *Vault) Get(ctx context.Context, from store.EntryReader, label string) (connector.Secret, error) {
	sealed, found, err := shelf.Get(ctx, from, label)
	if err != nil || !found {
		return "", err
	}
	return v.Open(string(shelf)+label, sealed)
}
