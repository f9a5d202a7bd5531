package harvest

import (
	"context"
	"fmt"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/vault"
)

var (
	// ErrNoKeyring reports a secret that must be stored or read by a harvester with no keyring.
	ErrNoKeyring = vault.ErrNoKeyring
	// ErrLocked reports a stored secret that no key at hand opens. It is kept, and opens again once
	// its key is back in the keyring.
	ErrLocked = vault.ErrLocked
)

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

// sourceSecrets is the [vault.Owner] of the secrets that are stored with their sources.
func sourceSecrets(ctx context.Context, from store.EntryReader) (all []vault.Sealed, err error) {
	stored, err := sources.All(ctx, from)
	for _, source := range stored {
		for name, data := range source.Sealed {
			replace := func(tx *engine.Tx, data []byte) error {
				source.Sealed[name] = data
				return sources.Put(tx, source.Code, source)
			}
			all = append(all, vault.Sealed{Label: secretLabel(source.Code, name), Data: data, Replace: replace})
		}
	}
	return all, err
}

func opened(tally vault.Tally, err error) (int, error) {
	switch {
	case err != nil:
		return 0, err
	case len(tally.Locked) > 0:
		return tally.Opened, &LockedError{Labels: tally.Locked, Opened: tally.Opened}
	}
	return tally.Opened, nil
}

// CheckSecrets returns how many stored secrets the keyring opens, with a [*LockedError] if there are others.
func (h *Harvester) CheckSecrets(ctx context.Context) (secrets int, err error) {
	var tally vault.Tally
	err = h.core.Read(ctx, catalog.ManageSources, func(v *engine.View) error {
		tally, err = h.vault.Check(ctx, v, sourceSecrets)
		return err
	})
	return opened(tally, err)
}

// Reseal encrypts every stored secret that the keyring opens again with its current key, and returns
// how many those are. Any others stay as they are, and a [*LockedError] lists them. To rotate the key:
// put a new one first in the keyring, call Reseal, and drop the old one if there was no error.
func (h *Harvester) Reseal(ctx context.Context) (secrets int, err error) {
	var tally vault.Tally
	err = h.core.Write(ctx, catalog.ManageSources, func(tx *engine.Tx) error {
		tally, err = h.vault.Reseal(ctx, tx, sourceSecrets)
		return err
	})
	return opened(tally, err)
}
