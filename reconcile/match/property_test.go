package match_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/internal/stream"
	"github.com/stocktake/stocktake/reconcile/match"
)

const crowdFields = "name=name born=date phone=phone account=id passport=id!"

const accountField, passportField = 3, 4

// crowded draws from so few values that rules, vetoes and scores keep meeting.
func (w world) crowded(key match.Key) match.Record {
	pick := func(values ...string) string { return values[w.IntN(len(values))] }
	return match.Record{Key: key, Values: []string{
		pick("Sally Jones", "Jones, Sally", "S. Jones", "Hitoshi Niki", "Maria Santos", ""),
		pick("1980-03-14", "1980-03-15", "1955-11-30", ""),
		pick("020 7946 0101", "0161 496 0777", ""),
		pick("A1", "B2", "C3", "", "", "", "", ""),
		pick("P100", "Q200", "R300", "", "", "", ""),
	}}
}

// A mirror is a caller's store, which knows only what the changes told it.
type mirror struct {
	members   map[match.Key]match.Member
	decisions map[match.Pair]match.Verdict
	redirects map[match.EntityID]match.EntityID
	reviews   map[match.Pair]bool
	issued    int
}

func newMirror() *mirror {
	return &mirror{
		members: map[match.Key]match.Member{}, decisions: map[match.Pair]match.Verdict{},
		redirects: map[match.EntityID]match.EntityID{}, reviews: map[match.Pair]bool{},
	}
}

func (m *mirror) options() match.Options {
	return match.Options{Distinct: []string{"register"}, NewID: func() match.EntityID {
		m.issued++
		return match.EntityID(fmt.Sprintf("e%04d", m.issued))
	}}
}

func (m *mirror) entities() map[match.EntityID][]match.Key {
	all := map[match.EntityID][]match.Key{}
	for _, key := range slices.SortedFunc(maps.Keys(m.members), match.Key.Compare) {
		all[m.members[key].Entity] = append(all[m.members[key].Entity], key)
	}
	return all
}

// apply stores a change, and checks that it accounts for every id.
func (m *mirror) apply(t *testing.T, change match.Change, put ...match.Record) {
	before := m.entities()
	for _, key := range change.Removed {
		delete(m.members, key)
	}
	for _, a := range change.Assigned {
		member := m.members[a.Key]
		require.Equal(t, member.Entity, a.Previous)
		require.Equal(t, a.Outcome == match.OutcomeLink, a.Why.Basis != "", "every link explains itself")
		if a.Previous != "" && a.Previous != a.Entity {
			require.True(t, slices.Contains(change.Merges, match.Merge{From: a.Previous, Into: a.Entity}) ||
				slices.Contains(change.Splits, match.Split{From: a.Previous, Into: a.Entity}))
		}
		member.Entity = a.Entity
		m.members[a.Key] = member
	}
	for _, r := range put {
		m.members[r.Key] = match.Member{Record: r, Entity: m.members[r.Key].Entity}
	}
	for _, merge := range change.Merges {
		m.redirects[merge.From] = merge.Into
	}
	for _, d := range change.Decisions {
		if m.decisions[d.Pair] = d.Verdict; d.Verdict == match.Withdrawn {
			delete(m.decisions, d.Pair)
		}
	}
	for _, p := range change.Settled {
		require.True(t, m.reviews[p])
		delete(m.reviews, p)
	}
	for _, r := range change.Reviews {
		require.NotContains(t, change.Settled, r.Pair)
		require.False(t, m.reviews[r.Pair])
		m.reviews[r.Pair] = true
	}
	after := m.entities()
	for id, keys := range before {
		kept := slices.ContainsFunc(keys, func(key match.Key) bool { return m.members[key].Entity == id })
		fates := []bool{kept, m.redirects[id] != "", slices.Contains(change.Retired, id)}
		require.Len(t, slices.DeleteFunc(fates, func(fate bool) bool { return !fate }), 1, "%s is kept, redirected or retired", id)
		for now, same := range after {
			require.False(t, now != id && slices.Equal(keys, same), "an unchanged entity keeps its id")
		}
	}
}

