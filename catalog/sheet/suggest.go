package sheet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/near"
)

// An unknownKeyError reports a row whose key leads to no asset.
type unknownKeyError struct {
	key catalog.Key
	// advice is found once the transaction is over.
	advice error
}

func (e *unknownKeyError) Error() string {
	if e.advice != nil {
		return e.advice.Error()
	}
	return fmt.Sprintf("no asset has the key %.300s", e.key)
}

func (e *unknownKeyError) Unwrap() error { return catalog.ErrNotFound }

// maxSuggestions bounds the work for a sheet in which every key is wrong.
const maxSuggestions = 200

// suggestKeys has the problems of unknown keys say which may have been meant.
func suggestKeys(ctx context.Context, c *catalog.Catalog, problems []Problem) {
	s := suggester{catalog: c, names: map[string][]string{}}
	left := maxSuggestions
	for _, p := range problems {
		if unknown, ok := errors.AsType[*unknownKeyError](p.Err); ok && left > 0 {
			unknown.advice = s.advise(ctx, unknown.key)
			left--
		}
	}
}

// A suggester only gives advice, so a read that fails just leaves it with less to say.
type suggester struct {
	catalog *catalog.Catalog
	// names has those of the children of each key that was looked into.
	names map[string][]string
}

func (s suggester) advise(ctx context.Context, key catalog.Key) error {
	_, err := s.catalog.Get(ctx, key)
	missing, ok := errors.AsType[*catalog.NotFoundError](err)
	if !ok {
		return nil
	}
	if missing.Tombstone != nil {
		return missing
	}
	meant, sure := s.respell(ctx, missing.Nearest, key[min(len(missing.Nearest), len(key)):])
	if !sure {
		if longer := s.endingIn(ctx, key); longer != nil {
			meant, sure = longer, true
		}
	}
	switch {
	case sure:
		return fmt.Errorf("no asset has the key %.300s: did you mean %s?", key, meant)
	case len(meant) > 0:
		return fmt.Errorf("no asset has the key %.300s: the nearest is %s", key, meant)
	}
	return nil
}

// respell goes down from a key by the nearest name at each level, and reports whether all were near.
func (s suggester) respell(ctx context.Context, key catalog.Key, rest []string) (_ catalog.Key, sure bool) {
	for _, typed := range rest {
		names := s.children(ctx, key)
		name, found := near.Nearest(typed, names)
		if !found {
			if len(names) > 0 {
				key = key.Child(slices.MinFunc(names, func(a, b string) int {
					return near.Distance(typed, a) - near.Distance(typed, b)
				}))
			}
			return key, false
		}
		key = key.Child(name)
	}
	return key, true
}

func (s suggester) children(ctx context.Context, key catalog.Key) []string {
	names, known := s.names[key.String()]
	if !known {
		for asset, err := range s.catalog.List(ctx, key, catalog.ListOptions{}) {
			if err == nil {
				names = append(names, asset.Key[len(asset.Key)-1])
			}
		}
		s.names[key.String()] = names
	}
	return names
}

// endingIn returns a key that ends in the given one, for a person who left out the system or the database.
func (s suggester) endingIn(ctx context.Context, end catalog.Key) catalog.Key {
	for asset, err := range s.catalog.Search(ctx, strings.Join(end, "."), catalog.SearchOptions{Limit: 5}) {
		extra := len(asset.Key) - len(end)
		if err == nil && extra > 0 && slices.EqualFunc(asset.Key[extra:], end, strings.EqualFold) {
			return asset.Key
		}
	}
	return nil
}
