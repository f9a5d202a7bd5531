package harvest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage"
)

func TestNewSourcesMarkAndStoredOnesKeepTheirPolicy(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	r.Add("old", catalog.Report, threeDatabases())
	r.Add("added", "", threeDatabases())
	r.Put(harvest.Spec{Code: "old", URL: "toy:old", Name: "Renamed"})
	config := harvest.Config{Sources: []harvest.Spec{{Code: "old", URL: "toy:old"}, {Code: "applied", URL: "toy:added"}}}
	_, err := r.Harvester.Apply(t.Context(), config, harvest.ApplyOptions{})
	require.NoError(t, err)
	for code, want := range map[string]catalog.Policy{"old": catalog.Report, "added": catalog.Mark, "applied": catalog.Mark} {
		source, err := r.Harvester.Source(t.Context(), code)
		require.NoError(t, err)
		assert.Equal(t, want, source.OnMissing, code)
	}
}

func listedMissing(r *rig.Rig) (keys []string) {
	options := catalog.ListOptions{Recursive: true, Status: catalog.Missing, Kind: catalog.KindTable}
	for _, asset := range rig.All(r.T, r.Catalog.List(r.T.Context(), nil, options)) {
		keys = append(keys, asset.Key.String())
	}
	return keys
}

func TestAReportedAbsenceShowsIsListedAndCanBeCleared(t *testing.T) {
	ctx, r := t.Context(), rig.New(t, nil, harvest.Options{})
	w := r.Add("s", catalog.Report, threeDatabases())
	w.Create("a.p.carts(id)").References = []catalog.Reference{
		{From: catalog.Name{Path: []string{"a", "p", "t"}}, Relation: catalog.Flows},
	}
	r.Sync("s")
	w.Drop("a.p.carts")
	r.Sync("s")

	carts := r.Get("s.a.p.carts")
	assert.Equal(t, catalog.Present, carts.Status)
	assert.Equal(t, "absent", carts.Status.Shown(carts.MissingSince))
	assert.Equal(t, carts.MissingSince, r.Why("s.a.p.carts").MissingSince)
	assert.Zero(t, r.Get("s.a.p.t").MissingSince)
	assert.Equal(t, []string{"s.a.p.carts"}, listedMissing(r))
	assert.Len(t, rig.All(t, r.Catalog.Search(ctx, "carts", catalog.SearchOptions{Status: catalog.Missing})), 1)

	affected, err := r.Graph.Impact(ctx, rig.Key("s.a.p.t"), lineage.ImpactOptions{})
	require.NoError(t, err)
	require.Len(t, affected, 2)
	assert.Equal(t, carts.MissingSince, affected[0].MissingSince)
	assert.Zero(t, affected[1].MissingSince)
	for _, start := range []string{"s.a.p.t", "s.a.p.carts"} {
		trace, err := r.Graph.Walk(ctx, rig.Key(start), lineage.WalkOptions{})
		require.NoError(t, err)
		var text strings.Builder
		require.NoError(t, trace.WriteText(&text))
		assert.Regexp(t, `s.a.p.carts +\(.*absent`, text.String())
	}

	cleared, err := r.Catalog.ClearGone(ctx, catalog.ClearOptions{Apply: true})
	require.NoError(t, err)
	assert.Equal(t, 2, cleared.Recent)
	cleared, err = r.Catalog.ClearGone(ctx, catalog.ClearOptions{Days: new(0), Apply: true})
	require.NoError(t, err)
	assert.Equal(t, 2, cleared.Cleared)
	assert.Empty(t, r.Lines(r.Sync("s")))
	assert.Empty(t, listedMissing(r))
}

func TestWhatReturnsOrWasLeftByARemovedSourceIsNotAbsent(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	w := r.Add("s", catalog.Report, threeDatabases())
	r.Sync("s")
	w.Drop("a.p.t")
	r.Sync("s")
	require.Equal(t, []string{"s.a.p.t"}, listedMissing(r))
	w.Create("a.p.t(id)")
	r.Sync("s")
	assert.Empty(t, listedMissing(r))

	_, err := r.Harvester.RemoveSource(t.Context(), "s", catalog.Report)
	require.NoError(t, err)
	assert.Empty(t, listedMissing(r))
	assert.Zero(t, r.Get("s.b.p.t").MissingSince)
}
