package harvest_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func inbox(t *testing.T, r *rig.Rig) []harvest.InboxItem {
	items, err := r.Harvester.Inbox(t.Context(), "")
	require.NoError(t, err)
	return items
}

func questions(t *testing.T, r *rig.Rig) (texts []string) {
	for _, item := range inbox(t, r) {
		texts = append(texts, item.Old.String()+" > "+item.New.String())
	}
	return texts
}

func withoutIDs(t *testing.T) (*rig.Rig, *toy.World) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.clients(id int, first_name, email)", "d.p.report(name)", "d.p.base(id int)"))
	w.NoIDs = true
	w.Thing("d.p.clients").References = []catalog.Reference{{From: catalog.Name{Path: toy.Place("d.p.base")}, Relation: catalog.Flows}}
	r.Sync("s")
	r.Tag("s.d.p.clients.first_name", "pii")
	_, err := r.Catalog.AddLink(t.Context(), rig.Key("s.d.p.clients.first_name"), rig.Key("s.d.p.report.name"), "")
	require.NoError(t, err)
	return r, w
}

func TestAcceptingARenameMovesEverythingAndCanBeUndone(t *testing.T) {
	for name, tc := range map[string]struct {
		rename        func(*toy.World)
		column, table string
	}{
		"column":                    {func(w *toy.World) { w.Thing("d.p.clients").Fields[1].Name = "firstName" }, "s.d.p.clients.firstName", "s.d.p.clients"},
		"table to another database": {func(w *toy.World) { w.Create("a.p.other"); w.Rename("d.p.clients", "a.p.customers") }, "s.a.p.customers.first_name", "s.a.p.customers"},
		"table":                     {func(w *toy.World) { w.Rename("d.p.clients", "d.p.customers") }, "s.d.p.customers.first_name", "s.d.p.customers"},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := withoutIDs(t)
			old := r.Get("s.d.p.clients.first_name")
			tc.rename(w)
			r.Sync("s")
			r.Sync("s")
			assert.Equal(t, catalog.HoldProposal, r.Get("s.d.p.clients.first_name").Held)
			r.Tag(tc.column, "new")
			items, proposed := inbox(t, r), summary(r)
			require.Len(t, items, 1)

			require.NoError(t, r.Harvester.Accept(t.Context(), items[0].ID, ""))
			assert.Empty(t, r.Lines(r.Sync("s")))
			renamed := r.Get("s.d.p.clients.first_name")
			assert.Equal(t, tc.column, renamed.Key.String())
			assert.Equal(t, old.ID, renamed.ID)
			assert.Equal(t, catalog.Present, renamed.Status)
			assert.Equal(t, []string{"new", "pii"}, renamed.Tags)
			assert.ElementsMatch(t, []string{"s.d.p.base > " + tc.table + " native", tc.column + " > s.d.p.report.name manual"}, r.Links("s"))
			assert.Empty(t, inbox(t, r))

			require.NoError(t, r.Harvester.Undo(t.Context(), items[0].ID))
			assert.ElementsMatch(t, proposed, summary(r))
			assert.Equal(t, items, inbox(t, r))
			assert.Empty(t, r.Lines(r.Sync("s")))

			require.NoError(t, r.Harvester.Reject(t.Context(), items[0].ID))
			r.Sync("s")
			assert.Equal(t, catalog.Deleted, r.Status("s.d.p.clients.first_name"))
		})
	}
}

func TestTwoEqualCandidatesAreBothOffered(t *testing.T) {
	r, w := withoutIDs(t)
	clients := w.Thing("d.p.clients")
	clients.Fields[1].Name = "firstName"
	clients.AddColumn("FirstName")
	w.Drop("d.p.report")
	w.Create("d.p.report_a(name)")
	w.Create("d.p.report_b(name)")
	r.Sync("s")
	assert.Equal(t, []string{
		"s.d.p.clients.first_name > s.d.p.clients.firstName", "s.d.p.clients.first_name > s.d.p.clients.FirstName",
		"s.d.p.report > s.d.p.report_a", "s.d.p.report > s.d.p.report_b",
	}, questions(t, r))
	assert.Empty(t, r.Get("s.d.p.clients.firstName").Tags)

	items := inbox(t, r)
	require.NoError(t, r.Harvester.Accept(t.Context(), items[1].ID, ""))
	assert.Equal(t, []string{"pii"}, r.Get("s.d.p.clients.FirstName").Tags)
	assert.Equal(t, items[2:], inbox(t, r), "its rival is withdrawn")
	require.NoError(t, r.Harvester.Undo(t.Context(), items[1].ID))
	assert.Equal(t, items, inbox(t, r))
}

