package match

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	maxAnchors     = 3000  // records whose candidates training looks at
	maxRandomPairs = 12000 // pairs that show how far strangers agree
	iterations     = 4
	beyondDoubt    = 1e-4
	// trust is the number of pairs that the default weights are worth, so that a few
	// records move them little and many replace them.
	trust = 30
	// slack is the weight of an anchor's matches against dependence. Some of the pairs
	// that seem to be two entities are only badly mistyped.
	slack = 0.3
	// maxRenamed bounds how often one entity has unrelated names, unless strangers agree
	// so often that the field is a category.
	maxRenamed, category = 0.06, 0.03
)

// A trainer fits a model to a sample of records, each with its candidates.
type trainer struct {
	*Linker
	scorer   *scorer // with the model being fitted
	defaults weights
	anchors  []anchor
	personal []bool   // for each field, whether relatives seldom share it
	censuses []census // for each field that names entities
}

type anchor struct {
	slot  slot
	pairs []sample
}

func (a anchor) matches() (expected float64) {
	for _, p := range a.pairs {
		expected += p.match
	}
	return expected
}

// A sample is an anchor's comparison with one candidate.
type sample struct {
	other    slot
	findings []finding
	odds     float64 // of one entity against strangers
	match    float64 // the probability of one entity, by the model so far
	// apart is the probability of two entities, without what was learnt of dependence.
	// Otherwise each missed match would teach that agreement is worth less, and cause more.
	apart   float64
	settled bool // no later weights will change its odds
}

// Train estimates weights from the records present, with no labels, and uses them from
// now on. Clusters stay as they are until [Linker.Relink]. The time it takes stops
// growing at a few thousand records.
func (l *Linker) Train(ctx context.Context) (Model, error) {
	t := &trainer{Linker: l, scorer: newScorer(l.index, defaultWeights(l.fields)), defaults: defaultWeights(l.fields)}
	slots := l.allSlots()
	t.sample(slots)
	t.findRepeats()
	t.estimateStrangers(slots)
	t.expectRelatives()
	for i := range iterations {
		if err := ctx.Err(); err != nil {
			return Model{}, err
		}
		t.expect()
		if i == 0 {
			t.dismissRelatives()
		}
		t.estimateRelatives()
		t.estimateMatches()
		t.estimateDependence()
		t.findCleanSources()
	}
	l.use(t.scorer)
	return l.Model(), nil
}

// SetModel uses the given weights from now on. Clusters stay as they are until [Linker.Relink].
func (l *Linker) SetModel(model Model) error {
	if err := model.weights.check(l.fields); err != nil {
		return err
	}
	l.use(newScorer(l.index, model.weights))
	return nil
}

func (l *Linker) use(s *scorer) {
	l.scorer, l.prior = s, s.model.prior(l.Len())
	for i := range l.sources {
		l.sources[i].clean = slices.Contains(s.model.Clean, l.sources[i].name)
	}
}

func (t *trainer) sample(slots []slot) {
	n, width := min(len(slots), maxAnchors), len(t.fields)
	for i := range n {
		a := anchor{slot: slots[i*len(slots)/n]}
		found := t.blocker.candidates(a.slot, t.inUse)
		findings := make([]finding, len(found)*width)
		for j, c := range found {
			a.pairs = append(a.pairs, sample{other: c.slot, findings: findings[j*width:][:width]})
		}
		t.anchors = append(t.anchors, a)
	}
}

// estimateStrangers estimates u from random pairs, nearly all of which are two entities.
func (t *trainer) estimateStrangers(slots []slot) {
	// In a short file too many random pairs are matches, so the defaults count for more.
	const trust = 100 * trust
	random := rand.New(rand.NewPCG(1, 2))
	counts := make([]chances, len(t.fields))
	for range min(len(slots)*(len(slots)-1)/2, maxRandomPairs) {
		a, b := t.index.row(slots[random.IntN(len(slots))]), t.index.row(slots[random.IntN(len(slots))])
		for f, field := range t.fields {
			switch {
			case a[f] == missing || b[f] == missing:
			case a[f] == b[f]:
				counts[f][Exact]++
			default:
				if level := t.index.compare(field.Type, a[f], b[f]).level; level != Undecided {
					counts[f][level]++
				}
			}
		}
	}
	for f := range counts {
		t.scorer.model.Fields[f].U = blend(counts[f], t.defaults.Fields[f].U, trust)
	}
}

// blend turns counts into chances, with defaults that are worth so many counts.
func blend(counts, defaults chances, worth float64) chances {
	sum := worth
	for _, n := range counts {
		sum += n
	}
	for level := range counts {
		counts[level] = (counts[level] + worth*defaults[level]) / sum
	}
	return counts
}