func (m *mirror) state() match.State {
	state := match.State{Members: slices.Collect(maps.Values(m.members)), Reviews: slices.Collect(maps.Keys(m.reviews))}
	for p, verdict := range m.decisions {
		state.Decisions = append(state.Decisions, match.Decision{Pair: p, Verdict: verdict})
	}
	for from, into := range m.redirects {
		state.Redirects = append(state.Redirects, match.Merge{From: from, Into: into})
	}
	return state
}

// vetoed reports whether some records cannot all be one entity.
func (m *mirror) vetoed(keys []match.Key) bool {
	for _, a := range keys {
		for _, b := range keys {
			pa, pb := m.members[a].Values[passportField], m.members[b].Values[passportField]
			if pa != "" && pb != "" && pa != pb || a != b && a.Source == "register" && b.Source == "register" ||
				m.decisions[match.Pair{A: a, B: b}] == match.NotSame {
				return true
			}
		}
	}
	return false
}

func (m *mirror) tied(a, b match.Key) bool {
	va, vb := m.members[a].Values, m.members[b].Values
	return m.decisions[match.Pair{A: a, B: b}] == match.Same || m.decisions[match.Pair{A: b, B: a}] == match.Same ||
		va[accountField] != "" && va[accountField] == vb[accountField] || va[passportField] != "" && va[passportField] == vb[passportField]
}

func (m *mirror) check(t *testing.T, l *match.Linker) {
	entities := m.entities()
	require.Equal(t, match.Size{Records: len(m.members), Entities: len(entities), Reviews: len(m.reviews)}, l.Size())
	for id, keys := range entities {
		require.Equal(t, keys, l.Members(id))
		require.False(t, m.vetoed(keys), "a veto holds: %v", keys)
		certain := []match.Key{keys[0]}
		for i := 0; i < len(certain); i++ {
			for _, other := range keys {
				if m.tied(certain[i], other) && !slices.Contains(certain, other) {
					certain = append(certain, other)
				}
			}
		}
		require.ElementsMatch(t, certain, l.Certain(keys[0]))
		for _, other := range keys[1:] {
			why, err := l.Explain(keys[0], other)
			require.NoError(t, err)
			require.Equal(t, slices.Contains(certain, other), why.Basis != match.ByScore)
		}
	}
	for a, ma := range m.members {
		for b, mb := range m.members {
			if ma.Entity != mb.Entity && m.tied(a, b) {
				require.True(t, m.vetoed(slices.Concat(entities[ma.Entity], entities[mb.Entity])), "only a veto parts %s and %s", a, b)
			}
		}
	}
	for p := range m.reviews {
		require.NotEqual(t, m.members[p.A].Entity, m.members[p.B].Entity)
	}
}

func TestRulesHoldThroughAnyHistory(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			w, m := newWorld(seed), newMirror()
			l, err := match.New(fieldsOf(crowdFields), m.options())
			require.NoError(t, err)
			key := func() match.Key {
				return match.Key{Source: []string{"crm", "shop", "register"}[w.IntN(3)], ID: strconv.Itoa(w.IntN(3 + int(seed%12)))}
			}
			for range 80 {
				var change match.Change
				var put []match.Record
				var err error
				switch w.IntN(18) {
				case 0, 1:
					change = l.Delete(key(), key())
				case 2:
					change = l.Erase(key())
				case 3, 4, 5:
					verdict := []match.Verdict{match.Same, match.NotSame, match.Withdrawn}[w.IntN(3)]
					change, err = l.Decide(match.Decision{Pair: match.Pair{A: key(), B: key()}, Verdict: verdict})
				case 6:
					change, err = l.Split(key())
				case 7:
					change, err = l.Merge(key(), key())
				case 8:
					if _, err = l.Train(t.Context()); err == nil {
						change, err = l.Relink(t.Context())
					}
				case 9:
					l, err = match.Restore(t.Context(), fieldsOf(crowdFields), m.state(), m.options())
				case 10:
					members := m.state()
					members.More, members.Members = stream.Each(members.Members, nil), nil
					l, err = match.Restore(t.Context(), fieldsOf(crowdFields), members, m.options())
				case 11:
					change = l.Rematch(key(), key())
				default:
					for range 1 + w.IntN(3) {
						put = append(put, w.crowded(key()))
					}
					change, err = l.Put(put...)
				}
				if !errors.Is(err, match.ErrUnknownRecord) && !errors.Is(err, match.ErrConflict) {
					require.NoError(t, err)
				}
				m.apply(t, change, put...)
				m.check(t, l)
			}
		})
	}
}

