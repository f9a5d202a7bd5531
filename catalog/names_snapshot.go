package catalog

import (
	"io"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/scope"
)

// A Snapshot is what a source showed, and where its reader really looked; see package [snapshot].
type Snapshot = snapshot.Snapshot

// What a snapshot holds, from package [model].
type (
	Item       = model.Item
	Field      = model.Field
	Origin     = model.Origin
	Lineage    = model.Lineage
	Reference  = model.Reference
	Name       = model.Name
	Connection = model.Connection
	ColumnPair = model.ColumnPair
	Query      = model.Query
	Synonym    = model.Synonym
)

// NewSnapshot returns an empty snapshot of a source, read through filter.
func NewSnapshot(origin Origin, filter scope.Filter) *Snapshot { return snapshot.New(origin, filter) }

// ReadSnapshot reads what a snapshot's WriteTo wrote.
func ReadSnapshot(r io.Reader) (*Snapshot, error) { return snapshot.Read(r) }

// KeyIn returns the key of a place in a system.
func KeyIn(system string, place scope.Place) Key { return model.KeyIn(system, place) }
