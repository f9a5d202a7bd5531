package harvest_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func manyTables(schema string, n int) (tables []string) {
	for i := range n {
		tables = append(tables, fmt.Sprintf("%s.t%02d(id, c%d)", schema, i, i))
	}
	return tables
}

func TestFilteredListingNeverDeletes(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.kept(id)", "d.p.hidden(id)"))
	r.Sync("s")
	w.Thing("d.p.hidden").Hidden = true
	for range 3 {
		assert.Equal(t, 2, r.Sync("s").Held)
		assert.Equal(t, catalog.HoldFiltered, r.Get("s.d.p.hidden").Held)
	}
	r.SyncWith("s", harvest.SyncOptions{AcceptLoss: true})
	assert.Equal(t, catalog.Missing, r.Status("s.d.p.hidden"), "accepting a loss is no proof of it")

	w.Drop("d.p.hidden")
	assert.Equal(t, []string{"delete s.d.p.hidden"}, r.Lines(r.Sync("s")), "a complete listing lifts the hold")
}

func TestOneUnreadableReportKeepsItsState(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New(manyTables("w.f", 50)...))
	r.Sync("s")
	for _, thing := range w.Things[2:] {
		thing.Fields = thing.Fields[:1]
	}
	w.Thing("w.f.t07").Refused = true
	run := r.Sync("s")
	assert.Equal(t, harvest.Partial, run.State)
	assert.Equal(t, 49, run.Deleted)
	assert.Equal(t, catalog.Present, r.Status("s.w.f.t07.c7"))
	assert.Contains(t, r.Why("s.w.f.t07.c7").Reason, "permission denied")
}

func TestReportPolicyListsInEveryRunAndChangesNothing(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Report, toy.New("d.p.a(id)", "d.p.b(id)"))
	r.Sync("s")
	w.Drop("d.p.b")
	first, feed := r.Sync("s"), r.Feed()
	second := r.Sync("s")
	assert.Equal(t, []string{"missing s.d.p.b"}, r.Lines(first))
	assert.Equal(t, r.Lines(first), r.Lines(second))
	assert.Equal(t, feed, r.Feed())
	assert.Equal(t, catalog.Present, r.Status("s.d.p.b"))

	r.Put(harvest.Spec{Code: "s", OnMissing: catalog.Mark})
	r.Sync("s")
	assert.WithinDuration(t, first.Started, r.Get("s.d.p.b").MissingSince, time.Second, "missing since it was first found absent")
}

func TestMassLossWaitsForAPerson(t *testing.T) {
	for _, tc := range []struct {
		tables, dropped int
		held            bool
	}{{30, 16, true}, {30, 15, false}, {10, 10, true}, {9, 9, false}} {
		t.Run(fmt.Sprintf("%d of %d", tc.dropped, tc.tables), func(t *testing.T) {
			r := newRig(t)
			w := r.Add("s", catalog.Delete, toy.New(append(manyTables("d.p", tc.tables), manyTables("other.p", 60)...)...))
			r.Sync("s")
			for i := range tc.dropped {
				w.Drop(fmt.Sprintf("d.p.t%02d", i))
			}
			r.Sync("s")
			if !tc.held {
				assert.Equal(t, catalog.Deleted, r.Status("s.d.p.t00"))
				return
			}
			assert.Zero(t, r.Sync("s").Deleted, "nothing has changed since, which is no proof")
			assert.Equal(t, catalog.HoldMassLoss, r.Get("s.d.p.t00").Held)
			assert.Equal(t, 3*tc.dropped, r.SyncWith("s", harvest.SyncOptions{AcceptLoss: true}).Deleted)
		})
	}
}

func TestMassLossCountsAcrossSmallDatabases(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New())
	for i := range 14 {
		w.Create(fmt.Sprintf("d%d.p.t(id)", i))
	}
	r.Sync("s")
	for i := range 12 {
		w.Drop(fmt.Sprintf("d%d", i))
	}
	assert.Zero(t, r.Sync("s").Deleted)
	assert.Equal(t, catalog.HoldMassLoss, r.Get("s.d3").Held)
}

func TestChangedServerHoldsDeletionsAndVoidsIDs(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.a(id)"))
	r.Sync("s")
	r.Tag("s.d.p.a", "gold")
	w.Origin.Server = "two"
	w.Rename("d.p.a", "d.p.unrelated") // the same number on another server
	r.Sync("s")
	assert.Equal(t, catalog.HoldIdentity|catalog.HoldProposal, r.Get("s.d.p.a").Held)
	assert.Empty(t, r.Get("s.d.p.unrelated").Tags)
}

