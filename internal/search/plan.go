package search

import (
	"context"
	"maps"
	"slices"

	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/store"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/tally"
)

// A planner reads the index to find the records that may hold hits, and the best score that each may hold.
type planner struct {
	*tally.Index
	// within, unless nil, has the only records that may.
	within *tally.Sides
	// bounds has those scores by ordinal.
	bounds []int32
}

func (p *planner) narrow(to tally.Sides) {
	if p.within == nil {
		p.within = &to
		return
	}
	p.within.Keep(to)
}

// A side is what the index says of the records' own nodes, or of their fields.
type side struct {
	field        bool
	words, names []tally.Tally
	within       tally.Tally
}

// bound raises the bounds to what a query may score.
func (p *planner) bound(ctx context.Context, q *searchQuery) {
	heads, fields := p.readSide(ctx, q, false), p.readSide(ctx, q, true)
	above := make([]tally.Tally, len(q.words))
	for i, word := range q.words {
		if word.context {
			above[i] = p.lendDown(ctx, heads.words[i])
		}
	}
	pairs, records := p.readPairs(ctx, q, fields), 0
	for _, t := range slices.Concat(heads.words, heads.names, fields.words, fields.names) {
		records = max(records, len(t))
	}
	p.bounds = append(p.bounds, make([]int32, max(0, records-len(p.bounds)))...)
	e := q.newEvidence()
	for ordinal := range records {
		for _, s := range [...]*side{heads, fields} {
			if p.within != nil && s.within.At(ordinal) == 0 || !s.fill(&e, ordinal) {
				continue
			}
			for i := range e.lent {
				e.lent[i] = above[i].At(ordinal)
				if s.field {
					e.lent[i] = max(e.lent[i], borrowed(heads.words[i].At(ordinal)))
				}
			}
			if !s.field || e.name < len(q.names) || pairs.possible(&e, ordinal) {
				p.bounds[ordinal] = max(p.bounds[ordinal], int32(q.score(&e)))
			}
		}
	}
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
			sorted[next[bound]] = ranked{score: int(bound), id: model.RecordID(int64(ordinal))}
			next[bound]++
		}
	}
	return sorted
}

// fill sets all of e but what is lent, and reports whether there is any evidence.
func (s *side) fill(e *evidence, ordinal int) bool {
	e.field, e.name = s.field, 0
	for e.name < len(s.names) && s.names[e.name].At(ordinal) == 0 {
		e.name++
	}
	some := e.name < len(s.names)
	for i, points := range s.words {
		e.own[i] = points.At(ordinal)
		some = some || e.own[i] > 0
	}
	return some
}

func (p *planner) readSide(ctx context.Context, q *searchQuery, field bool) *side {
	s := &side{field: field, words: make([]tally.Tally, len(q.words)), names: make([]tally.Tally, len(q.names))}
	read := func(q store.TermQuery, found func(model.ID, uint8)) {
		if field {
			q = tally.OfFields(q)
		}
		p.Read(ctx, q, found)
	}
	if p.within != nil {
		s.within = p.within.Heads
		if field {
			s.within = p.within.Fields
		}
		// The words of heads are wanted even so, since fields borrow them.
		if s.within == nil && field {
			return s
		}
	}
	for i, word := range q.words {
		partly := func(id model.ID, weight uint8) { s.words[i].Raise(id, prefixPoints(weight)) }
		for _, form := range word.forms {
			if word.standsFor == "" {
				read(store.TermQuery{Prefix: form}, partly)
			}
		}
		if s.words[i] != nil || word.standsFor != "" {
			read(store.TermQuery{Terms: word.forms}, s.words[i].Raise)
		}
		read(store.TermQuery{Terms: word.unlike()}, partly)
	}
	for i, terms := range q.names {
		read(store.TermQuery{Terms: terms}, s.names[i].Raise)
	}
	return s
}

// lendDown returns what each record may borrow from the names above it.
func (p *planner) lendDown(ctx context.Context, points tally.Tally) (lent tally.Tally) {
	lenders := map[uint8][]model.ID{}
	for ordinal, own := range points {
		if worth := borrowed(own); worth > 0 {
			lenders[worth] = append(lenders[worth], model.RecordID(int64(ordinal)))
		}
	}
	for worth, ids := range lenders {
		for ordinal, inside := range p.Beneath(ctx, ids) {
			if inside > 0 {
				lent.Raise(model.RecordID(int64(ordinal)), worth)
			}
		}
	}
	return lent
}

// forgive lets each word that no asset has stand for those that are one typo from it, and reports
// whether there is such a word.
func (q *searchQuery) forgive(ctx context.Context, v *engine.View) (forgiven bool, _ error) {
	from := &tally.Index{View: v}
	for i := range q.words {
		word := &q.words[i]
		meant := typos(word.forms[0])
		if meant == nil || from.Sides(ctx, store.TermQuery{Prefix: word.forms[0], Terms: word.unlike()}).Either() != nil {
			continue
		}
		for _, other := range meant {
			word.others[other] = asTypo
		}
		word.mistyped, forgiven = true, true
	}
	return forgiven, from.Err
}
