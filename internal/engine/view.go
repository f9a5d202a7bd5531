package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/search/index"
)

const (
	// PageSize is how many records the engine reads or writes at a time.
	PageSize = 500
	// cachedNodes bounds the records that a view keeps unpacked.
	cachedNodes = 10_000
)

// A View reads the stored form within one transaction, and remembers enough to make
// keys cheap. It is for one goroutine.
type View struct {
	store.Reader

	locations map[model.ID]store.Location
	records   map[model.ID]*store.Record
	nodes     int // in records
	// fields is set only in a view that changes no record.
	fields FieldIndex

	clock      func() time.Time
	authorizer Authorizer
	rights     model.Rights
	rightsOf   model.Actor
	// laterEntries holds, in a Tx, the entries read that have members which this release does not know.
	laterEntries map[string][]byte
}

func (c *Core) newView(r store.Reader) *View {
	return &View{
		Reader: r, clock: c.config.Now, authorizer: c.config.Authorizer,
		locations: map[model.ID]store.Location{}, records: map[model.ID]*store.Record{},
	}
}

// Time returns the time by the catalogue's clock, or by the system's in a view that has no catalogue.
func (v *View) Time() time.Time {
	if v.clock == nil {
		return time.Now()
	}
	return v.clock()
}

// ViewOf returns the view that a reader is, or else a new one of it that checks no permission.
func ViewOf(r store.Reader) *View {
	if v, ok := r.(*View); ok {
		return v
	}
	return new(Core).newView(r)
}

// Records is [Reader.Records] that notes where the containers among them are, since the keys of
// what they hold are often wanted next.
func (v *View) Records(ctx context.Context, q store.RecordQuery) ([]*store.Record, error) {
	records, err := v.Reader.Records(ctx, q)
	for _, rec := range records {
		if rec.Kind.Container() {
			v.locations[rec.ID] = store.Location{Parent: rec.Parent, Name: strings.Clone(rec.Name)}
		}
	}
	return records, err
}

// Loaded is a set of whole records by id.
type Loaded map[model.ID]*store.Record

// Node returns the asset with the given id, or nil.
func (l Loaded) Node(id model.ID) *store.Node {
	if rec := l[id.Record()]; rec != nil {
		return rec.Find(id)
	}
	return nil
}

// Load returns the whole records that hold the given assets, as far as they exist,
// and makes their keys known. Records may be shared with other calls: put one
// that you change before loading again.
func (v *View) Load(ctx context.Context, ids ...model.ID) (Loaded, error) {
	loaded := make(Loaded, min(len(ids), PageSize))
	var wanted []model.ID
	for _, id := range ids {
		if rec := v.records[id.Record()]; rec != nil {
			loaded[rec.ID] = rec
		} else if id != 0 {
			wanted = append(wanted, id.Record())
		}
	}
	if len(wanted) > 0 {
		slices.Sort(wanted)
		records, err := v.Records(ctx, store.RecordQuery{IDs: slices.Compact(wanted), Fields: true})
		if err != nil {
			return nil, err
		}
		v.keep(records)
		for _, rec := range records {
			loaded[rec.ID] = rec
		}
	}
	records := make([]*store.Record, 0, len(loaded))
	for _, rec := range loaded {
		records = append(records, rec)
	}
	return loaded, v.place(ctx, records...)
}

// keep remembers whole records that have just been read. One that is known stays, since it may be shared.
func (v *View) keep(records []*store.Record) {
	v.forgetPast(cachedNodes)
	for _, rec := range records {
		if v.records[rec.ID] == nil {
			v.records[rec.ID] = rec
			v.nodes += 1 + len(rec.Fields)
		}
	}
}

// MakeRoom comes before work that loads the same records several times, so that they stay at hand throughout.
func (v *View) MakeRoom() { v.forgetPast(cachedNodes / 8) }

func (v *View) forgetPast(nodes int) {
	if v.nodes > nodes {
		clear(v.records)
		v.nodes = 0
	}
}

// Peek is Load for reading only: a record comes without its fields unless one of
// them is asked for.
func (v *View) Peek(ctx context.Context, ids ...model.ID) (Loaded, error) {
	loaded, err := v.Load(ctx, slices.DeleteFunc(slices.Clone(ids), func(id model.ID) bool {
		return id == id.Record() && v.records[id] == nil
	})...)
	if err != nil {
		return nil, err
	}
	wanted := slices.DeleteFunc(slices.Clone(ids), func(id model.ID) bool {
		return id != id.Record() || loaded[id] != nil
	})
	if len(wanted) == 0 {
		return loaded, nil
	}
	slices.Sort(wanted)
	heads, err := v.Records(ctx, store.RecordQuery{IDs: slices.Compact(wanted)})
	if err != nil {
		return nil, err
	}
	loaded, v.locations = withRoom(loaded, len(heads)), withRoom(v.locations, len(heads))
	for _, head := range heads {
		loaded[head.ID] = head
	}
	return loaded, v.place(ctx, heads...)
}

