package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/packed"
)

var (
	changesTable = table{"changes", 1, []string{"chunk", "latest", "data"}}
	historyTable = table{"history", 2, []string{"record", "chunk"}}
)

func (r reader) Changes(ctx context.Context, q catalog.ChangeQuery) ([]catalog.Change, error) {
	var found []catalog.Change
	full := func() bool { return q.Limit > 0 && len(found) >= q.Limit }
	// How many changes a chunk will give is not known, so each round asks for more chunks.
	for after, wanted := int64(q.After), 2; ; wanted = min(4*wanted, 1024) {
		query, args := r.chunksQuery(q, after)
		var data sql.RawBytes
		got := 0
		err := r.each(ctx, query+limit(wanted), args, []any{&after, &data}, func() error {
			got++
			if full() {
				return nil
			}
			changes, err := store.UnpackChanges(data)
			for i := range changes {
				if c := &changes[i]; !full() && packed.Matches(q, c) {
					found = append(found, *c)
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if got < wanted || full() {
			return found, nil
		}
	}
}

func (r reader) chunksQuery(q catalog.ChangeQuery, after int64) (query string, args []any) {
	f := r.filter().and("chunk > ?", after)
	if q.Record != 0 {
		f.and("record = ?", int64(q.Record))
		return "SELECT chunk, (SELECT data FROM @changes c WHERE c.chunk = h.chunk) FROM @history h" +
			f.String() + " ORDER BY chunk", f.args
	}
	if !q.Since.IsZero() {
		f.and("latest >= ?", q.Since.UnixMicro())
	}
	return "SELECT chunk, data FROM @changes" + f.String() + " ORDER BY chunk", f.args
}

func (w *writer) appendChanges(ctx context.Context, b *packed.Batch) error {
	var chunks, history []any
	for _, chunk := range b.Changes {
		chunks = append(chunks, int64(chunk.Last), chunk.Latest, chunk.Data)
		for _, record := range chunk.Records {
			history = append(history, int64(record), int64(chunk.Last))
		}
	}
	if err := w.insert(ctx, changesTable, chunks); err != nil {
		return err
	}
	return w.insert(ctx, historyTable, history)
}

func (w *writer) removeChanges(ctx context.Context, b *catalog.Batch) error {
	through := b.RemoveChangesThrough
	if through == 0 {
		return nil
	}
	for _, name := range []string{"changes", "history"} {
		if err := w.remove(ctx, name, w.filter().and("chunk <= ?", int64(through))); err != nil {
			return err
		}
	}
	// The first chunk that is left may begin with changes that have to go.
	var chunk int64
	var data sql.RawBytes
	var changes []catalog.Change
	err := w.each(ctx, "SELECT chunk, data FROM @changes ORDER BY chunk LIMIT 1",
		nil, []any{&chunk, &data}, func() (err error) {
			changes, err = store.UnpackChanges(data)
			return err
		})
	first := slices.IndexFunc(changes, func(c catalog.Change) bool { return c.Cursor > through })
	if err != nil || first <= 0 {
		return err
	}
	return w.exec(ctx, "changes", "UPDATE @changes SET data = ? WHERE chunk = ?",
		store.PackChanges(changes[first:]), chunk)
}
