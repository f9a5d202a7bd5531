package catalog

import (
	"context"
	"iter"
	"slices"

	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
	"github.com/stocktake/stocktake/internal/stream"
)

// ListOptions selects the assets of a listing. The zero value lists the children.
type ListOptions struct {
	// Recursive lists all descendants, each before what it holds.
	Recursive bool
	// Kind and Status, unless empty, keep only such assets. Deleted ones are listed
	// only if Status asks for them. [Missing] takes in those that have gone and that the
	// policy [Report] keeps present.
	Kind   Kind
	Status Status
	// Filter, unless empty, keeps only the assets that meet it.
	Filter Filter
	// After is the key of the last asset of the previous page.
	After Key
	// Limit is the most to list; zero means all.
	Limit int
}

func (o *ListOptions) wants(n *store.Node) bool { return engine.Listed(n, o.Kind, o.Status) }

// label returns the label of the records worth reading, if they are likely to be few.
func (o *ListOptions) label() string {
	switch {
	case !o.Recursive:
		return ""
	case o.Status != "" && o.Status != Present:
		return index.StatusLabel(o.Status)
	}
	return index.KindLabel(o.Kind)
}

// List yields what is under key; with no key, the systems. Columns come in the
// source's order and all else by name. It reads a page at a time and holds no
// transaction open while it yields, so the loop may write.
func (c *Catalog) List(ctx context.Context, key Key, options ListOptions) iter.Seq2[Asset, error] {
	return stream.Of(options.Limit, func(emit func(Asset) error) error {
		if err := engine.CheckStatus(options.Status); err != nil {
			return err
		}
		l := &lister{Catalog: c, options: options, emit: emit}
		return l.start(ctx, key)
	})
}

type lister struct {
	*Catalog
	options ListOptions
	emit    func(Asset) error
	// paths, unless nil, holds for each parent the only children worth reading.
	paths map[ID][]ID
}

func (l *lister) start(ctx context.Context, key Key) error {
	top := engine.Found{Record: &Record{}}
	top.Node = &top.Record.Node
	err := l.engine().Read(ctx, ViewAssets, func(v *engine.View) (err error) {
		if err := v.CheckKind(ctx, l.options.Kind); err != nil {
			return err
		}
		switch {
		case len(key) == 0:
		case l.options.Status == Deleted:
			top, err = v.LookupAny(ctx, key)
		default:
			top, err = v.Lookup(ctx, key)
		}
		if label := l.options.label(); err == nil && label != "" {
			l.paths, err = engine.PathsTo(ctx, v, label)
		}
		return err
	})
	if err != nil {
		return err
	}
	var after []string
	if len(l.options.After) > len(top.Key) {
		after = l.options.After[len(top.Key):]
	}
	return l.inside(ctx, top, after, true)
}

// inside lists the fields of an asset and then the records in it. The listing
// starts after the asset that the names in after lead to.
func (l *lister) inside(ctx context.Context, at engine.Found, after []string, holdsRecords bool) error {
	start := 0
	if len(after) > 0 {
		start = len(at.Record.Fields)
		if last := engine.FieldAt(at.Record, at.Node, after, false, func(*store.Node) bool { return true }); last != nil {
			start, after = 1+slices.IndexFunc(at.Record.Fields, func(n store.Node) bool { return n.ID == last.ID }), nil
		}
	}
	own := at.Key[:len(at.Key)-len(at.Record.KeyOf(at.Node, nil))]
	for i := start; i < len(at.Record.Fields); i++ {
		field := &at.Record.Fields[i]
		if !l.options.wants(field) || field.ID == at.ID || !l.options.Recursive && field.Parent != at.ID {
			continue
		}
		if key := at.Record.KeyOf(field, own); at.Key.Contains(key) {
			if err := l.emit(field.Asset(key)); err != nil {
				return err
			}
		}
	}
	if at.ID != at.Record.ID || !holdsRecords || l.paths != nil && l.paths[at.ID] == nil {
		return nil
	}
	return l.children(ctx, at, after)
}

func (l *lister) children(ctx context.Context, at engine.Found, after []string) error {
	kind := l.options.Kind
	q := RecordQuery{
		Parents: []ID{at.ID}, IDs: l.paths[at.ID], Limit: engine.PageSize,
		Fields: l.options.Recursive && !kind.Container() && !kind.Tabular(),
	}
	if l.options.Limit > 0 && kind == "" && l.options.Status == "" {
		q.Limit = min(q.Limit, l.options.Limit+1)
	}
	if len(after) > 0 {
		q.After = &store.Node{Name: after[0]}
	}
	for {
		page, holdsRecords, err := l.page(ctx, q)
		if err != nil {
			return err
		}
		for _, rec := range page {
			child := engine.Found{Node: &rec.Node, Record: rec, Key: at.Key.Child(rec.Name)}
			var rest []string
			if len(after) > 0 && rec.Name == after[0] {
				rest = after[1:]
			} else if l.options.wants(child.Node) {
				err = l.emit(child.Asset(child.Key))
			}
			if err == nil && l.options.Recursive && (rec.Status != Deleted || l.options.Status == Deleted) {
				err = l.inside(ctx, child, rest, holdsRecords)
			}
			if err != nil {
				return err
			}
		}
		if len(page) < q.Limit {
			return nil
		}
		q.After = &page[len(page)-1].Node
	}
}

// page also asks whether any of the records holds others, which saves a query for
// every table.
func (l *lister) page(ctx context.Context, q RecordQuery) (page []*Record, holdsRecords bool, err error) {
	err = l.engine().View(ctx, func(v *engine.View) error {
		if page, err = v.Records(ctx, q); err != nil || len(page) == 0 || !l.options.Recursive {
			return err
		}
		parents := make([]ID, len(page))
		for i, rec := range page {
			parents[i] = rec.ID
		}
		within, err := v.Records(ctx, RecordQuery{Parents: parents, Limit: 1})
		holdsRecords = len(within) > 0
		return err
	})
	return page, holdsRecords, err
}
