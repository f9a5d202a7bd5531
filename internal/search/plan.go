package search

import (
	"context"
	"maps"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/search/index"
)

// A tally holds a small number for each record, by ordinal. Zero is none.
type tally []uint8

func (t tally) at(ordinal int) uint8 {
	if ordinal < len(t) {
		return t[ordinal]
	}
	return 0
}

func (t *tally) raise(id model.ID, to uint8) {
	ordinal := int(id.Ordinal())
	if ordinal >= len(*t) {
		t.grow(ordinal + 1)
	}
	(*t)[ordinal] = max((*t)[ordinal], to)
}

// grow takes long steps, since postings come one at a time. The zeros beyond the last do no harm.
func (t *tally) grow(atLeast int) {
	*t = append(*t, make(tally, max(atLeast-len(*t), min(len(*t), 1<<14)))...)
}

// A planner reads the index to find the records that may hold hits, and the best
// score that each may hold. After an error its reads find nothing.
type planner struct {
	view  *engine.View
	query *searchQuery
	err   error
	// holders is nil until findHolders is called.
	holders tally
}

// A side is what the index says of the records' own nodes, or of their fields.
type side struct {
	field        bool
	words, names []tally
	kind         tally
}

// candidates returns the records in the order in which to read them. under, unless
// it is zero, is the record at or beneath which they lie.
func (p *planner) candidates(ctx context.Context, options Options, under model.ID) ([]ranked, error) {
	q := p.query
	heads, fields := p.readSide(ctx, "", options.Kind), p.readSide(ctx, index.MarkField, options.Kind)
	above := make([]tally, len(q.words))
	for i, word := range q.words {
		if word.context {
			above[i] = p.lendDown(ctx, heads.words[i])
		}
	}
	pairs := p.readPairs(ctx, fields)
	var filters []tally
	if under != 0 {
		inside := p.beneath(ctx, []model.ID{under})
		inside.raise(under, 1)
		filters = append(filters, inside)
	}
	if options.Status != "" && options.Status != model.Present {
		filters = append(filters, p.tally(ctx, store.TermQuery{Terms: []string{index.StatusLabel(options.Status)}}))
	}

	records := 0
	for _, t := range slices.Concat(heads.words, heads.names, fields.words, fields.names) {
		records = max(records, len(t))
	}
	bounds, e := make([]int32, records), q.newEvidence()
	for ordinal := range records {
		if slices.ContainsFunc(filters, func(t tally) bool { return t.at(ordinal) == 0 }) {
			continue
		}
		bound := 0
		for _, s := range [...]*side{heads, fields} {
			if options.Kind != "" && s.kind.at(ordinal) == 0 || !s.fill(&e, ordinal) {
				continue
			}
			for i := range e.lent {
				e.lent[i] = above[i].at(ordinal)
				if s.field {
					e.lent[i] = max(e.lent[i], borrowed(heads.words[i].at(ordinal)))
				}
			}
			if !s.field || e.name < len(q.names) || pairs.possible(&e, ordinal) {
				bound = max(bound, q.score(&e))
			}
		}
		bounds[ordinal] = int32(bound)
	}
	return bestFirst(bounds), p.err
}

// bestFirst sorts the records that have a bound. There are many of them and few
// distinct bounds, so it counts rather than compares.
func bestFirst(bounds []int32) []ranked {
	next := map[int32]int{}
	for _, bound := range bounds {
		if bound > 0 {
			next[bound]++
		}
	}
	total := 0
	for _, bound := range slices.Backward(slices.Sorted(maps.Keys(next))) {
		next[bound], total = total, total+next[bound]
	}
	sorted := make([]ranked, total)
	for ordinal, bound := range bounds {
		if bound > 0 {
			sorted[next[bound]] = ranked{int(bound), model.RecordID(int64(ordinal))}
			next[bound]++
		}
	}
	return sorted
}

// fill sets all of e but what is lent, and reports whether there is any evidence.
func (s *side) fill(e *evidence, ordinal int) bool {
	e.field, e.name = s.field, 0
	for e.name < len(s.names) && s.names[e.name].at(ordinal) == 0 {
		e.name++
	}
	some := e.name < len(s.names)
	for i, points := range s.words {
		e.own[i] = points.at(ordinal)
		some = some || e.own[i] > 0
	}
	return some
}

