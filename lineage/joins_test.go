package lineage_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

// refer gives a table of d.p a foreign key, by pairs of column names.
func refer(w *toy.World, from, to string, columns ...string) {
	key := catalog.Reference{To: catalog.Name{Path: toy.Place("d.p." + to)}, Relation: catalog.References}
	for pair := range slices.Chunk(columns, 2) {
		key.Columns = append(key.Columns, catalog.ColumnPair{From: pair[0], To: pair[1]})
	}
	w.Thing("d.p." + from).References = append(w.Thing("d.p."+from).References, key)
}

func joinsOf(t testing.TB, r *rig.Rig, from, to string, options lineage.JoinOptions) (paths [][]string) {
	var end catalog.Key
	if to != "" {
		end = rig.Key("s.d.p." + to)
	}
	found, err := r.Graph.Joins(t.Context(), rig.Key("s.d.p."+from), end, options)
	require.NoError(t, err)
	for _, join := range found {
		var path []string
		for _, step := range join.Steps {
			path = append(path, step.On)
		}
		paths = append(paths, path)
	}
	return paths
}

func TestJoinsAreAllTheShortestPaths(t *testing.T) {
	const tables = 9
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		r, w := rig.New(t, nil, harvest.Options{}), toy.New()
		type hop struct {
			to int
			on string
		}
		hops := make([][]hop, tables)
		for i := range tables {
			w.Create(fmt.Sprintf("d.p.t%d(id, c0, c1)", i))
		}
		for i := range tables {
			for c := range random.IntN(3) {
				to := random.IntN(tables)
				refer(w, fmt.Sprint("t", i), fmt.Sprint("t", to), fmt.Sprint("c", c), "id")
				hops[i] = append(hops[i], hop{to, fmt.Sprintf("t%d.c%d = t%d.id", i, c, to)})
				hops[to] = append(hops[to], hop{i, fmt.Sprintf("t%d.id = t%d.c%d", to, i, c)})
			}
		}
		r.Add("s", catalog.Mark, w)
		r.Sync("s")
		var ofLength func(at, end, steps int) [][]string
		ofLength = func(at, end, steps int) (paths [][]string) {
			if steps == 0 && at == end {
				return [][]string{nil}
			}
			for _, h := range hops[at][:len(hops[at])*min(steps, 1)] {
				for _, rest := range ofLength(h.to, end, steps-1) {
					paths = append(paths, append([]string{h.on}, rest...))
				}
			}
			return paths
		}
		for end := 1; end < tables; end++ {
			depth := 1 + random.IntN(5)
			var want [][]string
			for steps := 1; steps <= depth && want == nil; steps++ {
				want = ofLength(0, end, steps)
			}
			assert.ElementsMatch(t, want, joinsOf(t, r, "t0", fmt.Sprint("t", end), lineage.JoinOptions{Depth: depth}), "seed %d", seed)
		}
	}
}

func TestJoinsFollowTheCatalogue(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	w := r.Add("s", catalog.Mark, toy.New("d.p.a(x, y, z)", "d.p.b(x, y)", "d.p.c(id)"))
	refer(w, "a", "b", "x", "x", "y", "y")
	refer(w, "a", "c", "y", "id", "z", "id") // two keys, as stored format 1 holds them
	r.Sync("s")
	all := func() [][]string { return joinsOf(t, r, "a", "", lineage.JoinOptions{}) }
	assert.Equal(t, [][]string{{"a.x = b.x AND a.y = b.y"}, {"a.y = c.id"}, {"a.z = c.id"}}, all())

	w.Drop("d.p.c")
	r.Sync("s")
	assert.Equal(t, [][]string{{"a.x = b.x AND a.y = b.y"}}, all())
	assert.Empty(t, joinsOf(t, r, "c", "a", lineage.JoinOptions{}))

	w.Drop("d.p.b")
	w.Create("d.p.b(x)")
	r.Sync("s")
	assert.Empty(t, all(), "half a key is no join")

	_, err := r.Catalog.AddLink(t.Context(), rig.Key("s.d.p.b.x"), rig.Key("s.d.p.a.z"), catalog.References)
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"a.z = b.x"}}, all())
}

func TestJoinsRefuse(t *testing.T) {
	r, w := rig.New(t, nil, harvest.Options{}), toy.New("d.p.t0(id)")
	for i := 1; i <= 40; i++ {
		w.Create(fmt.Sprintf("d.p.t%d(id, a, b)", i))
		refer(w, fmt.Sprint("t", i), fmt.Sprint("t", i-1), "a", "id")
		refer(w, fmt.Sprint("t", i), fmt.Sprint("t", i-1), "b", "id")
	}
	r.Add("s", catalog.Mark, w)
	r.Sync("s")
	assert.Len(t, joinsOf(t, r, "t0", "t5", lineage.JoinOptions{}), 32)
	for to, want := range map[string]string{"s.d.p.t40": "equally short", "s.d.p.t1.id": "is a column", "s.d.p": "is a schema"} {
		_, err := r.Graph.Joins(t.Context(), rig.Key("s.d.p.t0"), rig.Key(to), lineage.JoinOptions{})
		assert.ErrorIs(t, err, catalog.ErrInvalid)
		assert.ErrorContains(t, err, want)
	}
}

// BenchmarkJoins has 5,000 tables of 20 columns in SQLite, each with two foreign keys and a view that joins it to a third.
func BenchmarkJoins(b *testing.B) {
	const tables = 5000
	store := stores.SQLite(b)
	r, w, random := rig.New(b, store, harvest.Options{}), toy.New(), rand.New(rand.NewPCG(1, 0))
	columns := "id"
	for c := range 19 {
		columns += fmt.Sprint(", c", c)
	}
	some := func() string { return fmt.Sprint("t", random.IntN(tables)) }
	for i := range tables {
		name := fmt.Sprint("t", i)
		w.Create("d.p." + name + "(" + columns + ")")
		refer(w, name, some(), "c0", "id")
		refer(w, name, some(), "c1", "id")
		sql := fmt.Sprintf("SELECT a.id FROM %s a JOIN %s b ON a.c2 = b.id", name, some())
		view := w.Create("d.p.v" + name + "(id)")
		view.Kind, view.Query = catalog.KindView, catalog.Query{SQL: sql}
		view.Attributes = catalog.Attributes{{Name: catalog.AttrDefinition, Value: sql}}
	}
	r.Add("s", catalog.Mark, w)
	r.Sync("s")
	for b.Loop() {
		joinsOf(b, r, some(), some(), lineage.JoinOptions{})
	}
}