func TestLoginChangeIsRememberedWhereItWasNotYetFelt(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("a.p.t(id)", "b.p.t(id)", "b.p.u(id)"))
	r.Sync("s")
	w.Origin.Login, w.Thing("b").Refused = "other", true
	r.Sync("s")
	w.Thing("b").Refused = false
	w.Drop("b.p.u")
	w.Drop("a.p.t")
	r.Sync("s")
	assert.Equal(t, catalog.HoldIdentity, r.Get("s.b.p.u").Held, "the new login never saw it")
	assert.Equal(t, catalog.Deleted, r.Status("s.a.p.t"), "the new login saw it, and then saw it go")
}

func TestNestedFieldKeepsItsTagThroughAbsence(t *testing.T) {
	for _, policy := range []catalog.Policy{catalog.Mark, catalog.Delete} {
		r := newRig(t)
		w := r.Add("s", policy, toy.New("d.p.t(id, address)", "d.p.other(id)"))
		table := w.Thing("d.p.t")
		table.Fields[1].Fields = []catalog.Field{{Name: "geo", Fields: []catalog.Field{{Name: "lat"}}}}
		r.Sync("s")
		tagged := r.Tag("s.d.p.t.address.geo.lat", "pii")
		w.Drop("d.p.t")
		r.Sync("s")
		w.Things = append(w.Things, table)
		run := r.Sync("s")
		assert.Equal(t, []string{"return s.d.p.t"}, r.Lines(run))
		assert.Equal(t, 5, run.Returned)
		assert.Equal(t, tagged, r.Get("s.d.p.t.address.geo.lat"))
	}
}

func TestMoveBetweenPassesIsAMove(t *testing.T) {
	for _, move := range [][2]string{{"a.f.report", "z.f.report"}, {"z.f.report", "a.f.report"}} {
		r := newRig(t)
		w := r.Add("s", catalog.Delete, toy.New("a.f.x(id)", "z.f.x(id)", "m.f.x(id)", move[0]+"(page)"))
		w.Roam = true
		r.Sync("s")
		report, database := r.Tag("s."+move[0], "gold"), r.Get("s.m")
		w.Rename(move[0], move[1])
		w.Rename("m", "n")
		assert.ElementsMatch(t, []string{"rename s." + move[1], "rename s.n"}, r.Lines(r.Sync("s")))
		assert.Equal(t, report.ID, r.Get("s."+move[1]).ID)
		assert.Equal(t, database.ID, r.Get("s.n").ID)
	}
}

func TestMoveIntoAnUnreadWorkspaceIsNotDeleted(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("a.f.report(page)", "z.f.x(id)"))
	w.Roam = true
	r.Sync("s")
	w.Rename("a.f.report", "z.f.report")
	w.Thing("z").Refused = true
	r.Sync("s")
	r.Sync("s")
	assert.Equal(t, catalog.HoldUnread, r.Get("s.a.f.report").Held)
	w.Thing("z").Refused = false
	assert.Equal(t, []string{"rename s.z.f.report", "return s.z.f.report"}, r.Lines(r.Sync("s")))
}

func TestSourceTagsAndPeoplesTagsStayApart(t *testing.T) {
	r := newRig(t)
	table := r.Add("s", catalog.Mark, toy.New("d.p.t(id)")).Thing("d.p.t")
	r.Sync("s")
	r.Tag("s.d.p.t", "gold")
	for _, tags := range []string{"raw", ""} {
		table.Attributes = catalog.Attributes{{Name: catalog.AttrTags, Value: tags}}
		r.Sync("s")
		assert.Equal(t, tags, r.Get("s.d.p.t").Attributes.Get(catalog.AttrTags))
		assert.Equal(t, []string{"gold"}, r.Get("s.d.p.t").Tags)
	}
}

func TestAttributesThatWereNotReadStay(t *testing.T) {
	r := newRig(t)
	table := r.Add("s", catalog.Mark, toy.New("d.p.t(id)")).Thing("d.p.t")
	table.Attributes = catalog.Attributes{{Name: catalog.AttrOwner, Value: "etl"}}
	r.Sync("s")
	table.Attributes = nil
	assert.Empty(t, r.Lines(r.Sync("s")))
	assert.Equal(t, "etl", r.Get("s.d.p.t").Attributes.Get(catalog.AttrOwner))
}

