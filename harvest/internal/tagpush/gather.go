package tagpush

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/scope"
)

// pushedTags holds what pushes have set, under the source's code, its server and the record's id.
const pushedTags = engine.Shelf[ours]("pushed-tags/")

// ours gives, for each asset of one record and each tag, the values that a push may have
// left there. There are two only while one is being written, or if the push died then.
type ours map[catalog.ID]map[string][]string

func (o ours) set(asset catalog.ID, tag string, values ...string) {
	if o[asset] == nil {
		o[asset] = map[string][]string{}
	}
	o[asset][tag] = values
	if len(values) == 0 {
		delete(o[asset], tag)
	}
	if len(o[asset]) == 0 {
		delete(o, asset)
	}
}

// A pushItem is an item that has, or had, tags to push.
type pushItem struct {
	connector.Taggable
	id     catalog.ID
	assets []pushAsset
	ours   ours
}

// A pushAsset is an item itself, or one of its columns.
type pushAsset struct {
	id     catalog.ID
	key    catalog.Key
	kind   catalog.Kind
	column string
	wanted map[string]string
}

func (p *Pusher) gather(ctx context.Context, v *engine.View) error {
	rules, err := p.target.Rules(ctx, v)
	if err != nil {
		return err
	}
	shelved, err := pushedTags.List(ctx, v, catalog.EntryQuery{Prefix: p.shelf})
	if err != nil {
		return err
	}
	if len(rules)+len(shelved) == 0 {
		return catalog.Errorf(catalog.ErrInvalid, "source %s has no tag map: add a rule to it first", p.target.Code)
	}
	earlier := map[string]ours{}
	for _, entry := range shelved {
		earlier[entry.Name] = entry.Value
	}
	system, err := v.Lookup(ctx, catalog.Key{p.target.System})
	if err != nil {
		return fmt.Errorf("sync source %s before pushing to it: %w", p.target.Code, err)
	}
	ids, err := v.RecordsIn(ctx, system)
	if err != nil {
		return err
	}
	err = v.Each(ctx, ids[1:], func(rec *catalog.Record, key catalog.Key) error {
		item := pushItem{id: rec.ID, ours: ours{}}
		maps.Copy(item.ours, earlier[p.shelf+rec.ID.String()])
		consider := func(n *store.Node, column string) {
			wanted, claim := rules.tagsFor(n), n.Claim(p.target.Code)
			if len(wanted)+len(item.ours[n.ID]) == 0 || n.Status != catalog.Present || claim == nil || claim.Absence != nil {
				return
			}
			if key := rec.KeyOf(n, key); p.target.Filter.Locate(key.Place()) == scope.Inside {
				item.assets = append(item.assets, pushAsset{n.ID, key, n.Kind, column, wanted})
			}
		}
		consider(&rec.Node, "")
		for i := range rec.Fields {
			if field := &rec.Fields[i]; field.Parent == rec.ID {
				consider(field, field.Name)
			}
		}
		if len(item.assets) > 0 {
			item.Taggable = connector.Taggable{Place: key.Place(), Kind: rec.Kind, TableType: rec.Attributes().Get(catalog.AttrTableType)}
			p.items = append(p.items, item)
		}
		return nil
	})
	slices.SortFunc(p.items, func(a, b pushItem) int { return slices.Compare(a.Place, b.Place) })
	return err
}
