package match

import (
	"cmp"
	"math"
	"slices"
)

// These bound the work for one record, whatever the number of records.
const (
	scanBudget    = 1200 // entries of the index read
	maxCandidates = 12   // records compared in full
)

// A blocker proposes the records worth comparing with a given one: those with which
// it has the most rare terms in common.
type blocker struct {
	*index
	overlap []uint16 // for each slot; zero between calls
	touched []slot
	query   []termID
	best    []candidate
}

type candidate struct {
	slot    slot
	overlap uint16
}

// bits is about how much the terms in common weigh.
func (c candidate) bits() float64 { return float64(c.overlap) / 2 }

// candidates returns records like s among those that wanted accepts. The result is
// good until the next call.
func (b *blocker) candidates(s slot, wanted func(slot) bool) []candidate {
	slots := len(b.values) / len(b.fields)
	b.overlap = append(b.overlap, make([]uint16, slots-len(b.overlap))...)
	b.touched = b.touched[:0]
	budget := scanBudget
	for _, id := range b.rarestTerms(s) {
		holders := b.holdersOf(id)
		weight := uint16(1 + 2*math.Log2(float64(slots)/float64(len(holders))))
		if len(holders) > budget {
			if len(b.touched) > 0 {
				break
			}
			holders = holders[:2*maxCandidates] // every term is common: any few will do
		}
		budget -= len(holders)
		b.count(holders, weight)
	}
	if slots <= 2*maxCandidates {
		for other := range slot(slots) { // so few can all be compared, shared term or not
			b.count([]slot{other}, 1)
		}
	}
	b.best = b.best[:0]
	floor := uint16(0)
	for _, other := range b.touched {
		c := candidate{other, b.overlap[other]}
		b.overlap[other] = 0
		if c.overlap > floor && other != s && wanted(other) {
			floor = b.keep(c)
		}
	}
	return b.best
}

func (b *blocker) count(holders []slot, weight uint16) {
	overlap, touched := b.overlap, b.touched
	for _, other := range holders {
		if overlap[other] == 0 {
			touched = append(touched, other)
		}
		overlap[other] = uint16(min(int(overlap[other])+int(weight), math.MaxUint16))
	}
	b.touched = touched
}

// keep ranks a candidate, and returns the overlap that the next must exceed.
func (b *blocker) keep(c candidate) uint16 {
	if len(b.best) < maxCandidates {
		b.best = append(b.best, c)
	}
	at := len(b.best) - 1
	for ; at > 0 && b.best[at-1].overlap < c.overlap; at-- {
		b.best[at] = b.best[at-1]
	}
	b.best[at] = c
	if len(b.best) < maxCandidates {
		return 0
	}
	return b.best[maxCandidates-1].overlap
}

// rarestTerms returns the terms that a record shares with any other.
func (b *blocker) rarestTerms(s slot) []termID {
	b.query = b.query[:0]
	b.eachTerm(s, func(id termID) {
		if b.frequency(id) > 1 {
			b.query = append(b.query, id)
		}
	})
	slices.SortFunc(b.query, func(p, q termID) int {
		return cmp.Or(b.frequency(p)-b.frequency(q), int(p-q))
	})
	return slices.Compact(b.query)
}