func TestOrderAndRowCountsAreNoChange(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.a(id, v)", "d.p.b(id)"))
	r.Sync("s")
	feed := len(r.Feed())
	slices.Reverse(w.Things)
	w.Thing("d.p.a").Attributes = catalog.Attributes{{Name: catalog.AttrRowCount, Value: "7"}}
	r.Sync("s")
	assert.Len(t, r.Feed(), feed)
	assert.Equal(t, "7", r.Get("s.d.p.a").Attributes.Get(catalog.AttrRowCount))

	table := w.Thing("d.p.a")
	table.AddColumn("first")
	table.Fields = append(table.Fields[2:], table.Fields[:2]...)
	r.Sync("s")
	require.Len(t, r.Feed(), feed+1)
	assert.Equal(t, "s.d.p.a.first", r.Feed()[feed].Key.String())
}

func TestOneKeySentTwiceIsReportedAndChangesNothing(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.t(id, v)"))
	r.Sync("s")
	w.Create("d.p.t(other)")
	run := r.Sync("s")
	assert.Equal(t, harvest.Partial, run.State)
	assert.Contains(t, run.Unread[0].Reason, "twice")
	assert.Empty(t, r.Lines(run))
}

func TestCaseOnlyRenameWhereCaseIsIgnored(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.orders(id)"))
	w.NoIDs, w.Origin.IgnoreCase = true, true
	r.Sync("s")
	w.Rename("d.p.orders", "d.p.Orders")
	w.Thing("d.p.Orders").Fields[0].Name = "ID"
	assert.Equal(t, []string{"rename s.d.p.Orders", "rename s.d.p.Orders.ID"}, r.Lines(r.Sync("s")))
}

func TestRestoreBringsBackCurationAndLinks(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.base(id)", "d.q.v(id, old)"))
	view := w.Thing("d.q.v")
	view.References = []catalog.Reference{{
		From: catalog.Name{Path: toy.Place("d.p.base")}, Relation: catalog.Flows, Columns: []catalog.ColumnPair{{From: "id", To: "id"}},
	}}
	r.Sync("s")
	tagged, links := r.Tag("s.d.q.v.id", "gold"), r.Links("s")
	view.Fields = view.Fields[:1]
	r.Sync("s")
	w.Drop("d.q")
	r.Sync("s")
	assert.Empty(t, r.Links("s"))
	_, err := r.Catalog.Get(t.Context(), rig.Key("s.d.q.v"))
	assert.ErrorContains(t, err, "restore")

	restored, err := r.Catalog.Restore(t.Context(), rig.Key("s.d.q.v"))
	require.NoError(t, err)
	assert.Equal(t, catalog.Missing, restored.Status)
	assert.Equal(t, tagged.Tags, r.Get("s.d.q.v.id").Tags)
	assert.Equal(t, links, r.Links("s"))
	assert.Equal(t, catalog.Deleted, r.Status("s.d.q.v.old"), "it went in an earlier deletion")
	assert.Zero(t, r.Sync("s").Deleted, "a restore outlasts the next sync")

	_, err = r.Catalog.Restore(t.Context(), rig.Key("s.d.q.v"))
	assert.ErrorIs(t, err, catalog.ErrConflict)
}

func TestSourceRevivesWhatAPersonDeleted(t *testing.T) {
	r := newRig(t)
	r.Add("s", catalog.Report, toy.New("d.p.t(id, v)", "d.p.u(id)"))
	r.Sync("s")
	for _, key := range []string{"s.d.p.t.v", "s.d.p.u"} {
		_, err := r.Catalog.Delete(t.Context(), rig.Key(key))
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"return s.d.p.t.v", "return s.d.p.u"}, r.Lines(r.Sync("s")))
}

