package harvest_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestAColumnThatReturnsWithItsTableIsNoCandidate(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.t(code, city, born date, total money)", "d.p.report(name)"))
	r.Put(harvest.Spec{Code: "other", URL: "toy:s", System: "s"})
	r.Sync("s")
	r.Sync("other")
	describe(r, "s.d.p.t.city", "where they live")
	id := w.Thing("d.p.t").NativeID
	w.Drop("d.p.t")
	r.Sync("s")
	w.Create("d.p.t(code, born date, total money, town)").NativeID = id
	r.Sync("s")
	assert.Equal(t, []string{"s.d.p.t.city > s.d.p.t.town"}, questions(t, r))
}

func TestAColumnThatAStoppedRunSawGoPassesNothingToAnUnlikeNamesake(t *testing.T) {
	stoppedAfterSeeing := 0
	for stopAt := 1; stopAt <= 8; stopAt++ {
		x := newRace(t, memstore.New())
		r := x.Rig
		w := r.Add("s", catalog.Mark, toy.New("d.p.t(code, total money, city)"))
		w.NoIDs = true
		r.Sync("s")
		describe(r, "s.d.p.t.city", "where they live")

		w.Thing("d.p.t").Fields[2].Name = "town"
		ctx, cancel := context.WithCancel(t.Context())
		_, stopped := x.sync(ctx, cancelAt(stopAt, cancel))
		cancel()
		if _, err := r.Catalog.Get(t.Context(), rig.Key("s.d.p.t.town")); err != nil || stopped == nil {
			continue
		}
		stoppedAfterSeeing++

		w.Thing("d.p.t").AddColumn("city int")
		r.Sync("s")
		acceptAll(t, r)
		assert.Equal(t, map[string]string{"where they live": "t.town"}, descriptions(r, "s"), "stopped at turn %d", stopAt)
	}
	require.Positive(t, stoppedAfterSeeing)
}

func TestUndoingLeavesADeletedColumnDeleted(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.a(code, born date, total money, city)", "d.p.report(name)"))
	w.NoIDs = true
	r.Sync("s")
	describe(r, "s.d.p.a.city", "where they live")
	b := w.Create("d.p.b(code, born date, total money, city)")
	r.Sync("s")
	b.Fields = b.Fields[:3]
	r.Sync("s")
	b.AddColumn("town")
	w.Drop("d.p.a")
	r.Sync("s")

	before, items := summary(r), inbox(t, r)
	require.Len(t, items, 1)
	require.NoError(t, r.Harvester.Accept(t.Context(), items[0].ID, ""))
	require.NoError(t, r.Harvester.Undo(t.Context(), items[0].ID))
	assert.ElementsMatch(t, before, summary(r))
}

func TestAColumnThatAnotherSourceSawGoPassesNothingToAnUnlikeNamesake(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.t(code, total money, city)"))
	w.NoIDs = true
	r.Put(harvest.Spec{Code: "other", URL: "toy:s", System: "s"})
	r.Sync("s")
	r.Sync("other")
	describe(r, "s.d.p.t.city", "where they live")
	w.Thing("d.p.t").Fields[2].Name = "town"
	r.Sync("s")
	w.Thing("d.p.t").AddColumn("city int")
	r.Sync("other")
	r.Sync("s")
	acceptAll(t, r)
	assert.Equal(t, map[string]string{"where they live": "t.town"}, descriptions(r, "s"))
}
