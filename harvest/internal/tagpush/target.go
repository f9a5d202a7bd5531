package tagpush

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/scope"
)

const tagMaps = engine.Shelf[Map]("tag-maps/")

// A Target is a source that takes tags.
type Target struct {
	Code, System string
	Filter       scope.Filter
	Taker        connector.TagTaker
}

// Rules returns the target's map.
func (t Target) Rules(ctx context.Context, from store.EntryReader) (Map, error) {
	rules, _, err := tagMaps.Get(ctx, from, t.Code)
	return rules, err
}

// Grants returns what a push needs to be granted, given how the source signs in.
func (t Target) Grants(ctx context.Context, from store.EntryReader, config connector.Config) (string, error) {
	rules, err := t.Rules(ctx, from)
	if err != nil {
		return "", err
	}
	var tags []string
	for _, rule := range rules {
		tags = append(tags, rule.Tag)
	}
	slices.Sort(tags)
	return t.Taker.TagGrants(config, slices.Compact(tags)), nil
}

// An Edit returns the map that a target is to have in place of the old one.
type Edit func(t Target, old Map) (Map, error)

// Replace is the edit that sets all rules.
func Replace(rules Map) Edit { return func(Target, Map) (Map, error) { return rules, nil } }

// Add is the edit that appends a rule, in place of one that differs only in its value.
func Add(rule Rule) Edit {
	return func(t Target, old Map) (_ Map, err error) {
		if rule.Tag, err = t.Taker.TagName(rule.Tag); err != nil {
			return nil, catalog.Errorf(catalog.ErrInvalid, "%w", err)
		}
		return append(slices.DeleteFunc(old, func(r Rule) bool {
			return r.From == rule.From && r.Tag == rule.Tag && strings.EqualFold(r.Match, rule.Match)
		}), rule), nil
	}
}

// Remove is the edit that drops the rule at a position, which counts from 1.
func Remove(position int) Edit {
	return func(t Target, old Map) (Map, error) {
		if position < 1 || position > len(old) {
			return nil, catalog.Errorf(catalog.ErrNotFound,
				"the tag map of %s has no rule %d: list it to see their numbers", t.Code, position)
		}
		return slices.Delete(old, position-1, position), nil
	}
}

// Edit checks and stores what edit makes of the target's map. See [catalog.Version] for read.
func (t Target) Edit(ctx context.Context, tx *engine.Tx, edit Edit, read []catalog.Version) (Map, error) {
	old, err := t.Rules(ctx, tx)
	if err = cmp.Or(err, old.Version().Check("the tag map of "+t.Code, read)); err != nil {
		return nil, err
	}
	rules, err := edit(t, old)
	if err != nil {
		return nil, err
	}
	if rules, err = rules.checked(t.Taker); err != nil {
		return nil, catalog.Errorf(catalog.ErrInvalid, "%w", err)
	}
	tx.Audit("source.tag-map", t.Code, fmt.Sprintf("%d rules", len(rules)))
	return rules, tagMaps.Put(tx, t.Code, rules)
}

// Forget removes the map of a source, and the memory of which tags were pushed to it.
func Forget(ctx context.Context, tx *engine.Tx, code string) error {
	tagMaps.Remove(tx, code)
	return tx.RemoveEntries(ctx, string(pushedTags)+code+"/")
}
