package engine

import (
	"strings"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
)

// FieldAt follows names from one of the record's nodes down through its fields.
func FieldAt(
	r *store.Record, from *store.Node, names []string, ignoreCase bool, wanted func(*store.Node) bool,
) *store.Node {
	return FieldIndex(nil).At(r, from, names, ignoreCase, wanted)
}

// A FieldIndex finds many fields of wide records without a scan for each. While it is in use
// fields may be appended, but not renamed, moved or removed. A nil one always scans.
type FieldIndex map[*store.Record]*fieldsByName

type fieldsByName struct {
	indexed   int
	positions map[store.Location][]int // by folded name
}

// fewFields is how many are scanned sooner than indexed.
const fewFields = 32

// Near returns, in their order, at least the fields that are or were at a location in any letter case.
func (x FieldIndex) Near(r *store.Record, at store.Location) (near []*store.Node) {
	if x == nil || len(r.Fields) <= fewFields {
		for i := range r.Fields {
			if field := &r.Fields[i]; len(field.Former) > 0 || strings.EqualFold(field.Name, at.Name) {
				near = append(near, field)
			}
		}
		return near
	}
	if x[r] == nil {
		x[r] = &fieldsByName{positions: make(map[store.Location][]int, len(r.Fields))}
	}
	byName := x[r]
	for ; byName.indexed < len(r.Fields); byName.indexed++ {
		field := &r.Fields[byName.indexed]
		byName.add(store.Location{Parent: field.Parent, Name: field.Name})
		for _, former := range field.Former {
			byName.add(former)
		}
	}
	for _, i := range byName.positions[folded(at)] {
		near = append(near, &r.Fields[i])
	}
	return near
}

func (f *fieldsByName) add(at store.Location) {
	at = folded(at)
	f.positions[at] = append(f.positions[at], f.indexed)
}

func folded(at store.Location) store.Location {
	return store.Location{Parent: at.Parent, Name: model.Fold(at.Name)}
}

// At is [FieldAt].
func (x FieldIndex) At(
	r *store.Record, from *store.Node, names []string, ignoreCase bool, wanted func(*store.Node) bool,
) *store.Node {
	if len(names) == 0 {
		if wanted(from) {
			return from
		}
		return nil
	}
	at := store.Location{Parent: from.ID, Name: names[0]}
	for _, field := range Candidates(x.Near(r, at), at, ignoreCase) {
		if node := x.At(r, field, names[1:], ignoreCase, wanted); node != nil {
			return node
		}
	}
	return nil
}
