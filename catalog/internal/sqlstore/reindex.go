package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/packed"
)

// versionTerm has one row among the postings, with no records, whose block is the version of the
// index. That of version 1 has none. A table of its own would lack the grants that the others were given.
const (
	versionTerm  = "#version"
	versionQuery = "SELECT coalesce(max(block), 1) FROM @postings WHERE term = ?"
)

// UpdateIndex rebuilds the postings and the labels unless they are of [catalog.IndexVersion], in
// which case it writes nothing. The rebuild is one transaction: others see the old index, whole,
// until it commits, and a process that dies leaves it to the next.
func (s *Store) UpdateIndex(ctx context.Context) error {
	var current bool
	err := s.view(ctx, func(r reader) (err error) {
		current, err = r.indexIsCurrent(ctx)
		return err
	})
	if err != nil || current {
		return err
	}
	err = s.update(ctx, func(w *writer) error {
		// Another process may have done it while this one waited for its turn.
		if current, err := w.indexIsCurrent(ctx); err != nil || current {
			return err
		}
		return w.rebuildIndex(ctx)
	})
	if err != nil {
		return fmt.Errorf("rebuilding the search index, which needs the right to write: %w", err)
	}
	return nil
}

// indexIsCurrent is asked in each transaction that uses the index, since a process of another
// release may have rebuilt it after this one opened the store.
func (t *tx) indexIsCurrent(ctx context.Context) (bool, error) {
	if t.indexVersion == 0 {
		err := t.each(ctx, versionQuery, []any{indexable(versionTerm)}, []any{&t.indexVersion}, func() error { return nil })
		if err != nil {
			return false, err
		}
	}
	return t.indexVersion == store.IndexVersion, nil
}

// claimIndex makes the index one that this release may change. Of two releases that run side by
// side the later wins, or else they would rebuild it in turns.
func (w *writer) claimIndex(ctx context.Context) error {
	switch err := w.openIndex(ctx); {
	case err != nil || w.indexVersion == store.IndexVersion:
		return err
	case w.indexVersion > store.IndexVersion:
		return fmt.Errorf("%w, which rebuilt its search index while this one was running: upgrade this one",
			catalog.ErrNewerStore)
	}
	return w.rebuildIndex(ctx)
}

func (w *writer) rebuildIndex(ctx context.Context) error {
	// PostgreSQL's TRUNCATE would empty the tables for views that are under way, too.
	for _, name := range []string{"postings", "labels"} {
		if err := w.remove(ctx, name, w.filter()); err != nil {
			return err
		}
	}
	w.index = postingBuffer{edits: map[int64]map[string]*[]byte{}}
	postings := packed.Postings{}
	err := w.eachRecord(ctx, func(r *catalog.Record) {
		postings.Change(r.ID, nil, r.Terms())
		w.index.lastRecord = r.ID
	}, func(ctx context.Context) error {
		w.index.add(postings)
		clear(postings)
		return w.flushPostingsIfFull(ctx)
	})
	if err != nil {
		return err
	}
	err = w.mentionPages(ctx, catalog.MentionQuery{}, func(page []*catalog.Mention) (bool, error) {
		return true, w.insert(ctx, labelsTable, labelRows(page))
	})
	if err != nil {
		return err
	}
	w.indexVersion = store.IndexVersion
	return w.insert(ctx, postingsTable, []any{indexable(versionTerm), w.indexVersion, []byte{}})
}

// eachRecord calls visit with every record, and pause between pages, when the store may be used.
func (r reader) eachRecord(ctx context.Context, visit func(*catalog.Record), pause func(context.Context) error) error {
	query := "SELECT id, head, fields FROM @records WHERE id > ? ORDER BY id" + limit(recordsPerStep)
	var after int64
	var head, fields sql.RawBytes
	for {
		got := 0
		err := r.each(ctx, query, []any{after}, []any{&after, &head, &fields}, func() error {
			got++
			record, err := store.UnpackRecord(head, fields)
			if err == nil {
				visit(record)
			}
			return err
		})
		if err == nil {
			err = pause(ctx)
		}
		if err != nil || got < recordsPerStep {
			return err
		}
	}
}

// mentionPages calls visit with the mentions that q selects by all but its labels and its limit,
// for as long as visit wants more.
func (r reader) mentionPages(
	ctx context.Context, q catalog.MentionQuery, visit func([]*catalog.Mention) (more bool, err error),
) error {
	q.Labels, q.Limit = nil, recordsPerStep
	for {
		page, err := r.Mentions(ctx, q)
		if err != nil {
			return err
		}
		if more, err := visit(page); err != nil || !more || len(page) < q.Limit {
			return err
		}
		q.After = page[len(page)-1].ID
	}
}

// scanPostings answers without the index, slowly, where that is another release's.
func (r reader) scanPostings(ctx context.Context, q catalog.TermQuery, found func(catalog.ID, uint8)) error {
	wanted := setOf(q.Terms)
	return r.eachRecord(ctx, func(record *catalog.Record) {
		for _, term := range record.Terms() {
			if wanted[term.Text] || q.Prefix != "" && strings.HasPrefix(term.Text, q.Prefix) {
				found(record.ID, term.Weight)
			}
		}
	}, r.ready)
}

// scanLabels does for a query by label what scanPostings does for one by term.
func (r reader) scanLabels(ctx context.Context, q catalog.MentionQuery) (found []*catalog.Mention, err error) {
	wanted := setOf(q.Labels)
	full := func() bool { return q.Limit > 0 && len(found) >= q.Limit }
	err = r.mentionPages(ctx, q, func(page []*catalog.Mention) (bool, error) {
		for _, m := range page {
			if !full() && slices.ContainsFunc(m.Labels(), func(label string) bool { return wanted[label] }) {
				found = append(found, m)
			}
		}
		return !full(), nil
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}