// KnowKeys makes the keys of records known, and reads only those whose keys are not.
func (v *View) KnowKeys(ctx context.Context, records ...model.ID) error {
	_, err := v.Peek(ctx, slices.DeleteFunc(slices.Clone(records), func(id model.ID) bool {
		_, known := v.unknownAbove(id)
		return known
	})...)
	return err
}

// withRoom spares a map that is about to gain many entries from growing step by step.
func withRoom[M ~map[model.ID]V, V any](m M, more int) M {
	if more <= len(m) {
		return m
	}
	larger := make(M, len(m)+more+more/8)
	maps.Copy(larger, m)
	return larger
}

// place makes the keys of records known, by reading what lies above them.
func (v *View) place(ctx context.Context, records ...*store.Record) error {
	for len(records) > 0 {
		for _, rec := range records {
			v.locations[rec.ID] = store.Location{Parent: rec.Parent, Name: rec.Name}
		}
		var parents []model.ID
		for _, rec := range records {
			if above, known := v.unknownAbove(rec.Parent); !known {
				parents = append(parents, above)
			}
		}
		if len(parents) == 0 {
			break
		}
		slices.Sort(parents)
		parents = slices.Compact(parents)
		var err error
		if records, err = v.Records(ctx, store.RecordQuery{IDs: parents}); err != nil {
			return err
		}
		if len(records) != len(parents) {
			return fmt.Errorf("the store is damaged: it lacks one of the parents %v", parents)
		}
	}
	return nil
}

// unknownAbove returns the first of id and its ancestors whose location is not known.
func (v *View) unknownAbove(id model.ID) (unknown model.ID, allKnown bool) {
	for depth := 0; id != 0 && depth <= model.MaxDepth; depth++ {
		location, ok := v.locations[id]
		if !ok {
			return id, false
		}
		id = location.Parent
	}
	return 0, true
}

// RecordKey returns the key of a record that came from Load or Peek.
func (v *View) RecordKey(id model.ID) model.Key {
	key := make(model.Key, 0, 5)
	for id != 0 && len(key) <= model.MaxDepth {
		location := v.locations[id]
		key, id = append(key, location.Name), location.Parent
	}
	slices.Reverse(key)
	return slices.Clip(key)
}

// Key returns the key of any asset among loaded records, or nil.
func (v *View) Key(loaded Loaded, id model.ID) model.Key {
	node := loaded.Node(id)
	if node == nil {
		return nil
	}
	return loaded[id.Record()].KeyOf(node, v.RecordKey(id.Record()))
}

// Each calls fn with each of the given records, whole and with its key, reading a
// page at a time. The ids are of records, and each stands once.
func (v *View) Each(ctx context.Context, ids []model.ID, fn func(*store.Record, model.Key) error) error {
	for page := range slices.Chunk(ids, PageSize) {
		loaded, err := v.Load(ctx, page...)
		if err != nil {
			return err
		}
		for _, id := range page {
			if rec := loaded[id]; rec != nil {
				if err := fn(rec, v.RecordKey(id)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Descend calls visit with the head of every record beneath the given ones, parents
// before children. It looks inside only those for which visit returns true.
func (v *View) Descend(ctx context.Context, parents []model.ID, visit func(*store.Record) bool) error {
	for len(parents) > 0 {
		var next []model.ID
		for page := range slices.Chunk(parents, 10*PageSize) {
			err := v.Pages(ctx, store.RecordQuery{Parents: page, Limit: 10 * PageSize}, func(records []*store.Record) error {
				for _, rec := range records {
					if visit(rec) {
						next = append(next, rec.ID)
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		parents = next
	}
	return nil
}

// Pages calls fn with all that q selects, q.Limit records at a time.
func (v *View) Pages(ctx context.Context, q store.RecordQuery, fn func([]*store.Record) error) error {
	for {
		records, err := v.Records(ctx, q)
		if err != nil || len(records) == 0 {
			return err
		}
		last := records[len(records)-1]
		q.After = &store.Node{ID: last.ID, Name: last.Name}
		if err := fn(records); err != nil || len(records) < q.Limit {
			return err
		}
	}
}

// Labelled returns the sorted ids of the records that have any of the labels.
func (v *View) Labelled(ctx context.Context, labels ...string) ([]model.ID, error) {
	if len(labels) == 0 {
		return nil, nil
	}
	var ids []model.ID
	err := v.Postings(ctx, store.TermQuery{Terms: labels}, func(record model.ID, _ uint8) { ids = append(ids, record) })
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// Formerly returns the heads of the records that once had one of these names.
func (v *View) Formerly(ctx context.Context, names ...string) ([]*store.Record, error) {
	labels := make([]string, len(names))
	for i, name := range names {
		labels[i] = index.FormerLabel(name)
	}
	ids, err := v.Labelled(ctx, labels...)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return v.Records(ctx, store.RecordQuery{IDs: ids})
}
