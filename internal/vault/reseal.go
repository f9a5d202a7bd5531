package vault

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/engine"
)

// A Sealed is one stored secret.
type Sealed struct {
	// Label is what [Vault.Seal] was given, and Data what it returned.
	Label string
	Data  []byte
	// Replace stores other data in its place.
	Replace func(tx *engine.Tx, data []byte) error
}

// An Owner lists the secrets that it sealed and stored by itself.
type Owner func(ctx context.Context, from store.EntryReader) ([]Sealed, error)

// A Tally counts the secrets that the keyring opens, and has the sorted labels of the others.
type Tally struct {
	Opened int
	Locked []string
}

// Check tries the keyring on every stored secret: the vault's own, and those of owner.
func (v *Vault) Check(ctx context.Context, from store.EntryReader, owner Owner) (Tally, error) {
	return v.openAll(ctx, from, owner, func(Sealed, connector.Secret) error { return nil })
}

// Reseal is Check that encrypts each secret that opens again, with the current key.
func (v *Vault) Reseal(ctx context.Context, tx *engine.Tx, owner Owner) (Tally, error) {
	tally, err := v.openAll(ctx, tx, owner, func(s Sealed, secret connector.Secret) error {
		data, err := v.Seal(s.Label, secret)
		if err != nil {
			return err
		}
		return s.Replace(tx, data)
	})
	detail := fmt.Sprintf("%d secrets", tally.Opened)
	if len(tally.Locked) > 0 {
		detail += fmt.Sprintf(", and %d that no key opens", len(tally.Locked))
	}
	tx.Audit("key.rotate", "", detail)
	return tally, err
}

func (v *Vault) openAll(
	ctx context.Context, from store.EntryReader, owner Owner, fn func(Sealed, connector.Secret) error,
) (tally Tally, err error) {
	all, err := owner(ctx, from)
	if err != nil {
		return tally, err
	}
	own, err := shelf.List(ctx, from, store.EntryQuery{})
	if err != nil {
		return tally, err
	}
	for _, entry := range own {
		replace := func(tx *engine.Tx, data []byte) error { return shelf.Put(tx, entry.Name, data) }
		all = append(all, Sealed{Label: string(shelf) + entry.Name, Data: entry.Value, Replace: replace})
	}
	for _, sealed := range all {
		secret, err := v.Open(sealed.Label, sealed.Data)
		if err != nil {
			tally.Locked = append(tally.Locked, strings.TrimPrefix(sealed.Label, string(shelf)))
			continue
		}
		tally.Opened++
		if err := fn(sealed, secret); err != nil {
			return tally, err
		}
	}
	slices.Sort(tally.Locked)
	return tally, nil
}
