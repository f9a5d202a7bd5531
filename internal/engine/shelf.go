package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/jsonlines"
)

// A Shelf keeps values of one type, as JSON, among the entries of a store. Its own
// value is the prefix of their keys, and ends in a slash. It is for packages that
// build on the catalogue.
//
// A struct on a shelf takes a new field as JSON does. Members that a later release added are kept
// when a transaction reads a value and then puts it back.
type Shelf[T any] string

// Get returns the value under name, and whether there is one.
func (s Shelf[T]) Get(ctx context.Context, from store.EntryReader, name string) (value T, found bool, err error) {
	if !storable(name) {
		return value, false, nil
	}
	entries, err := from.Entries(ctx, store.EntryQuery{Keys: []string{string(s) + name}})
	if err != nil || len(entries) == 0 {
		return value, false, err
	}
	value, err = s.decode(from, entries[0])
	return value, err == nil, err
}

// storable reports whether a name could be the end of a key. Names may come from anybody.
func storable(name string) bool { return model.CheckName(name) == nil }

// Shelved is a value with its name on a [Shelf].
type Shelved[T any] struct {
	Name  string
	Value T
}

// List returns the values that q selects, with its Keys, Prefix and After taken as names.
func (s Shelf[T]) List(ctx context.Context, from store.EntryReader, q store.EntryQuery) ([]Shelved[T], error) {
	q.Prefix = string(s) + q.Prefix
	if q.After != "" {
		q.After = string(s) + q.After
	}
	q.Keys = slices.Clone(q.Keys)
	for i, name := range q.Keys {
		q.Keys[i] = string(s) + name
	}
	entries, err := from.Entries(ctx, q)
	if err != nil {
		return nil, err
	}
	values := make([]Shelved[T], len(entries))
	for i, entry := range entries {
		values[i].Name = strings.TrimPrefix(entry.Key, string(s))
		if values[i].Value, err = s.decode(from, entry); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// All returns every value, ordered by name.
func (s Shelf[T]) All(ctx context.Context, from store.EntryReader) ([]T, error) {
	shelved, err := s.List(ctx, from, store.EntryQuery{})
	values := make([]T, len(shelved))
	for i := range shelved {
		values[i] = shelved[i].Value
	}
	return values, err
}

// Put sets the value under name.
func (s Shelf[T]) Put(tx *Tx, name string, value T) error {
	data, err := json.Marshal(&value)
	if err != nil {
		return fmt.Errorf("entry %s%s: %w", string(s), name, err)
	}
	if stored := tx.laterEntries[string(s)+name]; stored != nil {
		var before T
		_ = json.Unmarshal(stored, &before) // decode has read it
		known, err := json.Marshal(&before)
		if err != nil {
			return fmt.Errorf("entry %s%s: %w", string(s), name, err)
		}
		data = keepUnknown(stored, known, data)
		tx.laterEntries[string(s)+name] = data
	}
	tx.Set(string(s)+name, data)
	return nil
}

// Remove drops the value under name, if there is one.
func (s Shelf[T]) Remove(tx *Tx, name string) { tx.Set(string(s)+name, nil) }

func (s Shelf[T]) decode(from store.EntryReader, entry store.Entry) (value T, err error) {
	var later map[string][]byte
	if v, ok := from.(interface{ view() *View }); ok {
		later = v.view().laterEntries
	}
	if later != nil && jsonlines.DecodeKnown(entry.Value, &value) == nil {
		return value, nil
	}
	value = *new(T)
	if err = json.Unmarshal(entry.Value, &value); err != nil {
		return value, fmt.Errorf("entry %s is damaged: %w", entry.Key, err)
	}
	if later != nil {
		later[entry.Key] = entry.Value
	}
	return value, nil
}

// view finds the view in whatever embeds one.
func (v *View) view() *View { return v }