func TestProposalIsWithdrawnWhenTheOldAssetReturns(t *testing.T) {
	r, w := withoutIDs(t)
	w.Rename("d.p.clients", "d.p.customers")
	r.Sync("s")
	id := inbox(t, r)[0].ID
	w.Create("d.p.clients(id int, first_name, email)")
	r.Sync("s")
	assert.Empty(t, inbox(t, r))
	assert.ErrorIs(t, r.Harvester.Accept(t.Context(), id, ""), catalog.ErrNotFound)
}

func TestLinkThatFitsSeveralRelations(t *testing.T) {
	r := newRig(t)
	_, err := r.Catalog.ExtendModel(t.Context(), catalog.Model{Relations: []catalog.RelationType{
		{Name: "derivation", Words: []string{"derives from"}, From: "dimension", To: catalog.KindTable},
		{Name: "realisation", Words: []string{"is realised by"}, From: "dimension", To: catalog.KindTable},
	}})
	require.NoError(t, err)
	w := r.Add("s", catalog.Mark, toy.New("d.p.a(id)", "d.p.b(id)", "d.p.region"))
	region := w.Thing("d.p.region")
	region.Kind, region.Attributes = "dimension", catalog.Attributes{{Name: "grain", Value: "day"}}
	region.References = []catalog.Reference{
		{To: catalog.Name{Path: toy.Place("d.p.a")}, Word: "derives_from"}, {To: catalog.Name{Path: toy.Place("d.p.b")}, Word: "uses"},
	}
	run := r.Sync("s")
	assert.Equal(t, 2, run.Warnings)
	assert.Contains(t, run.Notes[0], "could be any of derivation, realisation, and was read as derivation")
	assert.Equal(t, []string{"s.d.p.region > s.d.p.a native"}, r.Links("s"))
	model, err := r.Catalog.Model(t.Context())
	require.NoError(t, err)
	assert.Contains(t, model.Kinds, catalog.KindType{Name: "dimension", Attributes: []string{"grain"}})

	held := inbox(t, r)
	require.Len(t, held, 1)
	assert.ErrorIs(t, r.Harvester.Accept(t.Context(), held[0].ID, ""), catalog.ErrInvalid)
	require.NoError(t, r.Harvester.Accept(t.Context(), held[0].ID, "realisation"))
	assert.Len(t, rig.All(t, r.Catalog.Links(t.Context(), nil, catalog.LinkOptions{Relation: "realisation"})), 1)
	assert.Empty(t, inbox(t, r))
}

func TestUndoRefusesWhenTheOldPlaceIsNoLongerFree(t *testing.T) {
	renameTable := func(w *toy.World) { w.Rename("d.p.clients", "d.p.customers") }
	for name, tc := range map[string]struct{ rename, then func(*toy.World) }{
		"a table has the name": {renameTable, func(w *toy.World) { w.Create("d.p.clients(other)") }},
		"a column has the name": {
			func(w *toy.World) { w.Thing("d.p.clients").Fields[1].Name = "firstName" },
			func(w *toy.World) { w.Thing("d.p.clients").AddColumn("first_name") },
		},
		"the schema is deleted": {
			func(w *toy.World) { w.Create("d.q.t(other)"); w.Rename("d.p.clients", "d.q.clients") },
			func(w *toy.World) { w.Drop("d.p"); w.Thing("d.q.clients").References = nil },
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := withoutIDs(t)
			tc.rename(w)
			r.Sync("s")
			id := inbox(t, r)[0].ID
			require.NoError(t, r.Harvester.Accept(t.Context(), id, ""))
			tc.then(w)
			r.Sync("s")
			r.Sync("s")
			before := summary(r)
			assert.ErrorIs(t, r.Harvester.Undo(t.Context(), id), catalog.ErrConflict)
			assert.Equal(t, before, summary(r))
		})
	}
}