func TestClearGone(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.old(id)", "d.p.recent(id)", "d.p.kept(id, gone)", "e.q.hidden(id)"))
	r.Sync("s")
	w.Drop("d.p.old")
	w.Thing("e.q.hidden").Hidden = true
	w.Thing("d.p.kept").Fields = w.Thing("d.p.kept").Fields[:1]
	r.Sync("s")
	r.Advance(31 * 24 * time.Hour)
	w.Drop("d.p.recent")
	r.Sync("s")
	clearGone := func(options catalog.ClearOptions) [3]int {
		answer, err := r.Catalog.ClearGone(t.Context(), options)
		require.NoError(t, err)
		return [3]int{answer.Cleared, answer.Held, answer.Recent}
	}
	zero := 0
	assert.Equal(t, [3]int{3, 2, 2}, clearGone(catalog.ClearOptions{}))
	assert.Equal(t, [3]int{2, 2, 2}, clearGone(catalog.ClearOptions{Kind: catalog.KindTable}))
	assert.Equal(t, [3]int{1, 0, 0}, clearGone(catalog.ClearOptions{Under: rig.Key("s.d.p.kept")}))
	r.Add("other", catalog.Mark, toy.New())
	r.Add("other", catalog.Mark, toy.New())
	assert.Equal(t, [3]int{}, clearGone(catalog.ClearOptions{Source: "other"}))
	assert.Equal(t, [3]int{7, 0, 0}, clearGone(catalog.ClearOptions{Days: &zero, AcceptLoss: true}))
	assert.Equal(t, catalog.Missing, r.Status("s.d.p.old"), "those were dry runs")
	_, err := r.Catalog.ClearGone(t.Context(), catalog.ClearOptions{Kind: "tabel"})
	assert.ErrorIs(t, err, catalog.ErrInvalid)

	assert.Equal(t, [3]int{3, 2, 2}, clearGone(catalog.ClearOptions{Apply: true}))
	assert.Equal(t, catalog.Deleted, r.Status("s.d.p.old"))
	assert.Equal(t, catalog.Present, r.Status("s.d.p.kept.id"))
	assert.Empty(t, r.Lines(r.Sync("s")))
}

func TestParentWithASurvivingChildStaysMarked(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.a(id)", "d.p.b(x, y)", "d.q.t(id)"))
	w.NoIDs = true
	r.Sync("s")
	w.Drop("d.p")
	w.Create("d.q.b(x, y)") // which makes a proposal, and so holds the old one
	r.Sync("s")
	assert.Equal(t, catalog.Deleted, r.Status("s.d.p.a"))
	assert.Equal(t, catalog.Missing, r.Status("s.d.p.b"))
	assert.Equal(t, catalog.Missing, r.Status("s.d.p"))
}

func TestRetentionPurgesTombstonesAndHistoryButNotRuns(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.a(id, v)", "d.p.b(id)"))
	first := r.Sync("s")
	w.Drop("d.p.b")
	w.Thing("d.p.a").Fields = w.Thing("d.p.a").Fields[:1]
	r.Sync("s")
	_, err := r.Catalog.Configure(t.Context(), func(s *catalog.Settings) { s.RetentionDays = 7 })
	require.NoError(t, err)
	r.Advance(100 * 24 * time.Hour)
	w.Create("d.p.c(id)")
	r.Sync("s")

	for _, key := range []string{"s.d.p.b", "s.d.p.a.v"} {
		_, err = r.Catalog.Restore(t.Context(), rig.Key(key))
		assert.ErrorIs(t, err, catalog.ErrNotFound)
	}
	assert.Len(t, r.Feed(), 2)
	for _, err := range r.Catalog.Changes(t.Context(), catalog.ChangeOptions{After: 1}) {
		assert.ErrorIs(t, err, catalog.ErrConflict, "a reader who fell behind is told")
	}
	assert.Len(t, rig.All(t, r.Harvester.Runs(t.Context(), harvest.RunOptions{})), 1)
	assert.Len(t, rig.All(t, r.Harvester.Runs(t.Context(), harvest.RunOptions{Source: "s", All: true})), 3)
	assert.Len(t, r.Lines(first), first.Added)
}

func TestRemovingASource(t *testing.T) {
	for policy, want := range map[catalog.Policy]catalog.Status{"": catalog.Present, catalog.Mark: catalog.Missing, catalog.Delete: catalog.Deleted} {
		r := newRig(t)
		r.Add("s", catalog.Report, toy.New("d.p.own(id)", "d.p.shared(id)"))
		other := toy.New("d.p.shared(id)", "d.p.stays(id)")
		r.Worlds["other"], other.Origin.Server = other, "two"
		r.Put(harvest.Spec{Code: "other", URL: "toy:other", System: "s", OnMissing: catalog.Delete})
		r.Sync("s")
		r.Sync("other")
		r.Tag("s.d.p.own", "gold")

		removal, err := r.Harvester.RemoveSource(t.Context(), "s", policy)
		require.NoError(t, err)
		assert.Equal(t, [2]int{2, 5}, [2]int{removal.Own, removal.Shared})
		assert.Equal(t, want, r.Status("s.d.p.own"))
		other.Drop("d.p.shared")
		r.Sync("other")
		assert.Equal(t, catalog.Deleted, r.Status("s.d.p.shared"), "a removed source has no say")

		r.Put(harvest.Spec{Code: "s", URL: "toy:s"})
		r.Sync("s")
		assert.Equal(t, []string{"gold"}, r.Get("s.d.p.own").Tags)
	}
}
