package draw

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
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

// traceOf starts at table 0, and has a link for each pair.
func traceOf(tables int, pairs [][2]int) *lineage.Trace {
	trace := &lineage.Trace{}
	for i := range tables {
		trace.Stops = append(trace.Stops, lineage.Stop{
			ID: catalog.RecordID(int64(i + 1)), Key: catalog.Key{"s", fmt.Sprint("t", i)}, Kind: catalog.KindTable, Status: catalog.Present, Depth: min(i, 1),
		})
	}
	for _, pair := range pairs {
		from, to := trace.Stops[pair[0]], trace.Stops[pair[1]]
		trace.Links = append(trace.Links, catalog.Link{From: from.Key, FromID: from.ID, To: to.Key, ToID: to.ID, Relation: catalog.Flows, How: catalog.Native})
	}
	trace.Start = trace.Stops[0].Key
	return trace
}

// read parses the SVG strictly, and returns its elements by name and all its text.
func read(t require.TestingT, p *Picture) (elements map[string]int, words string) {
	var svg strings.Builder
	require.NoError(t, p.WriteSVG(&svg, Anchors{}))
	elements = map[string]int{}
	for decoder := xml.NewDecoder(strings.NewReader(svg.String())); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return elements, words
		}
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			elements[token.Name.Local]++
		case xml.CharData:
			words += string(token)
		}
	}
}

func TestBoxesNeverOverlapAndFlowRight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tables, acyclic := rapid.IntRange(1, 25).Draw(t, "tables"), rapid.Bool().Draw(t, "acyclic")
		var pairs [][2]int
		for range rapid.IntRange(0, 60).Draw(t, "links") {
			if from, to := rapid.IntRange(0, tables-1).Draw(t, "from"), rapid.IntRange(0, tables-1).Draw(t, "to"); !acyclic || from < to {
				pairs = append(pairs, [2]int{from, to})
			}
		}
		trace, stacked := traceOf(tables, pairs), rapid.Bool().Draw(t, "stacked")
		for i := range trace.Stops {
			trace.Stops[i].Key[1] += strings.Repeat("_long", rapid.IntRange(0, 20).Draw(t, "length"))
		}
		picture := func() *Picture {
			p := New(trace, Options{Fan: 4})
			if stacked {
				p.Stack()
			}
			return p
		}
		apart := func(a, b, sizes float64) bool { return math.Abs(a-b) >= sizes/2 }
		p := picture()
		for i, a := range p.boxes {
			require.True(t, a.top() >= 0 && a.top()+a.height <= p.height && a.x+a.width <= p.width, "a box is off the sheet")
			for _, b := range p.boxes[:i] {
				require.True(t, apart(a.x+a.width/2, b.x+b.width/2, a.width+b.width) || apart(a.y, b.y, a.height+b.height), "two boxes overlap")
			}
		}
		for _, a := range p.arrows {
			require.True(t, a.from.layer < a.to.layer || !acyclic && (a.from.layer > a.to.layer || a.from == a.to))
		}
		_, once := read(t, p)
		_, again := read(t, picture())
		require.Equal(t, once, again)
	})
}

func TestManyReadersAreCountedAndOpenInSteps(t *testing.T) {
	var pairs [][2]int
	for i := range 2000 {
		pairs = append(pairs, [2]int{0, i + 1})
	}
	trace := traceOf(2001, pairs)
	p := New(trace, Options{})
	_, words := read(t, p)
	assert.Len(t, p.Links, 20)
	assert.Equal(t, 1980, p.Omitted)
	assert.Contains(t, words, "1980 more")

	side := Side{trace.Start, lineage.Down}
	assert.Len(t, New(trace, Options{Open: []Side{side, side}}).Links, 60)
	assert.Len(t, New(trace, Options{Fan: 5000}).Links, defaultMaxAssets-1)
}

func TestNamesStayText(t *testing.T) {
	const name = `"><script>alert(1)</script>`
	trace := traceOf(2, [][2]int{{0, 1}})
	trace.Start, trace.Stops[1].Key, trace.Stops[1].Kind = catalog.Key{name}, catalog.Key{"\x00\xff", name}, name
	trace.Links[0].How, trace.Links[0].Alias, trace.Links[0].Claimants = catalog.ByAlias, name, []string{name}
	elements, words := read(t, New(trace, Options{}))
	assert.Zero(t, elements["script"])
	assert.Contains(t, words, "a person set an alias for "+name)
}

func TestExploreShowsWhereThereIsMore(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	r.Add("s", catalog.Mark, toy.New("d.p.a(x)", "d.p.b(x)", "d.p.c(x)", "d.p.d(x)"))
	r.Sync("s")
	for _, pair := range [][2]string{{"a", "b"}, {"b", "c"}, {"c", "d"}} {
		_, err := r.Catalog.AddLink(t.Context(), rig.Key("s.d.p."+pair[0]), rig.Key("s.d.p."+pair[1]), "")
		require.NoError(t, err)
	}
	explore := func(open ...Side) (int, string) {
		p, err := Explore(t.Context(), r.Graph, rig.Key("s.d.p.a"), lineage.WalkOptions{Depth: 1}, open)
		require.NoError(t, err)
		assert.Zero(t, p.Omitted)
		_, words := read(t, p)
		return len(p.Links), words
	}
	links, words := explore()
	assert.Equal(t, 1, links)
	assert.Contains(t, words, "1 more downstream of s.d.p.b")
	links, words = explore(Side{rig.Key("s.d.p.b"), lineage.Down}, Side{rig.Key("s.d.p.gone"), lineage.Up})
	assert.Equal(t, 2, links)
	assert.Contains(t, words, "1 more downstream of s.d.p.c")
}
