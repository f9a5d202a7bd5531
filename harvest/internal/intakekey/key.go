package intakekey

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/lineage/openlineage"
)

// A Key is all that is kept of one.
type Key struct {
	Hash []byte `json:"hash"`
	Made Stamp  `json:"made"`
	// Source is when the source was created: one that is added again under its code has no key.
	Source time.Time `json:"source"`
}

// A Stamp says when a key was made, and by whom.
type Stamp struct {
	At time.Time     `json:"at"`
	By catalog.Actor `json:"by"`
}

const keys = engine.Shelf[Key]("intake-keys/")

// prefix starts every intake key, which tells one from a token.
const prefix = "stk_intake_"

// Make returns a new key, in place of any other, for the source that was created at the given time.
func Make(tx *engine.Tx, code string, created time.Time) (string, error) {
	key := prefix + rand.Text()
	hash := openlineage.HashKey(key)
	tx.Audit("source.key", code, "a new intake key")
	return key, keys.Put(tx, code, Key{Hash: hash[:], Made: Stamp{At: tx.Now, By: tx.Actor}, Source: created})
}

// Get returns the key of the source that was created at the given time. It is zero if there is none.
func Get(ctx context.Context, from store.EntryReader, code string, created time.Time) (Key, error) {
	key, _, err := keys.Get(ctx, from, code)
	if !key.Source.Equal(created) {
		return Key{}, err
	}
	return key, err
}

// Remove drops the key of a source.
func Remove(tx *engine.Tx, code string) { keys.Remove(tx, code) }
