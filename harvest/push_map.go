package harvest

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
)

// A Written is one of the things that people write about an asset.
type Written string

// What a [TagRule] can read.
const (
	WrittenTags        Written = "tag"
	WrittenTerms       Written = "term"
	WrittenOwners      Written = "owner"
	WrittenDescription Written = "description"
)

// A TagRule turns something that people wrote in the catalogue into a tag at the source.
type TagRule struct {
	From Written `json:"from"`
	// Match is the label to look for, in any letter case. One that ends in * matches those
	// that start with the rest, and empty matches all.
	Match string `json:"match,omitempty"`
	// Tag is the name of the source's tag.
	Tag string `json:"tag"`
	// Value is what the tag is set to. Empty means the labels that matched, less what
	// stands before a *, joined by ", ".
	Value string `json:"value,omitempty"`
}

// A TagMap is the rules of one source. Where several give an asset the same tag, the first wins.
type TagMap []TagRule

// Version returns the version of the rules, in their order.
func (m TagMap) Version() catalog.Version { return catalog.VersionOf(append(TagMap{}, m...)) }

const (
	tagMaps     = engine.Shelf[TagMap]("tag-maps/")
	maxTagRules = 1000
)

func (r TagRule) valueFor(written catalog.Curation) string {
	labels := map[Written][]string{
		WrittenTags: written.Tags, WrittenTerms: written.Terms, WrittenOwners: written.Owners, WrittenDescription: {written.Description},
	}[r.From]
	prefix, open := strings.CutSuffix(cmp.Or(r.Match, "*"), "*")
	var matched []string
	for _, label := range labels {
		if open && len(label) > len(prefix) && strings.EqualFold(label[:len(prefix)], prefix) {
			matched = append(matched, strings.TrimSpace(label[len(prefix):]))
		} else if !open && strings.EqualFold(label, r.Match) {
			matched = append(matched, label)
		}
	}
	if len(matched) == 0 {
		return ""
	}
	return cmp.Or(r.Value, strings.Join(matched, ", "))
}

// tagsFor returns the values that the map gives an asset, by tag.
func (m TagMap) tagsFor(n *store.Node) map[string]string {
	if len(n.Notes) == 0 {
		return nil
	}
	tags, written := map[string]string{}, n.Curation()
	for _, rule := range m {
		if value := rule.valueFor(written); value != "" && tags[rule.Tag] == "" {
			tags[rule.Tag] = value
		}
	}
	return tags
}

// checked returns the map with each tag in its one spelling, and each rule once.
func (m TagMap) checked(taker connector.TagTaker) (rules TagMap, err error) {
	if len(m) > maxTagRules {
		return nil, fmt.Errorf("a tag map has at most %d rules", maxTagRules)
	}
	for _, rule := range m {
		if !slices.Contains([]Written{WrittenTags, WrittenTerms, WrittenOwners, WrittenDescription}, rule.From) {
			return nil, fmt.Errorf("a rule cannot read %q: use tag, term, owner or description", rule.From)
		}
		if rule.Tag, err = taker.TagName(rule.Tag); err != nil {
			return nil, err
		}
		if err := taker.CheckTagValue(rule.Value); err != nil {
			return nil, err
		}
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules, nil
}

func (h *Harvester) tagTaker(source Source) (connector.TagTaker, error) {
	c, err := h.connectors.Named(source.Connector)
	taker, ok := c.(connector.TagTaker)
	if err == nil && !ok {
		err = catalog.Errorf(catalog.ErrInvalid,
			"tags cannot be pushed to source %s: the %s connector only reads", source.Code, source.Connector)
	}
	return taker, err
}

func (h *Harvester) loadTagMap(
	ctx context.Context, from store.EntryReader, code string,
) (source Source, taker connector.TagTaker, rules TagMap, err error) {
	stored, err := loadSource(ctx, from, code)
	if err == nil {
		taker, err = h.tagTaker(stored.Source)
	}
	if err == nil {
		rules, _, err = tagMaps.Get(ctx, from, code)
	}
	return stored.Source, taker, rules, err
}

// TagMap returns the tag map of a source.
func (h *Harvester) TagMap(ctx context.Context, code string) (rules TagMap, err error) {
	err = h.core.Read(ctx, catalog.OpenSources, func(v *engine.View) error {
		_, _, rules, err = h.loadTagMap(ctx, v, code)
		return err
	})
	return rules, err
}

// SetTagMap replaces the tag map of a source. Nothing reaches the source until [Harvester.Push].
// See [catalog.Version] for read.
func (h *Harvester) SetTagMap(ctx context.Context, code string, rules TagMap, read ...catalog.Version) (TagMap, error) {
	return h.editTagMap(ctx, code, func(TagMap, connector.TagTaker) (TagMap, error) { return rules, nil }, read...)
}

// AddTagRule adds a rule at the end of a source's tag map, in place of one that differs only in its value.
func (h *Harvester) AddTagRule(ctx context.Context, code string, rule TagRule) (TagMap, error) {
	return h.editTagMap(ctx, code, func(rules TagMap, taker connector.TagTaker) (_ TagMap, err error) {
		if rule.Tag, err = taker.TagName(rule.Tag); err != nil {
			return nil, catalog.Errorf(catalog.ErrInvalid, "%w", err)
		}
		return append(slices.DeleteFunc(rules, func(r TagRule) bool {
			return r.From == rule.From && r.Tag == rule.Tag && strings.EqualFold(r.Match, rule.Match)
		}), rule), nil
	})
}

// RemoveTagRule removes the rule at a position, which counts from 1. The next push unsets what it set.
// See [catalog.Version] for read.
func (h *Harvester) RemoveTagRule(ctx context.Context, code string, position int, read ...catalog.Version) (TagMap, error) {
	return h.editTagMap(ctx, code, func(rules TagMap, _ connector.TagTaker) (TagMap, error) {
		if position < 1 || position > len(rules) {
			return nil, catalog.Errorf(catalog.ErrNotFound, "the tag map of %s has no rule %d: list it to see their numbers", code, position)
		}
		return slices.Delete(rules, position-1, position), nil
	}, read...)
}

func (h *Harvester) editTagMap(
	ctx context.Context, code string, edit func(TagMap, connector.TagTaker) (TagMap, error), read ...catalog.Version,
) (rules TagMap, err error) {
	err = h.core.Write(ctx, catalog.ManageSources, func(tx *engine.Tx) error {
		_, taker, old, err := h.loadTagMap(ctx, tx, code)
		if err = cmp.Or(err, old.Version().Check("the tag map of "+code, read)); err != nil {
			return err
		}
		if rules, err = edit(old, taker); err != nil {
			return err
		}
		if rules, err = rules.checked(taker); err != nil {
			return catalog.Errorf(catalog.ErrInvalid, "%w", err)
		}
		tx.Audit("source.tag-map", code, fmt.Sprintf("%d rules", len(rules)))
		return tagMaps.Put(tx, code, rules)
	})
	return rules, err
}

// PushGrants returns what to ask the administrator of a source for, so that its tags can be pushed.
func (h *Harvester) PushGrants(ctx context.Context, code string) (script string, err error) {
	err = h.core.Read(ctx, catalog.OpenSources, func(v *engine.View) error {
		source, taker, rules, err := h.loadTagMap(ctx, v, code)
		if err != nil {
			return err
		}
		var tags []string
		for _, rule := range rules {
			tags = append(tags, rule.Tag)
		}
		slices.Sort(tags)
		script = taker.TagGrants(source.config(), slices.Compact(tags))
		return nil
	})
	return script, err
}