func (p *planner) readSide(ctx context.Context, mark string, kind model.Kind) *side {
	marked := func(terms ...string) store.TermQuery {
		q := store.TermQuery{Terms: make([]string, len(terms))}
		for i, term := range terms {
			q.Terms[i] = mark + term
		}
		return q
	}
	s := &side{field: mark == index.MarkField, words: make([]tally, len(p.query.words)), names: make([]tally, len(p.query.names))}
	if kind != "" {
		// The words of heads are wanted even so, since fields borrow them.
		s.kind = p.tally(ctx, marked(index.MarkKind+string(kind)))
		if s.kind == nil && s.field {
			return s
		}
	}
	for i, word := range p.query.words {
		for _, form := range word.forms {
			p.read(ctx, store.TermQuery{Prefix: mark + form}, func(id model.ID, weight uint8) { s.words[i].raise(id, prefixPoints(weight)) })
		}
		if s.words[i] != nil {
			p.read(ctx, marked(word.forms...), s.words[i].raise)
		}
	}
	for i, terms := range p.query.names {
		s.names[i] = p.tally(ctx, marked(terms...))
	}
	return s
}

func (p *planner) read(ctx context.Context, q store.TermQuery, found func(model.ID, uint8)) {
	if p.err == nil && (len(q.Terms) > 0 || q.Prefix != "") {
		p.err = p.view.Postings(ctx, q, found)
	}
}

func (p *planner) tally(ctx context.Context, q store.TermQuery) (t tally) {
	p.read(ctx, q, t.raise)
	return t
}

// lendDown returns what each record may borrow from the names above it.
func (p *planner) lendDown(ctx context.Context, points tally) (lent tally) {
	lenders := map[uint8][]model.ID{}
	for ordinal, own := range points {
		if worth := borrowed(own); worth > 0 {
			lenders[worth] = append(lenders[worth], model.RecordID(int64(ordinal)))
		}
	}
	for worth, ids := range lenders {
		for ordinal, inside := range p.beneath(ctx, ids) {
			if inside > 0 {
				lent.raise(model.RecordID(int64(ordinal)), worth)
			}
		}
	}
	return lent
}

// fewParents is how many records are simply asked what they hold.
const fewParents = 32

// beneath returns all that lies beneath the given records.
func (p *planner) beneath(ctx context.Context, parents []model.ID) (inside tally) {
	for len(parents) > 0 {
		if len(parents) > fewParents {
			holders := p.findHolders(ctx)
			parents = slices.DeleteFunc(parents, func(id model.ID) bool { return holders.at(int(id.Ordinal())) == 0 })
		}
		q, holders := childrenOf(parents), p.holders
		parents = nil
		p.read(ctx, q, func(child model.ID, _ uint8) {
			if ordinal := int(child.Ordinal()); inside.at(ordinal) == 0 {
				if inside.raise(child, 1); holders == nil || holders.at(ordinal) != 0 {
					parents = append(parents, child)
				}
			}
		})
	}
	return inside
}

func childrenOf(parents []model.ID) store.TermQuery {
	terms := make([]string, len(parents))
	for i, parent := range parents {
		terms[i] = index.ParentTerm(parent)
	}
	return store.TermQuery{Terms: terms}
}

// findHolders returns the records that may hold others, which saves asking every
// table: the containers, and the parents of the few records that lie in none.
func (p *planner) findHolders(ctx context.Context) tally {
	if p.holders != nil {
		return p.holders
	}
	p.holders = tally{}
	all, containers := p.tally(ctx, store.TermQuery{Prefix: index.MarkKind}), []model.ID{0}
	for ordinal, weight := range all {
		if weight == index.WeightContainer {
			containers = append(containers, model.RecordID(int64(ordinal)))
			p.holders.raise(model.RecordID(int64(ordinal)), 1)
		}
	}
	p.read(ctx, childrenOf(containers), func(child model.ID, _ uint8) { all[child.Ordinal()] = 0 })
	var others []model.ID
	for ordinal, weight := range all {
		if weight > 0 {
			others = append(others, model.RecordID(int64(ordinal)))
		}
	}
	for page := range slices.Chunk(others, engine.PageSize) {
		var records []*store.Record
		if p.err == nil {
			records, p.err = p.view.Records(ctx, store.RecordQuery{IDs: page})
		}
		for _, r := range records {
			p.holders.raise(r.Parent, 1)
		}
	}
	return p.holders
}
