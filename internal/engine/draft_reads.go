package engine

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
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

// logged runs a query, whose lists nobody else may hold, and adds it to a log.
func logged[T any](
	ctx context.Context, from store.Reader, log *[]loggedRead,
	query func(context.Context, store.Reader) ([]T, error), bytesOf func(T) (a, b []byte),
) ([]T, error) {
	digest := func(values []T) (sum uint64) {
		for _, value := range values {
			a, b := bytesOf(value)
			sum = xxh3.HashSeed(b, xxh3.HashSeed(a, sum))
		}
		return sum
	}
	values, err := query(ctx, from)
	*log = append(*log, loggedRead{digest(values), func(ctx context.Context, now store.Reader) (uint64, error) {
		values, err := query(ctx, now)
		return digest(values), err
	}})
	return values, err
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
	query := func(ctx context.Context, r store.Reader) ([]*store.Record, error) { return r.Records(ctx, q) }
	return logged(ctx, l.from, &l.revised, query, (*store.Record).Pack)
}

func (l *readLog) Mentions(ctx context.Context, q store.MentionQuery) ([]*store.Mention, error) {
	q.Owners, q.From, q.To, q.Labels = slices.Clone(q.Owners), slices.Clone(q.From), slices.Clone(q.To), slices.Clone(q.Labels)
	query := func(ctx context.Context, r store.Reader) ([]*store.Mention, error) { return r.Mentions(ctx, q) }
	return logged(ctx, l.from, &l.revised, query, func(m *store.Mention) (_, _ []byte) { return m.Pack(), nil })
}

func (l *readLog) Changes(ctx context.Context, q store.ChangeQuery) ([]model.Change, error) {
	query := func(ctx context.Context, r store.Reader) ([]model.Change, error) { return r.Changes(ctx, q) }
	return logged(ctx, l.from, &l.others, query, func(c model.Change) (_, _ []byte) {
		return store.PackChanges([]model.Change{c}), nil
	})
}

func (l *readLog) Entries(ctx context.Context, q store.EntryQuery) ([]store.Entry, error) {
	q.Keys = slices.Clone(q.Keys)
	query := func(ctx context.Context, r store.Reader) ([]store.Entry, error) { return r.Entries(ctx, q) }
	return logged(ctx, l.from, &l.others, query, func(e store.Entry) (_, _ []byte) { return []byte(e.Key), e.Value })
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
