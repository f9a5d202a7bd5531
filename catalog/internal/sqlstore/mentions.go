package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/store"
)

var (
	mentionsTable = table{"mentions", 1, []string{"id", "owner", "from_record", "to_record", "data"}}
	labelsTable   = table{"labels", 2, []string{"label", "mention"}}
)

func (r reader) Mentions(ctx context.Context, q catalog.MentionQuery) ([]*catalog.Mention, error) {
	if none(q.Owners) || none(q.From) || none(q.To) || none(q.Labels) {
		return nil, nil
	}
	if q.Labels != nil {
		if current, err := r.indexIsCurrent(ctx); err != nil {
			return nil, err
		} else if !current {
			return r.scanLabels(ctx, q)
		}
	}
	byRecord := q.Owners != nil || q.From != nil || q.To != nil
	if byRecord && q.After > 0 && q.Limit > 0 {
		// As with records, the next page is likely to lie just ahead.
		f := r.filter().and("id > ? AND id <= ?", int64(q.After), int64(q.After)+2*int64(q.Limit))
		page, err := r.selectMentions(ctx, r.matchMentions(f, q, true), "id", q.Limit)
		if err != nil || len(page) == q.Limit {
			return page, err
		}
	}
	if !byRecord && q.Labels != nil {
		labels := r.filter().inTexts("label", q.Labels).and(hiddenIf(len(q.Labels) > 1, "mention")+" > ?", int64(q.After))
		ids := "SELECT DISTINCT " + hiddenIf(len(q.Labels) > 1, "mention") + " AS id FROM @labels" +
			labels.String() + " ORDER BY 1" + limit(q.Limit)
		// A subquery for each row leaves PostgreSQL no join to get wrong.
		query := "SELECT (SELECT data FROM @mentions WHERE id = found.id) FROM (" + ids + ") AS found ORDER BY found.id"
		return r.scanMentions(ctx, query, labels.args)
	}
	if byRecord && q.Limit <= 0 && q.After == 0 {
		// Sorting here is quicker, and lets the rows be unpacked while more are found.
		f := r.matchMentions(r.filter(), q, false)
		mentions, err := r.scanMentions(ctx, "SELECT data FROM @mentions"+f.String(), f.args)
		slices.SortFunc(mentions, func(a, b *catalog.Mention) int { return cmp.Compare(a.ID, b.ID) })
		return mentions, err
	}
	order := hiddenIf(byRecord, "id")
	f := r.filter().and(order+" > ?", int64(q.After))
	return r.selectMentions(ctx, r.matchMentions(f, q, false), order, q.Limit)
}

// PackedMentions implements [packed.Reader].
func (r reader) PackedMentions(ctx context.Context, from, to []catalog.ID, visit func([]byte) error) error {
	if none(from) || none(to) {
		return nil
	}
	var data sql.RawBytes
	f := r.matchMentions(r.filter(), catalog.MentionQuery{From: from, To: to}, false)
	return r.each(ctx, "SELECT data FROM @mentions"+f.String(), f.args, []any{&data}, func() error { return visit(data) })
}

// matchMentions adds the lists of q to f. The first one picks the index, unless
// that is picked already.
func (r reader) matchMentions(f *filter, q catalog.MentionQuery, picked bool) *filter {
	f.in(hiddenIf(picked, "owner"), numbers(q.Owners))
	picked = picked || q.Owners != nil
	f.in(hiddenIf(picked, "from_record"), numbers(q.From))
	picked = picked || q.From != nil
	f.in(hiddenIf(picked, "to_record"), numbers(q.To))
	if q.Labels != nil {
		labels := r.filter().and("mention = id").inTexts("substr(label, 1)", q.Labels)
		f.and("(SELECT count(*) FROM @labels"+labels.String()+") > 0", labels.args...)
	}
	return f
}

func (r reader) selectMentions(ctx context.Context, f *filter, order string, most int) ([]*catalog.Mention, error) {
	return r.scanMentions(ctx, "SELECT data FROM @mentions"+f.String()+" ORDER BY "+order+limit(most), f.args)
}

func (r reader) scanMentions(ctx context.Context, query string, args []any) (mentions []*catalog.Mention, err error) {
	var data sql.RawBytes
	err = r.each(ctx, query, args, []any{&data}, func() error {
		m, err := store.UnpackMention(data)
		mentions = append(mentions, m)
		return err
	})
	if err != nil {
		return nil, err
	}
	return mentions, nil
}

func (w *writer) writeMentions(ctx context.Context, b *catalog.Batch) error {
	ids := numbers(b.RemoveMentions)
	var mentions []any
	for _, m := range b.Mentions {
		id := int64(m.ID)
		ids = append(ids, id)
		mentions = append(mentions, id, int64(m.Owner), int64(m.From.Asset.Record()), int64(m.To.Asset.Record()), m.Pack())
	}
	if len(ids) == 0 {
		return nil
	}
	if err := w.removeMentions(ctx, ids); err != nil {
		return err
	}
	if err := w.insert(ctx, mentionsTable, mentions); err != nil {
		return err
	}
	return w.insert(ctx, labelsTable, labelRows(b.Mentions))
}

func labelRows(mentions []*catalog.Mention) (rows []any) {
	for _, m := range mentions {
		for _, label := range m.Labels() {
			rows = append(rows, indexable(label), int64(m.ID))
		}
	}
	return rows
}

// removeMentions passes over ids beyond all that is stored, as those of new mentions are.
func (w *writer) removeMentions(ctx context.Context, ids []int64) error {
	last := w.lastMention
	w.lastMention = max(last, slices.Max(ids))
	if ids = slices.DeleteFunc(ids, func(id int64) bool { return id > last }); len(ids) == 0 {
		return nil
	}
	if err := w.remove(ctx, "mentions", w.filter().in("id", ids)); err != nil {
		return err
	}
	return w.remove(ctx, "labels", w.filter().in("mention", ids))
}
