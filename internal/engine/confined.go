package engine

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// A confinedReader leaves out the records, mentions and changes that an actor may not view. Everything
// that reads for such an actor reads through it, so a new way to read hides them without being told to.
// Postings pass, since they only name records to read.
type confinedReader struct {
	store.Reader
	whole *View
	sight Sight
}

// filled reads pages until they have as many values to keep as a limit asks for. Read is given the
// size of the page, and the last value of the one before, or nil.
func filled[T any](
	limit int, read func(size int, after *T) ([]T, error), keep func([]T) ([]T, error),
) (kept []T, _ error) {
	size := 0
	if limit > 0 {
		size = max(limit, PageSize)
	}
	for after := (*T)(nil); ; {
		page, err := read(size, after)
		if err != nil {
			return nil, err
		}
		last := limit == 0 || len(page) < size
		if !last {
			after = new(page[size-1])
		}
		some, err := keep(page)
		kept = append(kept, some...)
		if err != nil || limit == 0 {
			return kept, err
		}
		if last || len(kept) >= limit {
			return kept[:min(len(kept), limit)], nil
		}
	}
}

func (r *confinedReader) Records(ctx context.Context, q store.RecordQuery) ([]*store.Record, error) {
	records, err := r.visibleRecords(ctx, q)
	if err == nil {
		err = r.concealCode(ctx, records)
	}
	if err != nil {
		return nil, err
	}
	return records, nil
}

func (r *confinedReader) visibleRecords(ctx context.Context, q store.RecordQuery) ([]*store.Record, error) {
	if len(q.Parents) == 1 && q.Names == nil {
		parent, err := r.whole.Peek(ctx, q.Parents[0])
		if err != nil {
			return nil, err
		}
		key := r.whole.Key(parent, q.Parents[0])
		if r.sight.Sees(key) {
			return r.Reader.Records(ctx, q)
		}
		q.Names = []string{} // which spares reading the siblings of a branch
		for _, branch := range r.sight {
			if key.Contains(branch) {
				q.Names = append(q.Names, model.Fold(branch[len(key)]))
			}
		}
	}
	return filled(q.Limit, func(size int, after **store.Record) ([]*store.Record, error) {
		q.Limit = size
		if after != nil {
			q.After = &(*after).Node
		}
		return r.Reader.Records(ctx, q)
	}, func(page []*store.Record) ([]*store.Record, error) {
		if err := r.whole.place(ctx, page...); err != nil {
			return nil, err
		}
		for i, rec := range page {
			page[i] = r.visible(rec, r.whole.RecordKey(rec.ID))
		}
		return slices.DeleteFunc(page, func(rec *store.Record) bool { return rec == nil }), nil
	})
}

// visible returns as much of a record as may be viewed, or nil.
func (r *confinedReader) visible(rec *store.Record, key model.Key) *store.Record {
	switch {
	case r.sight.Sees(key):
		return rec
	case !r.sight.Knows(key):
		return nil
	}
	bare := func(n *store.Node) store.Node {
		return store.Node{ID: n.ID, Parent: n.Parent, Kind: n.Kind, Name: n.Name, Status: n.Status, Former: n.Former}
	}
	way := &store.Record{Node: bare(&rec.Node)}
	for i := range rec.Fields {
		if field, key := &rec.Fields[i], rec.KeyOf(&rec.Fields[i], key); r.sight.Sees(key) {
			way.Fields = append(way.Fields, *field)
		} else if r.sight.Knows(key) {
			way.Fields = append(way.Fields, bare(field))
		}
	}
	return way
}

// keys returns a function that gives the key that each of some assets has today, or nil for one that is purged.
func (r *confinedReader) keys(ctx context.Context, ids []model.ID) (func(model.ID) model.Key, error) {
	records := make([]model.ID, len(ids))
	for i, id := range ids {
		records[i] = id.Record()
	}
	loaded, err := r.whole.Peek(ctx, records...)
	if err != nil {
		return nil, err
	}
	// The record settles it, unless a branch lies among its fields.
	inDoubt := slices.DeleteFunc(slices.Clone(ids), func(id model.ID) bool {
		key := r.whole.Key(loaded, id.Record())
		return id == id.Record() || r.sight.Sees(key) || !r.sight.Knows(key)
	})
	wholeRecords, err := r.whole.Load(ctx, inDoubt...)
	return func(id model.ID) model.Key {
		if wholeRecords[id.Record()] != nil {
			return r.whole.Key(wholeRecords, id)
		}
		return r.whole.Key(loaded, id.Record())
	}, err
}

