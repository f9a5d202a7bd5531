package stitch

import (
	"context"
	"reflect"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/address"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
	"github.com/stocktake/stocktake/lineage/sqlparse"
)

// systems is the stored dictionary, by the code of the source that gave each entry.
const systems = engine.Shelf[address.System]("systems/")

// Register puts what a source says of its system into the dictionary. If that is news,
// every name that goes through a connection is resolved again.
func Register(ctx context.Context, tx *engine.Tx, source, system string, origin model.Origin) error {
	entry := address.System{Name: system, Technology: address.Technology(origin.Technology), IgnoreCase: origin.IgnoreCase}
	entry.Addresses = append(entry.Addresses, origin.Addresses...)
	known, _, err := systems.Get(ctx, tx, source)
	if err != nil || reflect.DeepEqual(known, entry) {
		return err
	}
	if err := systems.Put(tx, source, entry); err != nil {
		return err
	}
	return tx.TouchMentions(ctx, index.LabelCalling)
}

// DialectOf returns the SQL that a system speaks, which is generic unless one of its sources has said otherwise.
func DialectOf(ctx context.Context, from store.EntryReader, system string) (sqlparse.Dialect, error) {
	entries, err := systems.List(ctx, from, store.EntryQuery{})
	for _, entry := range entries {
		if dialect, err := sqlparse.ParseDialect(entry.Value.Technology); entry.Value.Name == system && err == nil {
			return dialect, nil
		}
	}
	return sqlparse.Generic, err
}

// RenameSystem keeps the dictionary and the aliases pointing at a system that was renamed.
func RenameSystem(ctx context.Context, tx *engine.Tx, from, to string) error {
	entries, err := systems.List(ctx, tx, store.EntryQuery{})
	for _, entry := range entries {
		if err == nil && entry.Value.Name == from {
			entry.Value.Name = to
			err = systems.Put(tx, entry.Name, entry.Value)
		}
	}
	if err != nil {
		return err
	}
	set, err := aliases.List(ctx, tx, store.EntryQuery{})
	for _, entry := range set {
		if err == nil && entry.Value.System == from {
			entry.Value.System = to
			err = aliases.Put(tx, entry.Name, entry.Value)
		}
	}
	return err
}