func TestRenameIsProposedWhereTwoSourcesShareASystem(t *testing.T) {
	for old, rename := range map[string]func(*toy.World){
		"s.d.p.clients":            func(w *toy.World) { w.Rename("d.p.clients", "d.p.customers") },
		"s.d.p.clients.first_name": func(w *toy.World) { w.Thing("d.p.clients").Fields[1].Name = "firstName" },
	} {
		t.Run(old, func(t *testing.T) {
			r, w := withoutIDs(t)
			r.Add("twin", catalog.Delete, w)
			r.Put(harvest.Spec{Code: "twin", System: "s"})
			r.Sync("twin")
			rename(w)
			r.Sync("s")
			r.Sync("twin")
			r.Sync("s")
			require.Equal(t, catalog.Missing, r.Status(old))
			items := inbox(t, r)
			require.Len(t, items, 1)
			require.NoError(t, r.Harvester.Accept(t.Context(), items[0].ID, ""))
			assert.Equal(t, []string{"pii"}, r.Get("s.d.p.clients.first_name").Tags)
			assert.Empty(t, append(r.Lines(r.Sync("s")), r.Lines(r.Sync("twin"))...))
		})
	}
}

func TestRenameOntoANameThatALinkUsesIsProposed(t *testing.T) {
	r, w := withoutIDs(t)
	w.Thing("d.p.report").References = []catalog.Reference{{From: catalog.Name{Path: toy.Place("d.p.customers")}, Relation: catalog.Flows}}
	r.Sync("s")
	require.Equal(t, catalog.Referenced, r.Status("s.d.p.customers"))
	w.Rename("d.p.clients", "d.p.customers")
	r.Sync("s")
	assert.Len(t, inbox(t, r), 1)
}

func TestARenameTakesInWhatTheNewAssetHolds(t *testing.T) {
	r, w := withoutIDs(t)
	w.Rename("d.p.clients", "d.p.customers")
	w.Thing("d.p.report").References = []catalog.Reference{{From: catalog.Name{Path: toy.Place("d.p.customers.part")}, Relation: catalog.Flows}}
	r.Sync("s")
	items := inbox(t, r)
	require.Len(t, items, 1)
	require.NoError(t, r.Harvester.Accept(t.Context(), items[0].ID, ""))
	assert.Equal(t, catalog.Referenced, r.Status("s.d.p.customers.part"))
}

func TestUndoTakesAlongTheFieldsThatCameSince(t *testing.T) {
	for name, tc := range map[string]struct {
		rename        func(*toy.World)
		table, column string
	}{
		"column": {func(w *toy.World) { w.Thing("d.p.clients").Fields[1].Name = "firstName" }, "d.p.clients", "firstName"},
		"table":  {func(w *toy.World) { w.Rename("d.p.clients", "d.p.customers") }, "d.p.customers", "first_name"},
	} {
		t.Run(name, func(t *testing.T) {
			r, w := withoutIDs(t)
			tc.rename(w)
			column := &w.Thing(tc.table).Fields[1]
			column.Fields = []catalog.Field{{Name: "parts"}}
			r.Sync("s")
			items := inbox(t, r)
			require.Len(t, items, 1)
			require.NoError(t, r.Harvester.Accept(t.Context(), items[0].ID, ""))
			column.Fields[0].Fields = []catalog.Field{{Name: "initial"}}
			r.Sync("s")
			key := "s." + tc.table + "." + tc.column + ".parts.initial"
			r.Tag(key, "pii")
			_, err := r.Catalog.AddLink(t.Context(), rig.Key(key), rig.Key("s.d.p.report.name"), "")
			require.NoError(t, err)

			require.NoError(t, r.Harvester.Undo(t.Context(), items[0].ID))
			var export bytes.Buffer
			_, err = r.Catalog.Export(t.Context(), &export)
			require.NoError(t, err)
			_, err = catalog.New(memstore.New(), catalog.Options{}).Import(t.Context(), &export)
			assert.NoError(t, err)
			r.Sync("s")
			assert.Equal(t, []string{"pii"}, r.Get(key).Tags)
			assert.Contains(t, r.Links("s"), key+" > s.d.p.report.name manual")
		})
	}
}
