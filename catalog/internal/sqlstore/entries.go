package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"strconv"

	"github.com/stocktake/stocktake/catalog"
)

var entriesTable = table{"entries", 1, []string{"key", "whole_key", "value"}}

func (r reader) Entries(ctx context.Context, q catalog.EntryQuery) (entries []catalog.Entry, err error) {
	if none(q.Keys) {
		return nil, nil
	}
	f := r.filter().inTexts("key", q.Keys).startsWith("key", q.Prefix)
	if len(q.Prefix) > maxIndexed {
		f.and("substr(whole_key, 1, "+strconv.Itoa(len(q.Prefix))+") = ?", []byte(q.Prefix))
	}
	beyond, order := "key > ?", "key"
	if q.Reverse {
		beyond, order = "key < ?", "key DESC"
	}
	if q.After != "" {
		f.and(beyond, indexable(q.After))
	}
	var key, wholeKey, value sql.RawBytes
	columns, dest := "key, whole_key", []any{&key, &wholeKey}
	if !q.KeysOnly {
		columns, dest = columns+", value", append(dest, &value)
	}
	query := "SELECT " + columns + " FROM @entries" + f.String() + " ORDER BY " + order + limit(q.Limit)
	err = r.each(ctx, query, f.args, dest, func() error {
		entry := catalog.Entry{Key: cmp.Or(string(wholeKey), string(key))}
		if !q.KeysOnly {
			entry.Value = append([]byte{}, value...) // never nil, which would mean removed
		}
		entries = append(entries, entry)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}

func (w *writer) writeEntries(ctx context.Context, b *catalog.Batch) error {
	var removed []string
	var rows []any
	for _, e := range b.Entries {
		switch {
		case e.Value == nil:
			removed = append(removed, e.Key)
		case len(e.Key) > maxIndexed:
			rows = append(rows, indexable(e.Key), []byte(e.Key), e.Value)
		default:
			rows = append(rows, []byte(e.Key), []byte{}, e.Value)
		}
	}
	if removed != nil {
		if err := w.remove(ctx, "entries", w.filter().inTexts("key", removed)); err != nil {
			return err
		}
	}
	if rows == nil {
		return nil
	}
	return w.upsert(ctx, entriesTable, rows)
}
