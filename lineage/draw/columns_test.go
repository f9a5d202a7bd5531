package draw

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

// opened draws the lineage of a table, opens some boxes, and returns each line and what each box lists.
func opened(t *testing.T, r *rig.Rig, indirect bool, tables ...string) (lines []string, listed map[string]string) {
	options := ColumnOptions{Indirect: indirect}
	for _, table := range tables {
		options.Tables = append(options.Tables, rig.Key("s.d.p."+table))
	}
	p, err := Explore(t.Context(), r.Graph, rig.Key("s.d.p.b"), lineage.WalkOptions{}, nil)
	require.NoError(t, err)
	require.NoError(t, p.OpenColumns(t.Context(), r.Catalog, options))
	read(t, p)
	for _, c := range p.courses() {
		lines = append(lines, c.link.From[3:].String()+" > "+c.link.To[3:].String())
	}
	listed = map[string]string{}
	for _, b := range p.boxes {
		var names []string
		for _, row := range b.rows {
			names = append(names, row.asset.Name)
		}
		listed[b.stop.Key[3]] = fmt.Sprint(names, "+", b.unlisted)
	}
	return lines, listed
}

func reads(world *toy.World, table, from string, pairs ...catalog.ColumnPair) {
	world.Thing("d.p." + table).References = []catalog.Reference{
		{From: catalog.Name{Path: []string{"d", "p", from}}, Relation: catalog.Flows, Columns: pairs},
	}
}

func TestABoxOpensToItsColumns(t *testing.T) {
	r, world := rig.New(t, nil, harvest.Options{}), toy.New("d.p.a(x,y,z)", "d.p.b(x,w)", "d.p.c(x)", "d.p.e(x)")
	reads(world, "b", "a", catalog.ColumnPair{From: "x", To: "x"}, catalog.ColumnPair{From: "y"})
	reads(world, "c", "b")
	reads(world, "e", "c", catalog.ColumnPair{From: "x", To: "x"})
	r.Add("s", catalog.Mark, world)
	r.Sync("s")

	lines, listed := opened(t, r, false, "b", "gone")
	assert.ElementsMatch(t, []string{"a.x > b.x", "b > c", "c > e"}, lines)
	assert.Equal(t, map[string]string{"a": "[x]+2", "b": "[x w]+0", "c": "[]+0", "e": "[]+0"}, listed)

	lines, listed = opened(t, r, true, "a", "b", "e")
	assert.ElementsMatch(t, []string{"a.x > b.x", "a.y > b", "b > c", "c.x > e.x"}, lines)
	assert.Equal(t, "[x y z]+0", listed["a"])
}

func TestAWideTableListsItsLinkedColumnsFirst(t *testing.T) {
	var names []string
	var pairs []catalog.ColumnPair
	for i := range maxRows + 10 {
		name := fmt.Sprint("c", i)
		names, pairs = append(names, name), append(pairs, catalog.ColumnPair{From: name, To: name})
	}
	all := "(" + strings.Join(names, ",") + ")"
	r, world := rig.New(t, nil, harvest.Options{}), toy.New("d.p.a"+all, "d.p.b"+all, "d.p.c"+all)
	reads(world, "b", "a", pairs[len(pairs)-1])
	reads(world, "c", "b", pairs...)
	r.Add("s", catalog.Mark, world)
	r.Sync("s")

	lines, listed := opened(t, r, false, "a")
	assert.ElementsMatch(t, []string{"a.c69 > b.c69", "b > c"}, lines)
	assert.Contains(t, listed["a"], "c58 c69]+10")

	lines, _ = opened(t, r, false, "c")
	assert.Len(t, lines, maxRows+2)
	assert.Contains(t, lines, "b > c", "it stands for the links of the columns that are not listed")
}

func TestANameIsWrappedWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringOfN(rapid.RuneFrom([]rune("aiMW_ .é顧")), 1, 240, -1).Draw(t, "name")
		l := nameFont.wrap(name, textRoom)
		require.Equal(t, name, strings.Join(l.lines, ""))
		require.LessOrEqual(t, l.width(), textRoom+0.001)
	})
}

func TestAHiddenStopIsAPlainBox(t *testing.T) {
	trace := traceOf(4, [][2]int{{0, 1}, {1, 2}, {2, 3}})
	for _, i := range []int{1, 2} {
		trace.Stops[i].Hidden, trace.Stops[i].Key[1] = true, "made-up"
	}
	p := New(trace, Options{Depth: 2})
	address := func(key catalog.Key) string { return key.String() }
	var svg strings.Builder
	anchors := Anchors{Asset: address, Open: func(side Side) string { return address(side.Key) }}
	require.NoError(t, p.WriteSVG(&svg, anchors))
	assert.Equal(t, 2, strings.Count(svg.String(), ">Hidden<"))
	assert.Equal(t, 2, strings.Count(svg.String(), `class="edge`))
	assert.NotContains(t, svg.String(), "made-up")
	assert.Equal(t, []catalog.Key{trace.Start}, p.Tables)
}
