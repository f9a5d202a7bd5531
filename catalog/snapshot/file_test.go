package snapshot_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/scope"
)

// snapshotOfEverything uses every part of the file format.
func snapshotOfEverything(t testing.TB, backwards bool) *catalog.Snapshot {
	filter, err := scope.NewFilter([]string{"shop", "hr", "gone"}, []string{"**.tmp_*"})
	require.NoError(t, err)
	s := catalog.NewSnapshot(catalog.Origin{
		Technology: "mysql", IgnoreCase: true, Login: "reader", Server: "s1",
		Addresses: []catalog.Connection{{Host: "localhost", Port: 3306}},
	}, filter)
	steps := []func(){
		func() { s.Add(catalog.Item{Place: scope.Place{"shop"}, Kind: catalog.KindDatabase, NativeID: "1"}) },
		func() { s.Add(catalog.Item{Place: scope.Place{"hr"}, Kind: catalog.KindDatabase, Roams: true}) },
		func() {
			s.Add(catalog.Item{
				Place: scope.Place{"shop", "a.\"b\"\n<é>"}, Kind: catalog.KindView,
				Attributes:   catalog.Attributes{{Name: "owner", Value: "x\u2028\x00"}, {Name: "description"}},
				Fields:       []catalog.Field{{Name: "id", NativeID: "1", Attributes: catalog.Attributes{{Name: "default"}}, Fields: []catalog.Field{{Name: "n"}}}},
				FieldsListed: scope.Visible,
				Lineage: catalog.Lineage{
					References:       []catalog.Reference{{From: catalog.Name{Path: []string{"hr", "t"}}, Relation: catalog.Flows, Columns: []catalog.ColumnPair{{From: "a"}}}},
					ReferencesListed: true, Query: catalog.Query{SQL: "select 1", Dialect: "mysql"},
					Synonyms: []catalog.Synonym{{Place: []string{"hr", "t_1"}, Table: []string{"hr", "t"}}},
				},
			})
		},
		func() { s.Listed(nil, scope.Complete) },
		func() { s.Listed(scope.Place{"shop"}, scope.Complete, catalog.KindView) },
		func() { s.Listed(scope.Place{"shop"}, scope.Visible, catalog.KindRoutine) },
		func() { s.Failed(scope.Place{"hr"}, errors.New("denied")) },
		func() { s.Failed(scope.Place{"gone", "t"}, errors.New("hidden")) },
		func() { s.Warn("one") },
		func() { s.Warn("two") },
	}
	if backwards {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		step()
	}
	return s
}

func snapshotText(t testing.TB, s *catalog.Snapshot) string {
	var file strings.Builder
	n, err := s.WriteTo(&file)
	require.NoError(t, err)
	require.EqualValues(t, file.Len(), n)
	return file.String()
}

func TestSnapshotFileRoundTrips(t *testing.T) {
	want := snapshotOfEverything(t, false)
	text := snapshotText(t, want)
	assert.Equal(t, text, snapshotText(t, snapshotOfEverything(t, true)))

	for name, saved := range map[string]string{
		"as written":       text,
		"saved on Windows": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n") + "\r\n",
	} {
		got, err := catalog.ReadSnapshot(strings.NewReader(saved))
		require.NoError(t, err, name)
		assert.Equal(t, want.Origin, got.Origin)
		assert.Equal(t, slices.Collect(want.Items(nil)), slices.Collect(got.Items(nil)))
		assert.Equal(t, want.Root().Child("shop").Children()[0].Digest, got.Root().Child("shop").Children()[0].Digest)
		assert.ElementsMatch(t, want.Coverage().Listings(), got.Coverage().Listings())
		assert.Equal(t, want.Coverage().Gaps(), got.Coverage().Gaps())
		assert.Equal(t, text, snapshotText(t, got))
	}
}

func TestSnapshotFileCutAnywhereIsRefused(t *testing.T) {
	text := snapshotText(t, snapshotOfEverything(t, false))
	for n := range len(text) {
		_, err := catalog.ReadSnapshot(strings.NewReader(text[:n]))
		var at *snapshot.LineError
		require.ErrorAs(t, err, &at, "cut at byte %d", n)
		assert.Equal(t, strings.Count(strings.TrimSuffix(text[:n], "\n"), "\n")+1, at.Line)
	}
	_, err := catalog.ReadSnapshot(io.MultiReader(strings.NewReader(text[:300]), iotest.ErrReader(os.ErrClosed)))
	assert.ErrorIs(t, err, os.ErrClosed)
}

