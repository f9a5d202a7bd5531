package harvest

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/stocktake/stocktake/internal/secrets"
)

// A Keyring gives the keys that encrypt secrets in the store. They are kept outside it,
// so that a copy of the store holds no secret. It is asked only when there is one.
type Keyring interface {
	// Current returns the key to encrypt with.
	Current() (SecretKey, error)
	// All returns every key that may have encrypted something.
	All() ([]SecretKey, error)
}

// A SecretKey is an AES-256 key. It prints as dots; see [SecretKey.Encode].
type SecretKey [32]byte

// NewSecretKey returns a random key.
func NewSecretKey() (key SecretKey) {
	rand.Read(key[:])
	return key
}

// ParseSecretKey reads 32 bytes written in base64 or in hex.
func ParseSecretKey(text string) (SecretKey, error) {
	decode := base64.StdEncoding.DecodeString
	text = strings.TrimSpace(text)
	if len(text) == hex.EncodedLen(len(SecretKey{})) {
		decode = hex.DecodeString
	}
	raw, err := decode(text)
	if err != nil || len(raw) != len(SecretKey{}) {
		return SecretKey{}, errors.New("a key is 32 bytes in base64 or hex, as `openssl rand -base64 32` prints")
	}
	return SecretKey(raw), nil
}

// Encode returns the key in base64.
func (k SecretKey) Encode() string { return base64.StdEncoding.EncodeToString(k[:]) }

func (SecretKey) String() string { return secrets.Dots }

// GoString hides the key from the %#v verb.
func (k SecretKey) GoString() string { return k.String() }

// Keys is a fixed [Keyring], whose first key is the current one.
type Keys []SecretKey

// Current returns the first key.
func (k Keys) Current() (SecretKey, error) {
	if len(k) == 0 {
		return SecretKey{}, errors.New("the keyring has no key")
	}
	return k[0], nil
}

// All returns the keys.
func (k Keys) All() ([]SecretKey, error) { return k, nil }
