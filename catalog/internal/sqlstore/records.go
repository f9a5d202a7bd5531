package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/packed"
)

var recordsTable = table{"records", 1, []string{"id", "parent", "name", "folded", "head", "fields"}}

// maxSeeks bounds the pairs of a name and a parent that are looked up one by one.
const maxSeeks = 4096

const manyRows = 1000

func (r reader) Records(ctx context.Context, q catalog.RecordQuery) ([]*catalog.Record, error) {
	records, _, err := r.DigestedRecords(ctx, q)
	return records, err
}

// DigestedRecords implements [packed.Reader].
func (r reader) DigestedRecords(ctx context.Context, q catalog.RecordQuery) ([]*catalog.Record, packed.Digest, error) {
	return r.findRecords(ctx, recordQuery{RecordQuery: q})
}

// DigestOfRecords implements [packed.Reader].
func (r reader) DigestOfRecords(ctx context.Context, q catalog.RecordQuery) (packed.Digest, error) {
	_, digest, err := r.findRecords(ctx, recordQuery{RecordQuery: q, leavePacked: true})
	return digest, err
}

type recordQuery struct {
	catalog.RecordQuery
	// leavePacked gives nil for each record.
	leavePacked bool
}

func (r reader) findRecords(ctx context.Context, q recordQuery) ([]*catalog.Record, packed.Digest, error) {
	if none(q.IDs) || none(q.Parents) || none(q.Names) {
		return nil, 0, nil
	}
	ids, parents := numbers(q.IDs), numbers(q.Parents)
	byParents := ids == nil && q.Names == nil && len(parents) > 1
	laterPage := q.After != nil && q.Limit > 0
	if byParents && laterPage {
		// Sorting all the children anew for each page would be quadratic. Siblings
		// mostly have neighbouring ids, so the page is likely to lie just ahead.
		after := int64(q.After.ID)
		f := r.filter().and("id > ? AND id <= ?", after, after+int64(catalog.RecordID(2*int64(q.Limit))))
		page, digest, err := r.selectRecords(ctx, q, f.in("parent + 0", parents), "id")
		if err != nil || len(page) == q.Limit {
			return page, digest, err
		}
	}

	f := r.filter().in("id", ids)
	if ids == nil {
		manyPairs := len(parents) > 1 && len(q.Names) > 1 && len(parents)*len(q.Names) > maxSeeks
		f.inTexts("folded", q.Names).in(hiddenIf(manyPairs, "parent"), parents)
	} else {
		f.inTexts("substr(folded, 1)", q.Names).in("parent + 0", parents)
	}
	if len(parents) == 1 {
		order := "name, id"
		if ids != nil || q.Names != nil {
			order = "substr(name, 1), id"
		}
		if q.After != nil {
			f.and("("+order+") > (?, ?)", indexable(q.After.Name), int64(q.After.ID))
		}
		return r.selectRecords(ctx, q, f, order)
	}
	order := hiddenIf(ids == nil && (parents != nil || q.Names != nil), "id")
	if q.After != nil {
		f.and(order+" > ?", int64(q.After.ID))
	}
	childrenOnly := ids == nil && q.Names == nil && parents != nil
	if childrenOnly && q.Limit > manyRows {
		// Sorting the ids alone spares the database a copy of every head.
		return r.selectRecords(ctx, q, r.filter().and(
			"id IN (SELECT id FROM @records"+f.String()+" ORDER BY "+order+limit(q.Limit)+")", f.args...), "id")
	}
	return r.selectRecords(ctx, q, f, order)
}

func (r reader) selectRecords(
	ctx context.Context, q recordQuery, f *filter, order string,
) (records []*catalog.Record, digest packed.Digest, err error) {
	var head, fields sql.RawBytes
	columns, dest := "head", []any{&head}
	if q.Fields {
		columns, dest = "head, fields", []any{&head, &fields}
	}
	query := "SELECT " + columns + " FROM @records" + f.String() + " ORDER BY " + order + limit(q.Limit)
	err = r.each(ctx, query, f.args, dest, func() (err error) {
		var record *catalog.Record
		if !q.leavePacked {
			record, err = store.UnpackRecord(head, fields)
		}
		records = append(records, record)
		digest.Add(head)
		digest.Add(fields)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	return records, digest, nil
}

func (w *writer) writeRecords(ctx context.Context, b *packed.Batch) error {
	if len(b.Records)+len(b.Rest.RemoveRecords) == 0 {
		return nil
	}
	if ids := b.Rest.RemoveRecords; len(ids) > 0 {
		if err := w.remove(ctx, "records", w.filter().in("id", numbers(ids))); err != nil {
			return err
		}
	}
	added := make([]any, 0, len(b.Records)*len(recordsTable.columns))
	var replaced []any
	for _, r := range b.Records {
		rows := &added
		if r.Replaces {
			rows = &replaced
		}
		*rows = append(*rows, int64(r.ID), int64(r.Parent), indexable(r.Name), indexable(r.Folded), r.Head, r.Fields)
		w.index.lastRecord = max(w.index.lastRecord, r.ID)
	}
	if err := w.insert(ctx, recordsTable, added); err != nil {
		return err
	}
	if err := w.upsert(ctx, recordsTable, replaced); err != nil {
		return err
	}
	w.index.add(b.Postings)
	return w.flushPostingsIfFull(ctx)
}

// storedTerms returns the terms of the stored records that a batch replaces or removes.
func (w *writer) storedTerms(ctx context.Context, b *catalog.Batch) (map[catalog.ID][]store.Term, error) {
	ids := slices.Clone(b.RemoveRecords)
	for _, r := range b.Records {
		ids = append(ids, r.ID)
	}
	if len(ids) == 0 {
		return nil, nil
	}
	if err := w.openIndex(ctx); err != nil || slices.Min(ids) > w.index.lastRecord {
		return nil, err
	}
	terms := map[catalog.ID][]store.Term{}
	var head, fields sql.RawBytes
	f := w.filter().in("id", numbers(ids))
	return terms, w.each(ctx, "SELECT head, fields FROM @records"+f.String(), f.args, []any{&head, &fields}, func() error {
		record, err := store.UnpackRecord(head, fields)
		if err == nil {
			terms[record.ID] = record.Terms()
		}
		return err
	})
}
