package engine

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/packed"
)

// A readLog is a reader that remembers each query with a digest of its answer.
type readLog struct {
	from store.Reader
	// revised are the reads of what cannot change without a new revision, and others the rest.
	revised, others []loggedRead
	// whole has the records that were read by id, with their fields.
	whole map[model.ID]bool
	// rough is set while reads of records need no check.
	rough bool
}

type loggedRead struct {
	digest uint64
	again  func(context.Context, store.Reader) (uint64, error)
}

// check fails with [ErrOutdated] unless every query gives the same answer again.
func (l *readLog) check(ctx context.Context, now store.Reader, revised bool) error {
	reads := l.others
	if revised {
		reads = slices.Concat(reads, l.revised)
	}
	for _, read := range reads {
		digest, err := read.again(ctx, now)
		if err != nil {
			return err
		}
		if digest != read.digest {
			return ErrOutdated
		}
	}
	return nil
}

// A digested is a query, whose lists nobody else may hold, that sums up its answer.
type digested[T any] func(context.Context, store.Reader) ([]T, packed.Digest, error)

// logged runs a query and adds it to a log.
func logged[T any](ctx context.Context, from store.Reader, log *[]loggedRead, query digested[T]) ([]T, error) {
	values, digest, err := query(ctx, from)
	*log = append(*log, loggedRead{uint64(digest), func(ctx context.Context, now store.Reader) (uint64, error) {
		_, digest, err := query(ctx, now)
		return uint64(digest), err
	}})
	return values, err
}

// digesting sums up the answer of a query by packing it.
func digesting[Q, T any](
	query func(store.Reader, context.Context, Q) ([]T, error), q Q, bytesOf func(T) (a, b []byte),
) digested[T] {
	return func(ctx context.Context, r store.Reader) (_ []T, digest packed.Digest, _ error) {
		values, err := query(r, ctx, q)
		for _, value := range values {
			a, b := bytesOf(value)
			digest.Add(a)
			digest.Add(b)
		}
		return values, digest, err
	}
}

// digestingRecords spares packing them again where the store has them packed. Others wait while the
// query is asked again, so then it unpacks nothing either.
func digestingRecords(q store.RecordQuery) digested[*store.Record] {
	answered := false
	return func(ctx context.Context, r store.Reader) ([]*store.Record, packed.Digest, error) {
		direct, isPacked := r.(packed.Reader)
		switch {
		case !isPacked:
			return digesting(store.Reader.Records, q, (*store.Record).Pack)(ctx, r)
		case answered:
			digest, err := direct.DigestOfRecords(ctx, q)
			return nil, digest, err
		}
		answered = true
		return direct.DigestedRecords(ctx, q)
	}
}

func (l *readLog) Records(ctx context.Context, q store.RecordQuery) ([]*store.Record, error) {
	byID := q.IDs != nil && q.Parents == nil && q.Names == nil && q.After == nil && q.Limit == 0
	if l.rough || byID && !slices.ContainsFunc(q.IDs, func(id model.ID) bool { return !l.whole[id] }) {
		return l.from.Records(ctx, q)
	}
	if byID && q.Fields {
		for _, id := range q.IDs {
			l.whole[id] = true
		}
	}
	q.IDs, q.Parents, q.Names = slices.Clone(q.IDs), slices.Clone(q.Parents), slices.Clone(q.Names)
	if q.After != nil {
		q.After = &store.Node{ID: q.After.ID, Name: q.After.Name}
	}
	return logged(ctx, l.from, &l.revised, digestingRecords(q))
}

func (l *readLog) Mentions(ctx context.Context, q store.MentionQuery) ([]*store.Mention, error) {
	q.Owners = slices.Clone(q.Owners)
	q.From = slices.Clone(q.From)
	q.To = slices.Clone(q.To)
	q.Labels = slices.Clone(q.Labels)
	bytesOf := func(m *store.Mention) (_, _ []byte) { return m.Pack(), nil }
	return logged(ctx, l.from, &l.revised, digesting(store.Reader.Mentions, q, bytesOf))
}

func (l *readLog) Changes(ctx context.Context, q store.ChangeQuery) ([]model.Change, error) {
	bytesOf := func(c model.Change) (_, _ []byte) { return store.PackChanges([]model.Change{c}), nil }
	return logged(ctx, l.from, &l.others, digesting(store.Reader.Changes, q, bytesOf))
}

func (l *readLog) Entries(ctx context.Context, q store.EntryQuery) ([]store.Entry, error) {
	q.Keys = slices.Clone(q.Keys)
	bytesOf := func(e store.Entry) (_, _ []byte) { return []byte(e.Key), e.Value }
	return logged(ctx, l.from, &l.others, digesting(store.Reader.Entries, q, bytesOf))
}

func (l *readLog) Postings(ctx context.Context, q store.TermQuery, found func(model.ID, uint8)) error {
	q.Terms = slices.Clone(q.Terms)
	// Postings come in any order, so their digest is a sum.
	digest := func(ctx context.Context, r store.Reader, found func(model.ID, uint8)) (sum uint64, err error) {
		err = r.Postings(ctx, q, func(id model.ID, weight uint8) {
			sum += xxh3.HashSeed([]byte{weight}, uint64(id))
			found(id, weight)
		})
		return sum, err
	}
	sum, err := digest(ctx, l.from, found)
	l.revised = append(l.revised, loggedRead{sum, func(ctx context.Context, now store.Reader) (uint64, error) {
		return digest(ctx, now, func(model.ID, uint8) {})
	}})
	return err
}
