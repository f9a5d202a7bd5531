package harvest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/engine"
)

// vault holds the encrypted secrets of packages that build on this one.
const vault = engine.Shelf[[]byte]("vault/")

var (
	// ErrNoKeyring reports a secret that must be stored or read by a harvester with no keyring.
	ErrNoKeyring = errors.New("this program has no keyring")
	// ErrLocked reports a stored secret that no key at hand opens. It is kept, and opens again once
	// its key is back in the keyring.
	ErrLocked = errors.New("no key opens the secret")
)

// PutSecret stores a secret under a label,
// encrypted as those of sources are, so that [Harvester.Reseal] covers it. An empty one is removed.
func (h Engine) PutSecret(tx *engine.Tx, label string, secret connector.Secret) error {
	if secret == "" {
		vault.Remove(tx, label)
		return nil
	}
	sealed, err := seal(h.options.Keyring, string(vault)+label, string(secret))
	if err != nil {
		return err
	}
	return vault.Put(tx, label, sealed)
}

// Secret returns what PutSecret stored under a label, or "". It may fail with [ErrLocked].
func (h Engine) Secret(ctx context.Context, from store.EntryReader, label string) (connector.Secret, error) {
	sealed, found, err := vault.Get(ctx, from, label)
	if err != nil || !found {
		return "", err
	}
	secret, err := unseal(h.options.Keyring, string(vault)+label, sealed)
	return connector.Secret(secret), err
}

// A LockedError lists the stored secrets that no key at hand opens. It is an [ErrLocked] and a
// [catalog.ErrConflict].
type LockedError struct {
	// Labels are sorted. They are source/CODE/NAME, webhook/ID/NAME, federation/adaptors/ADAPTOR/NAME,
	// and federation/key, which encrypts the federated records.
	Labels []string
	// Opened counts the other secrets.
	Opened int
}

func (e *LockedError) Error() string {
	return fmt.Sprintf("%d of %d secrets were encrypted with another key, and stay as they are (%s): "+
		"put that key back in the keyring, or else give them again or remove what they belong to",
		len(e.Labels), len(e.Labels)+e.Opened, strings.Join(e.Labels, ", "))
}

// Unwrap returns the error's sorts.
func (e *LockedError) Unwrap() []error { return []error{ErrLocked, catalog.ErrConflict} }

// A sealedSecret is a stored secret of any owner.
type sealedSecret struct {
	label  string
	sealed []byte
	// boundTo is the label that it was sealed with.
	boundTo string
	replace func(tx *engine.Tx, sealed []byte) error
}

func sealedSecrets(ctx context.Context, from store.EntryReader) (all []sealedSecret, err error) {
	stored, err := sources.All(ctx, from)
	if err != nil {
		return nil, err
	}
	for _, source := range stored {
		for name, sealed := range maps.Clone(source.Sealed) {
			label := secretLabel(source.Code, name)
			all = append(all, sealedSecret{label, sealed, label, func(tx *engine.Tx, sealed []byte) error {
				source.Sealed[name] = sealed
				return sources.Put(tx, source.Code, source)
			}})
		}
	}
	others, err := vault.List(ctx, from, catalog.EntryQuery{})
	for _, other := range others {
		all = append(all, sealedSecret{other.Name, other.Value, string(vault) + other.Name, func(tx *engine.Tx, sealed []byte) error {
			return vault.Put(tx, other.Name, sealed)
		}})
	}
	return all, err
}

// openAll calls fn with each stored secret that opens, and lists the rest.
func (h *Harvester) openAll(ctx context.Context, from store.EntryReader, fn func(sealedSecret, string) error) (LockedError, error) {
	var result LockedError
	all, err := sealedSecrets(ctx, from)
	for i := 0; i < len(all) && err == nil; i++ {
		if secret, locked := unseal(h.options.Keyring, all[i].boundTo, all[i].sealed); locked != nil {
			result.Labels = append(result.Labels, all[i].label)
		} else {
			result.Opened++
			err = fn(all[i], secret)
		}
	}
	slices.Sort(result.Labels)
	return result, err
}

// outcome is what CheckSecrets and Reseal return.
func (e *LockedError) outcome(err error) (int, error) {
	switch {
	case err != nil:
		return 0, err
	case len(e.Labels) > 0:
		return e.Opened, e
	}
	return e.Opened, nil
}

// CheckSecrets returns how many stored secrets the keyring opens, with a [*LockedError] if there are others.
func (h *Harvester) CheckSecrets(ctx context.Context) (secrets int, err error) {
	var result LockedError
	err = h.core.Read(ctx, catalog.ManageSources, func(v *engine.View) error {
		result, err = h.openAll(ctx, v, func(sealedSecret, string) error { return nil })
		return err
	})
	return result.outcome(err)
}

// Reseal encrypts every stored secret that the keyring opens again with its current key, and returns
// how many those are. Any others stay as they are, and a [*LockedError] lists them. To rotate the key:
// put a new one first in the keyring, call Reseal, and drop the old one if there was no error.
func (h *Harvester) Reseal(ctx context.Context) (secrets int, err error) {
	var result LockedError
	err = h.core.Write(ctx, catalog.ManageSources, func(tx *engine.Tx) error {
		result, err = h.openAll(ctx, tx, func(s sealedSecret, secret string) error {
			sealed, err := seal(h.options.Keyring, s.boundTo, secret)
			if err != nil {
				return err
			}
			return s.replace(tx, sealed)
		})
		detail := fmt.Sprintf("%d secrets", result.Opened)
		if len(result.Labels) > 0 {
			detail += fmt.Sprintf(", and %d that no key opens", len(result.Labels))
		}
		tx.Audit("key.rotate", "", detail)
		return err
	})
	return result.outcome(err)
}