func TestSnapshotFileFaultsNameTheirLine(t *testing.T) {
	const (
		stamp  = `{"format":"stocktake-snapshot","version":1`
		header = stamp + "}\n"
		shop   = `{"item":{"place":["shop"],"kind":"database"}}` + "\n"
	)
	for want, text := range map[string]string{
		"line 1: the file is empty":                 "\n \n",
		"line 1: this is not a snapshot":            "a,b\n",
		"line 1: the snapshot has version 2":        `{"format":"stocktake-snapshot","version":2,"new":1}`,
		`line 1: in the filter: unknown field "in"`: stamp + `,"filter":[{"in":["a"]}]}`,
		"line 1: bad pattern":                       stamp + `,"filter":[{"include":["a..b"]}]}`,
		`line 3: unknown field "colums"`:            header + "\n" + `{"item":{"place":["a"],"kind":"table","colums":[]}}`,
		`line 2: in "item.place", found string`:     header + `{"item":{"place":"a","kind":"table"}}`,
		"line 2: an item needs a place and a kind":  header + `{"item":{"place":["a"]}}`,
		"line 2: a line holds exactly one":          header + `{"warning":"w","end":0}`,
		`line 2: "place" is missing`:                header + `{"listed":{"trust":"complete"}}`,
		`line 2: trust "all" is not one of`:         header + `{"listed":{"place":[],"trust":"all"}}`,
		"line 2: bad JSON at byte":                  header + `{item}`,
		"line 2: the line is not UTF-8":             header + "{\"warning\":\"\xe9\"}",
		"line 2: something follows the object":      header + `{"warning":"a"}{"end":1}`,
		"line 2: the line is too large":             header + strings.Repeat("x", snapshot.MaxLine+2),
		`line 3: "end" says that 2 lines`:           header + shop + `{"end":2}`,
		`line 3: something follows the "end" line`:  header + `{"end":0}` + "\n" + shop,
		"line 2: the item is inside shop.sales,":    header + `{"item":{"place":["shop","sales","t"],"kind":"table"}}` + "\n" + shop + `{"end":2}`,
	} {
		_, err := catalog.ReadSnapshot(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestSnapshotThatCouldNotBeReadBackIsNotWritten(t *testing.T) {
	s := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
	s.Add(catalog.Item{Place: scope.Place{"shop", "t"}, Kind: catalog.KindTable})
	n, err := s.WriteTo(io.Discard)
	assert.ErrorContains(t, err, "inside shop, which was never added")
	assert.Zero(t, n)
}

func TestReplayGivesAnEqualSnapshot(t *testing.T) {
	from := snapshotOfEverything(t, false)
	replay := from.Replay()
	into := catalog.NewSnapshot(replay.Origin(), scope.Filter{})
	require.NoError(t, replay.Containers(t.Context(), into))
	assert.Equal(t, 2, into.Len())
	for _, container := range into.Root().Children() {
		require.NoError(t, replay.Read(t.Context(), container.Name, into))
	}
	assert.Equal(t, snapshotText(t, from), snapshotText(t, into))

	pass := catalog.NewSnapshot(replay.Origin(), scope.Filter{})
	require.NoError(t, replay.Read(t.Context(), "hr", pass))
	assert.Equal(t, from.Filter().String(), pass.Filter().String())
	assert.Equal(t, []scope.Gap{{Place: scope.Place{"hr"}, Reason: "denied"}}, pass.Coverage().Gaps())
}

func FuzzReadSnapshot(f *testing.F) {
	f.Add(snapshotText(f, snapshotOfEverything(f, false)))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := catalog.ReadSnapshot(strings.NewReader(text))
		if err != nil {
			var at *snapshot.LineError
			require.ErrorAs(t, err, &at)
			return
		}
		written := snapshotText(t, s)
		again, err := catalog.ReadSnapshot(strings.NewReader(written))
		require.NoError(t, err)
		require.Equal(t, written, snapshotText(t, again))
	})
}

func BenchmarkSnapshotFile(b *testing.B) {
	s := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
	s.Add(catalog.Item{Place: scope.Place{"shop"}, Kind: catalog.KindDatabase})
	fields := make([]catalog.Field, 20)
	for table := range 5000 {
		for i := range fields {
			fields[i] = catalog.Field{Name: fmt.Sprint("column_", table%7, i), Attributes: catalog.Attributes{
				{Name: "default"}, {Name: "description", Value: "what it holds"}, {Name: "nullable", Value: "true"},
				{Name: "position", Value: strconv.Itoa(i + 1)}, {Name: "type", Value: "varchar(40)"},
			}}
		}
		s.Add(catalog.Item{Place: scope.Place{"shop", fmt.Sprint("t", table)}, Kind: catalog.KindTable, Fields: fields})
	}
	text := []byte(snapshotText(b, s))
	b.Run("write", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			_, err := s.WriteTo(io.Discard)
			require.NoError(b, err)
		}
	})
	b.Run("read", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			_, err := catalog.ReadSnapshot(bytes.NewReader(text))
			require.NoError(b, err)
		}
	})
}

func ExampleReadSnapshot() {
	s, err := catalog.ReadSnapshot(strings.NewReader(`{"format":"stocktake-snapshot","version":1}
{"item":{"place":["shop"],"kind":"database"}}
{"item":{"place":["shop","orders"],"kind":"table"}}
{"listed":{"place":["shop"],"trust":"complete"}}
{"end":3}`))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(s.Len(), s.Coverage().Verdict(scope.Place{"shop", "clients"}, "table").Reason)
	// Output: 2 its place was listed in full
}
