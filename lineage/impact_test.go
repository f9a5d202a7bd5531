package lineage_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

// An estate is one toy database, whose things are given kinds and links.
type estate struct {
	*rig.Rig
	world *toy.World
}

// newEstate takes things as "kind name(columns)".
func newEstate(t *testing.T, things ...string) estate {
	e := estate{Rig: newRig(t)}
	e.world = database(e.Rig, "s", "postgres")
	for _, thing := range things {
		kind, spec, _ := strings.Cut(thing, " ")
		e.world.Create("d.p." + spec)
		name, _, _ := strings.Cut(spec, "(")
		e.world.Thing("d.p." + name).Kind = catalog.Kind(kind)
	}
	return e
}

// state has owner state a link. Each pair is "from to", or only "from" for a filter.
func (e estate) state(owner, from string, relation catalog.Relation, to string, pairs ...string) {
	reference := catalog.Reference{
		From: catalog.Name{Path: toy.Place("d.p." + from)}, To: catalog.Name{Path: toy.Place("d.p." + to)}, Relation: relation,
	}
	for _, pair := range pairs {
		from, to, _ := strings.Cut(pair, " ")
		reference.Columns = append(reference.Columns, catalog.ColumnPair{From: from, To: to})
	}
	thing := e.world.Thing("d.p." + owner)
	thing.References = append(thing.References, reference)
}

func (e estate) reads(reader, table string, pairs ...string) {
	e.state(reader, table, catalog.Flows, reader, pairs...)
}

func (e estate) impact(key string) string {
	affected, err := e.Graph.Impact(e.T.Context(), rig.Key("s.d.p."+key), lineage.ImpactOptions{})
	require.NoError(e.T, err)
	rows := make([]string, len(affected))
	for i, a := range affected {
		require.Len(e.T, a.Path, a.Depth+1)
		require.Equal(e.T, a.Key, a.Path[a.Depth])
		rows[i] = fmt.Sprint(a.Depth, " ", a.Effect, " ", a.Key[3:])
	}
	return strings.Join(rows, ", ")
}

func TestAViewOnABrokenViewBreaks(t *testing.T) {
	e := newEstate(t, "table base(a, b, c)", "view v1(a, b)", "view v2(a)", "report board")
	e.reads("v1", "base", "a a", "b b")
	e.reads("v2", "v1", "a a")
	e.reads("board", "v2")
	e.Sync("s")
	assert.Equal(t, "1 breaks v1, 1 breaks v1.b, 2 breaks v2, 3 breaks board", e.impact("base.b"))
	assert.Equal(t, "1 breaks v1, 2 breaks v2, 3 breaks board", e.impact("base"))
	assert.Empty(t, e.impact("base.c"))

	affected, err := e.Graph.Impact(t.Context(), rig.Key("s.d.p.base.b"), lineage.ImpactOptions{Depth: 2})
	require.NoError(t, err)
	require.Len(t, affected, 3)
	assert.Equal(t, "[s.d.p.base.b s.d.p.v1 s.d.p.v2]", fmt.Sprint(affected[2].Path))
}

func TestWhatABrokenJobFillsGoesStale(t *testing.T) {
	e := newEstate(t, "table raw(a, flag, idle)", "job load", "table clean(total)", "table log(at)", "view top(total)",
		"routine caller", "routine tidy", "report both")
	e.reads("load", "raw")
	e.state("load", "load", catalog.Flows, "clean")
	e.state("load", "load", catalog.Flows, "log")
	e.state("load", "raw", catalog.Flows, "clean", "a total", "flag")
	e.reads("top", "clean", "total total")
	e.reads("tidy", "raw", "flag")
	e.state("caller", "caller", catalog.Calls, "tidy")
	e.reads("both", "clean")
	e.reads("both", "caller")
	e.Sync("s")
	assert.Equal(t, "1 stale clean, 1 stale clean.total, 1 breaks load, 2 stale both, 2 stale log, 2 stale top, 2 stale top.total",
		e.impact("raw.a"))
	assert.Equal(t, "1 stale clean, 1 breaks load, 1 breaks tidy, 2 breaks caller, 2 stale log, 2 stale top, 3 breaks both",
		e.impact("raw.flag"), "the worse effect counts, though it comes by a longer way")
	assert.Empty(t, e.impact("raw.idle"))
}