func TestBatchIgnoresOrder(t *testing.T) {
	set := newWorld(1).people(1500, 3, 3, "a", "b")
	first := set.clusters(set.link(t))
	slices.Reverse(set.records)
	_, agreement := pairwise(set.clusters(set.link(t)), first)
	assert.Equal(t, 1.0, agreement)
}

func TestExactRulesIgnoreTheOrderOfPuts(t *testing.T) {
	for seed := range uint64(100) {
		w, set := newWorld(seed), &labelled{fields: fieldsOf("account=id passport=id!")}
		for range 14 {
			set.add("a", "", w.crowded(match.Key{}).Values[accountField:]...)
		}
		batch := set.hide().clusters(set.link(t))
		w.Shuffle(len(set.records), func(i, j int) { set.records[i], set.records[j] = set.records[j], set.records[i] })
		_, agreement := pairwise(set.clusters(set.putEach(t, match.Options{})), batch)
		require.Equal(t, 1.0, agreement, "seed %d", seed)
	}
}

func (s *labelled) putEach(t *testing.T, opts match.Options) *match.Linker {
	l, err := match.New(s.fields, opts)
	require.NoError(t, err)
	for _, r := range s.records {
		_, err := l.Put(r)
		require.NoError(t, err)
	}
	return l
}

func TestOneAtATimeIsCloseToBatch(t *testing.T) {
	t.Parallel()
	for name, load := range map[string]func(*testing.T) *labelled{
		"households":     func(*testing.T) *labelled { return newWorld(1).people(3000, 3, 3, "a") },
		"libraries":      func(*testing.T) *labelled { return newWorld(1).libraries(1500, .1) },
		"fake_1000":      func(t *testing.T) *labelled { return publicSet(t, "fake_1000", fakeFields) },
		"febrl3":         func(t *testing.T) *labelled { return publicSet(t, "febrl3", febrlFields) },
		"historical_50k": func(t *testing.T) *labelled { return publicSet(t, "historical_50k", historicalFields) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			set := load(t)
			batch := set.link(t)
			stored, err := json.Marshal(batch.Model())
			require.NoError(t, err)
			var model match.Model
			require.NoError(t, json.Unmarshal(stored, &model))
			require.Equal(t, batch.Model(), model)

			precision, f1 := pairwise(set.clusters(set.putEach(t, match.Options{})), set.truth)
			t.Logf("never trained, against the truth: precision %.4f, F1 %.4f", precision, f1)
			assert.Greater(t, precision, 0.95)

			l := set.putEach(t, match.Options{Model: &model})
			_, agreement := pairwise(set.clusters(l), set.clusters(batch))
			precision, f1 = pairwise(set.clusters(l), set.truth)
			t.Logf("against batch: F1 %.4f; against the truth: precision %.4f, F1 %.4f", agreement, precision, f1)
			assert.Greater(t, agreement, 0.97)

			_, err = l.Relink(t.Context())
			require.NoError(t, err)
			_, agreement = pairwise(set.clusters(l), set.clusters(batch))
			t.Logf("after relinking, against batch: F1 %.4f", agreement)
			assert.Greater(t, agreement, 0.99)
		})
	}
}

func TestRematchingWhatIsOutdatedIsCloseToRelinking(t *testing.T) {
	set := newWorld(1).people(3000, 3, 3, "a")
	model, l := set.link(t).Model(), set.putEach(t, match.Options{})
	require.NoError(t, l.SetModel(model))
	before, moved := set.clusters(l), 0
	for page := range slices.Chunk(set.records, 200) {
		var keys []match.Key
		for _, r := range page {
			keys = append(keys, r.Key)
		}
		outdated := l.Outdated(keys...)
		require.Equal(t, before, set.clusters(l), "asking changes nothing")
		l.Rematch(outdated...)
		before, moved = set.clusters(l), moved+len(outdated)
	}
	assert.Positive(t, moved)
	assert.Less(t, moved, len(set.records)/3)
	_, err := l.Relink(t.Context())
	require.NoError(t, err)
	_, agreement := pairwise(before, set.clusters(l))
	assert.Greater(t, agreement, 0.995)
}