func (r *confinedReader) Mentions(ctx context.Context, q store.MentionQuery) ([]*store.Mention, error) {
	return filled(q.Limit, func(size int, after **store.Mention) ([]*store.Mention, error) {
		q.Limit = size
		if after != nil {
			q.After = (*after).ID
		}
		return r.Reader.Mentions(ctx, q)
	}, func(page []*store.Mention) ([]*store.Mention, error) {
		isVisible, err := r.seesEnds(ctx, page)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(page, func(m *store.Mention) bool { return !isVisible(m) }), nil
	})
}

// seesEnds returns a function that reports whether both ends of one of the mentions may be viewed.
func (r *confinedReader) seesEnds(ctx context.Context, mentions []*store.Mention) (func(*store.Mention) bool, error) {
	var ends []model.ID
	for _, m := range mentions {
		ends = append(ends, m.From.Asset, m.To.Asset)
	}
	keyOf, err := r.keys(ctx, ends)
	return func(m *store.Mention) bool {
		return r.sight.Sees(keyOf(m.From.Asset)) && r.sight.Sees(keyOf(m.To.Asset))
	}, err
}

func (r *confinedReader) Changes(ctx context.Context, q store.ChangeQuery) ([]model.Change, error) {
	return filled(q.Limit, func(size int, after *model.Change) ([]model.Change, error) {
		q.Limit = size
		if after != nil {
			q.After = after.Cursor
		}
		return r.Reader.Changes(ctx, q)
	}, func(page []model.Change) (kept []model.Change, _ error) {
		var assets []model.ID
		for i := range page {
			assets = append(assets, page[i].Asset, page[i].Other)
		}
		keyOf, err := r.keys(ctx, assets)
		if err != nil {
			return nil, err
		}
		for _, change := range page {
			if shown, some := r.visibleChange(change, keyOf); some {
				kept = append(kept, shown)
			}
		}
		return kept, nil
	})
}

// visibleChange goes by where assets are today. Of a link to a hidden one, it says only that there is one.
func (r *confinedReader) visibleChange(c model.Change, keyOf func(model.ID) model.Key) (_ model.Change, some bool) {
	key := keyOf(c.Asset)
	if key == nil {
		key = c.Key
	}
	own := r.sight.Sees(key)
	if isCode(c.Field) {
		c = c.Checked()
		ConcealCode(&c.Line)
	}
	if c.Op != model.OpLink && c.Op != model.OpUnlink {
		return r.withoutHiddenPlaces(c), own
	}
	other := r.sight.Sees(keyOf(c.Other))
	if own == other {
		return r.withoutHiddenPlaces(c), own
	}
	c = c.Checked() // since the check is of what is about to be hidden
	switch hidden := model.HiddenKey(0); {
	case other:
		c.Key, c.Kind, c.Asset, c.Cause = hidden, "", 0, nil
	case c.Op == model.OpLink:
		c.New, c.Other = hidden.String(), 0
	default:
		c.Old, c.Other = hidden.String(), 0
	}
	c.Reason, c.Source = "", ""
	return r.withoutHiddenPlaces(c), true
}

// withoutHiddenPlaces conceals the keys that assets had before they came into view.
func (r *confinedReader) withoutHiddenPlaces(c model.Change) model.Change {
	shown := c
	shown.Key = r.sight.Conceal(c.Key)
	if c.Cause != nil {
		shown.Cause = r.sight.Conceal(c.Cause)
	}
	if c.Op == model.OpRename || c.Op == model.OpLink || c.Op == model.OpUnlink {
		for _, text := range []*string{&shown.Old, &shown.New} {
			if key, err := model.ParseKey(*text); err == nil && len(key) > 0 && !r.sight.Knows(key) {
				*text, shown.Cursor, shown.Reason = model.HiddenKey(0).String(), c.Checked().Cursor, ""
			}
		}
	}
	return shown
}