func TestForeignKeysRefer(t *testing.T) {
	e := newEstate(t, "table language(id, name, parent)", "table film(id, language)", "view titles(id)")
	e.state("film", "film", catalog.References, "language", "language id")
	e.state("language", "language", catalog.References, "language", "parent id")
	e.reads("titles", "film", "id id")
	e.Sync("s")
	assert.Equal(t, "1 refers film", e.impact("language"))
	assert.Equal(t, "1 refers film, 1 refers film.language, 1 refers language.parent", e.impact("language.id"))
	assert.Empty(t, e.impact("language.name"))
	assert.Empty(t, e.impact("film.language"))
}

func TestAColumnInACycleDoesNotListItsOwnTable(t *testing.T) {
	e := newEstate(t, "table a(x, y)", "table b(x)")
	e.reads("b", "a", "x x")
	e.reads("a", "b", "x", "x x")
	e.Sync("s")
	assert.Equal(t, "1 stale b, 1 stale b.x", e.impact("a.x"))
	assert.Equal(t, "1 stale b", e.impact("a"))
}

func TestWhatOnlyListsAColumnWorksOn(t *testing.T) {
	e := newEstate(t, "table orders(id, note)", "source declared(id, note)", "model stage(id)", "view staged(id)", "model mart",
		"table marts(id)", "data_source extract(id, note, twice)", "sheet chart(twice)")
	e.reads("declared", "orders", "id id", "note note")
	for model, links := range map[string][3]string{"stage": {"declared", "orders", "staged"}, "mart": {"stage", "staged", "marts"}} {
		e.reads(model, links[0])
		e.reads(model, links[1])
		e.state(model, model, catalog.Flows, links[2])
		e.state(model, links[1], catalog.Flows, links[2], "id id")
	}
	e.reads("extract", "orders", "id id", "note note")
	e.reads("extract", "extract", "id twice")
	e.reads("chart", "extract", "twice twice")
	e.Sync("s")
	assert.Equal(t, "1 refers declared.note, 1 refers extract.note", e.impact("orders.note"))
	assert.Contains(t, e.impact("orders.id"), "2 breaks extract.twice, 2 breaks mart, 2 stale marts, 2 stale marts.id, 3 breaks chart")
	assert.Equal(t, "1 refers staged.id, 2 breaks mart, 2 stale marts, 2 stale marts.id", e.impact("stage.id"))
}

func TestThePathAlongALongChainIsCutInItsMiddle(t *testing.T) {
	things := []string{"table v0"}
	for i := 1; i <= 40; i++ {
		things = append(things, fmt.Sprint("view v", i))
	}
	e := newEstate(t, things...)
	for i := 1; i <= 40; i++ {
		e.reads(fmt.Sprint("v", i), fmt.Sprint("v", i-1))
	}
	e.Sync("s")
	affected, err := e.Graph.Impact(t.Context(), rig.Key("s.d.p.v0"), lineage.ImpactOptions{})
	require.NoError(t, err)
	last := affected[39]
	assert.Equal(t, 40, last.Depth)
	assert.Len(t, last.Path, 32)
	assert.Equal(t, "s.d.p.v0 s.d.p.v10 s.d.p.v39", fmt.Sprint(last.Path[0], last.Path[1], last.Through()))
}

func TestAWalkCountsTheFiltersThatItHides(t *testing.T) {
	r := pipeline(t)
	for indirect, hidden := range map[bool]int{false: 1, true: 0} {
		trace, err := r.Graph.Walk(t.Context(), rig.Key("s.d.p.raw.flag"), lineage.WalkOptions{Indirect: indirect})
		require.NoError(t, err)
		assert.Equal(t, hidden, trace.Hidden)
		var text strings.Builder
		require.NoError(t, trace.WriteText(&text))
		assert.Equal(t, !indirect, strings.Contains(text.String(), "hidden"))
	}
}