// expect gives each sampled pair its probability under the model so far.
func (t *trainer) expect() {
	var spaceA, spaceB [MaxFields]tally
	plain := newScorer(t.index, t.scorer.model)
	plain.model.Fields = slices.Clone(plain.model.Fields)
	for f := range plain.model.Fields {
		plain.model.Fields[f].Given = t.defaults.Fields[f].Given
	}
	odds := math.Exp2(t.scorer.model.prior(t.Len()))
	for _, a := range t.anchors {
		pa, source := t.profileOf(a.slot, spaceA[:]), t.records[a.slot].source
		clean := slices.Contains(t.scorer.model.Clean, t.sources[source].name)
		for i := range a.pairs {
			p := &a.pairs[i]
			if p.settled {
				p.match = t.chanceOfMatch(p)
				continue
			}
			pb := t.profileOf(p.other, spaceB[:])
			t.scorer.observe(&pa, &pb)
			copy(p.findings, t.scorer.findings)
			odds := odds
			if t.veto(&pa, &pb) != "" {
				odds = 0
			} else if clean && t.records[p.other].source == source {
				odds /= 1 << cleanPenalty
			}
			p.odds, p.apart = odds*t.scorer.combine(p.findings), 1/(1+odds*plain.combine(p.findings))
			p.settled = min(p.odds, 1/p.odds) < beyondDoubt
			p.match = t.chanceOfMatch(p)
			if !t.calledOtherwise(p.findings) {
				p.apart = 0
			}
		}
	}
}

func (t *trainer) chanceOfMatch(p *sample) float64 {
	if p.odds < beyondDoubt {
		return 0
	}
	return 1 / (1 + 1/p.odds + t.scorer.kinship(p.findings))
}

// estimateMatches estimates m, the prior, and how often a value belongs to one entity alone.
func (t *trainer) estimateMatches() {
	model := &t.scorer.model
	matches, counts := 0.0, make([]chances, len(t.fields))
	for _, a := range t.anchors {
		expected := a.matches()
		matches += expected
		share := 1 / max(expected, 1) // so that one large entity does not set the weights
		for _, p := range a.pairs {
			for f, found := range p.findings {
				if found.level != Undecided {
					counts[f][found.level] += p.match * share
				}
			}
		}
	}
	model.Pairs = int(matches / 2)
	model.Matches = (matches + trust*t.defaults.Matches) / float64(len(t.anchors)+trust)
	for f := range t.fields {
		var valued, shared float64
		for _, a := range t.anchors {
			if t.index.row(a.slot)[f] != missing {
				valued, shared = valued+1, shared+min(t.strangersWith(a, f), 1)
			}
		}
		// Both ends of a pair may be anchors, so it is counted twice.
		model.Fields[f].M = blend(counts[f], t.defaults.Fields[f].M, 2*trust)
		if fm := &model.Fields[f]; t.scorer.roles[f] == Name && fm.U[Exact] < category {
			fm.M[Different] = min(fm.M[Different], maxRenamed)
		}
		model.Fields[f].Unseen = (shared + trust*t.defaults.Fields[f].Unseen) / (valued + trust)
	}
}

// strangersWith is the expected number of records of other entities with an anchor's value.
func (t *trainer) strangersWith(a anchor, f int) float64 {
	value := t.index.row(a.slot)[f]
	if value == missing || t.index.frequency(value) == 1 {
		return 0
	}
	n := float64(t.index.frequency(value) - 1)
	for _, p := range a.pairs {
		if p.match > 0 && t.index.row(p.other)[f] == value {
			n -= p.match
		}
	}
	return n
}

// findCleanSources finds the sources whose records match other sources' far more
// often than each other.
func (t *trainer) findCleanSources() {
	const rare = 0.15
	inside, across := make([]float64, len(t.sources)), make([]float64, len(t.sources))
	for _, a := range t.anchors {
		source := t.records[a.slot].source
		var same, other float64
		for _, p := range a.pairs {
			if t.yearsDiffer(p.findings) { // an annual report is no duplicate of the last
				continue
			}
			if t.records[p.other].source == source {
				same = max(same, p.match)
			} else {
				other = max(other, p.match)
			}
		}
		inside[source], across[source] = inside[source]+same, across[source]+other
	}
	model := &t.scorer.model
	model.Clean = nil
	for i, source := range t.sources {
		if across[i] >= trust && inside[i] < rare*across[i] {
			model.Clean = append(model.Clean, source.name)
		}
	}
	slices.Sort(model.Clean)
}

func (t *trainer) yearsDiffer(findings []finding) bool {
	for f, found := range findings {
		if found.level == Different && t.index.holdsYears(f) {
			return true
		}
	}
	return false
}
