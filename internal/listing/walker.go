package listing

import (
	"context"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/filter"
)

// A walker goes through the tree depth first. It can stop anywhere, and go on in another view.
type walker struct {
	selection *filter.Selection
	recursive bool
	topmost   bool
	// route is nil if every record is worth reading.
	route *route
	stack []frame
	// admitted has the assets that were met and not yet returned.
	admitted []engine.Found
	// read counts the records so far, and pageSize is how many to ask for next.
	read, pageSize int
}

// A frame is a record whose children are being walked.
type frame struct {
	id  model.ID
	key model.Key
	// after leads from here to the asset after which the walk began, until that is passed.
	after []string
	page  []*store.Record
	// last is that of the pages so far, and done is set if no page follows.
	last *store.Node
	done bool
	// holdsRecords is set if some record of the page may.
	holdsRecords bool
	// children is set once the route was asked.
	children children
	asked    *route
}

// begin starts inside an asset, and after the one at a key unless that is empty.
func (w *walker) begin(top engine.Found, after model.Key) {
	w.enter(top, after[min(len(after), len(top.Key)):], true)
}

// enter meets the fields of an asset, and goes on to the records in it. It starts after the asset that
// the names lead to.
func (w *walker) enter(at engine.Found, after []string, holdsRecords bool) {
	fields := at.Record.Fields
	if len(after) > 0 {
		fields = nil
		if last := engine.FieldAt(at.Record, at.Node, after, false, func(*store.Node) bool { return true }); last != nil {
			position := slices.IndexFunc(at.Record.Fields, func(n store.Node) bool { return n.ID == last.ID })
			fields, after = at.Record.Fields[position+1:], nil
		}
	}
	if w.route != nil && !w.route.Fields.Has(at.ID) {
		fields = nil
	}
	own := at.Key[:len(at.Key)-len(at.Record.KeyOf(at.Node, nil))]
	for i := range fields {
		field := &fields[i]
		inReach := field.ID != at.ID && (w.recursive || field.Parent == at.ID)
		if !inReach || !engine.Listed(field, w.selection.Kind, w.selection.Status) {
			continue
		}
		if field.Parent != at.ID && w.stopsAt(at.Record.Find(field.Parent)) {
			continue
		}
		if key := at.Record.KeyOf(field, own); at.Key.Contains(key) {
			w.meet(engine.Found{Node: field, Record: at.Record, Key: key})
		}
	}
	if at.ID != at.Record.ID || !holdsRecords {
		return
	}
	f := frame{id: at.ID, key: at.Key, after: after}
	if len(after) > 0 {
		f.last = &store.Node{Name: after[0]}
	}
	w.stack = append(w.stack, f)
}

// stopsAt reports whether an asset stands for all that is inside it.
func (w *walker) stopsAt(n *store.Node) bool {
	return w.topmost && engine.Listed(n, w.selection.Kind, w.selection.Status)
}

func (w *walker) meet(asset engine.Found) {
	if w.selection.Admits(asset) {
		w.admitted = append(w.admitted, asset)
	}
}

// next returns about as many admitted assets as are wanted, or fewer if it has read a page of records.
func (w *walker) next(ctx context.Context, v *engine.View, wanted int) ([]engine.Found, error) {
	for start := w.read; len(w.stack) > 0 && len(w.admitted) < wanted; {
		f := &w.stack[len(w.stack)-1]
		switch {
		case len(f.page) > 0:
			w.step(f)
		case f.done:
			w.stack = w.stack[:len(w.stack)-1]
		case w.read-start >= engine.PageSize:
			wanted = 0
		default:
			if err := w.turnPage(ctx, v, f); err != nil {
				return nil, err
			}
		}
	}
	admitted := w.admitted
	w.admitted = nil
	return admitted, nil
}

// step meets the next record of a frame, and enters it.
func (w *walker) step(f *frame) {
	rec := f.page[0]
	f.page = f.page[1:]
	child := engine.Found{Node: &rec.Node, Record: rec, Key: f.key.Child(rec.Name)}
	var rest []string
	if len(f.after) > 0 && rec.Name == f.after[0] {
		rest = f.after[1:]
	} else if w.route == nil || w.route.Heads.Has(rec.ID) {
		w.meet(child)
	}
	listable := rec.Status != model.Deleted || w.selection.Status == model.Deleted
	if w.recursive && !w.stopsAt(&rec.Node) && listable {
		w.enter(child, rest, f.holdsRecords && (w.route == nil || w.route.leadsThrough(rec.ID)))
	}
}

func (w *walker) turnPage(ctx context.Context, v *engine.View, f *frame) (err error) {
	if f.asked != w.route {
		if f.children, err = w.route.children(ctx, v, f.id); err != nil {
			return err
		}
		f.asked = w.route
	}
	kind := w.selection.Kind
	// The walk may have to start after a field, whether or not it keeps any.
	fieldsMatter := !f.children.headsOnly || len(f.after) > 0
	q := store.RecordQuery{
		Parents: []model.ID{f.id}, IDs: f.children.ids, After: f.last, Limit: w.pageSize,
		Fields: w.recursive && !kind.Container() && !kind.Tabular() && fieldsMatter,
	}
	if f.page, err = v.Records(ctx, q); err != nil {
		return err
	}
	w.read += len(f.page)
	if f.done = len(f.page) < q.Limit; !f.done {
		f.last, w.pageSize = &f.page[len(f.page)-1].Node, min(2*w.pageSize, engine.PageSize)
	}
	if f.holdsRecords = w.route != nil; f.holdsRecords || !w.recursive || len(f.page) == 0 {
		return nil
	}
	// Asking once for the page saves a query for every table.
	parents := make([]model.ID, len(f.page))
	for i, rec := range f.page {
		parents[i] = rec.ID
	}
	within, err := v.Records(ctx, store.RecordQuery{Parents: parents, Limit: 1})
	f.holdsRecords = len(within) > 0
	return err
}
