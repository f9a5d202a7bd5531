package harvest_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/file"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/scope"
)

func describe(r *rig.Rig, key, text string) {
	_, err := r.Catalog.Annotate(r.T.Context(), rig.Key(key), catalog.Annotation{Description: &text})
	require.NoError(r.T, err)
}

// descriptions returns where each description is, as a key without its first three names, and
// with a status unless the asset is present.
func descriptions(r *rig.Rig, system string) map[string]string {
	deleted := r.Catalog.List(r.T.Context(), rig.Key(system), catalog.ListOptions{Recursive: true, Status: catalog.Deleted})
	at := map[string]string{}
	for _, asset := range append(r.Assets(system), rig.All(r.T, deleted)...) {
		if asset.Description != "" {
			name, _, _ := strings.Cut(asset.Key[min(3, len(asset.Key)-1):].String(), "-gone")
			at[asset.Description] = strings.TrimSuffix(name+" "+string(asset.Status), " present")
		}
	}
	return at
}

func acceptAll(t *testing.T, r *rig.Rig) {
	for items := inbox(t, r); len(items) > 0; items = inbox(t, r) {
		require.NoError(t, r.Harvester.Accept(t.Context(), items[0].ID, ""))
	}
}

func TestDeploysOnPostgreSQL(t *testing.T) {
	const (
		ddl   = "CREATE TABLE a (id int, iban text, holder text); CREATE TABLE b (id int, colour text, size int)"
		copyA = "CREATE TABLE n AS TABLE a;"
	)
	type places = map[string]string
	unchanged := places{"A": "a", "IBAN": "a.iban", "B": "b"}
	for name, tc := range map[string]struct {
		// steps have a sync after each. synced is where the descriptions then are, and accepted where
		// they are once the proposals are accepted, if there should be any.
		steps            []string
		synced, accepted places
	}{
		"chain": {
			steps: []string{"ALTER TABLE b RENAME TO c; ALTER TABLE a RENAME TO b"}, synced: places{"A": "b", "IBAN": "b.iban", "B": "c"},
		},
		"exchange": {
			steps:  []string{"ALTER TABLE a RENAME TO x; ALTER TABLE b RENAME TO a; ALTER TABLE x RENAME TO b"},
			synced: places{"A": "b", "IBAN": "b.iban", "B": "a"},
		},
		"exchange of columns": {
			steps:  []string{"ALTER TABLE a RENAME iban TO x; ALTER TABLE a RENAME holder TO iban; ALTER TABLE a RENAME x TO holder"},
			synced: places{"A": "a", "IBAN": "a.holder", "B": "b"},
		},
		"rename, and an unlike table takes the name": {
			steps: []string{"ALTER TABLE a RENAME TO c; CREATE TABLE a (id int, city text)"}, synced: places{"A": "c", "IBAN": "c.iban", "B": "b"},
		},
		"swap":                          {steps: []string{copyA, "ALTER TABLE a RENAME TO old; ALTER TABLE n RENAME TO a"}, synced: unchanged},
		"rebuild":                       {steps: []string{"DROP TABLE a", "CREATE TABLE a (id int, iban text, holder text)"}, synced: unchanged},
		"swap with the drop seen first": {steps: []string{copyA, "DROP TABLE a", "ALTER TABLE n RENAME TO a"}, synced: unchanged},
		"slow swap": {
			steps:  []string{copyA + "ALTER TABLE a RENAME TO old", "ALTER TABLE n RENAME TO a"},
			synced: places{"A": "old", "IBAN": "old.iban", "B": "b"}, accepted: unchanged,
		},
		"copy, and drop in a later run": {
			steps:  []string{copyA, "DROP TABLE a", "ALTER TABLE n RENAME TO c"},
			synced: places{"A": "a missing", "IBAN": "a.iban missing", "B": "b"}, accepted: places{"A": "c", "IBAN": "c.iban", "B": "b"},
		},
		"drop, and reload in a later run": {
			steps:  []string{"DROP TABLE a", "CREATE TABLE c (id int, iban text, holder text)"},
			synced: places{"A": "a missing", "IBAN": "a.iban missing", "B": "b"}, accepted: places{"A": "c", "IBAN": "c.iban", "B": "b"},
		},
		"rebuild with a renamed column": {
			steps:  []string{"DROP TABLE a; CREATE TABLE a (id int, iban_code text, holder text)"},
			synced: places{"A": "a", "IBAN": "a.iban missing", "B": "b"}, accepted: places{"A": "a", "IBAN": "a.iban_code", "B": "b"},
		},
		"an unlike table takes the name of a dropped one": {
			steps:  []string{"DROP TABLE a", "CREATE TABLE a (id int, city text)"},
			synced: places{"A": "a deleted", "IBAN": "a deleted", "B": "b"},
		},
		"a rename onto the name of a dropped table": {
			steps: []string{"DROP TABLE b", "ALTER TABLE a RENAME TO b"}, synced: places{"A": "b", "IBAN": "b.iban", "B": "b deleted"},
		},
		"swap of a column": {
			steps: []string{"ALTER TABLE a ADD iban_new text", "ALTER TABLE a DROP iban; ALTER TABLE a RENAME iban_new TO iban"}, synced: unchanged,
		},
		"a column is renamed, and one of another type takes the name": {
			steps: []string{"ALTER TABLE a RENAME iban TO iban_text; ALTER TABLE a ADD iban int"}, synced: places{"A": "a", "IBAN": "a.iban_text", "B": "b"},
		},
		"a schema is copied and dropped": {
			steps:  []string{"CREATE SCHEMA s; CREATE TABLE s.a AS TABLE a; CREATE TABLE s.b AS TABLE b", "DROP SCHEMA public CASCADE"},
			synced: places{"A": "a missing", "IBAN": "a.iban missing", "B": "b missing"}, accepted: unchanged,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, stores.SQLite(t), catalog.Delete, ddl)
			s.Sync("pg")
			for text, place := range unchanged {
				describe(s.Rig, "pg.shop.public."+place, text)
			}
			for _, step := range tc.steps {
				s.change(step)
			}
			assert.Equal(t, tc.synced, descriptions(s.Rig, "pg"))
			if tc.accepted == nil {
				assert.Empty(t, inbox(t, s.Rig))
			} else {
				assert.Len(t, inbox(t, s.Rig), 1)
				acceptAll(t, s.Rig)
				assert.Equal(t, tc.accepted, descriptions(s.Rig, "pg"))
			}
			assert.Empty(t, s.Lines(s.Sync("pg")))
		})
	}
}

func TestAReusedIDWithNothingLeftIsNoRename(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.salaries(emp int, iban)", "d.hr.staff(badge)"))
	r.Sync("s")
	describe(r, "s.d.p.salaries", "pay")
	describe(r, "s.d.hr", "people")
	ids := []string{w.Thing("d.p.salaries").NativeID, w.Thing("d.hr").NativeID, w.Thing("d.hr.staff").NativeID}
	w.Drop("d.p.salaries")
	w.Drop("d.hr")
	w.Create("d.p.weather(city, temp real)").NativeID = ids[0]
	w.Create("d.met.wind(knots int)").NativeID = ids[2]
	w.Thing("d.met").NativeID = ids[1]
	assert.Zero(t, r.Sync("s").Renamed)
	assert.Equal(t, map[string]string{"pay": "salaries missing", "people": "hr missing"}, descriptions(r, "s"))
}

func TestAReusedIDWithOnlyCommonColumnsLeftMovesNothing(t *testing.T) {
	for _, columns := range [][2]string{
		{"id int, iban", "id int, city"}, {"id int, status, iban, amount money", "id int, status, city, temp real"},
		{"id int, name, created_at date, iban", "id int, name, created_at date, country"},
	} {
		r := newRig(t)
		w := r.Add("s", catalog.Mark, toy.New("d.p.a("+columns[0]+")"))
		r.Sync("s")
		describe(r, "s.d.p.a", "A")
		id := w.Thing("d.p.a").NativeID
		w.Drop("d.p.a")
		w.Create("d.p.b(" + columns[1] + ")").NativeID = id
		r.Sync("s")
		assert.Equal(t, map[string]string{"A": "a missing"}, descriptions(r, "s"), columns)
	}
}

func TestAChainOfLikeTablesThatAreBothDescribedIsProposedAsAChain(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.cur(v)", "d.p.prev(v)"))
	r.Sync("s")
	describe(r, "s.d.p.cur", "CUR")
	describe(r, "s.d.p.prev", "PREV")
	w.Rename("d.p.prev", "d.p.y2024")
	w.Rename("d.p.cur", "d.p.prev")
	r.Sync("s")
	assert.Equal(t, []string{"s.d.p.prev > s.d.p.y2024", "s.d.p.cur > s.d.p.prev"}, questions(t, r))
	acceptAll(t, r)
	assert.Equal(t, map[string]string{"CUR": "prev", "PREV": "y2024"}, descriptions(r, "s"))
}

func TestAChainOfColumnsWithoutIDsIsToldByPlace(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.t(email, city, phone)"))
	w.NoIDs = true
	r.Sync("s")
	describe(r, "s.d.p.t.email", "E")
	describe(r, "s.d.p.t.phone", "P")
	fields := w.Thing("d.p.t").Fields
	fields[0].Name, fields[2].Name = "phone", "mobile"
	r.Sync("s")
	assert.Empty(t, r.Get("s.d.p.t.phone").Description)
	acceptAll(t, r)
	assert.Equal(t, map[string]string{"E": "t.phone", "P": "t.mobile"}, descriptions(r, "s"))
}

func TestAProposalDoesNotStayOnANameThatAnUnlikeTableTakes(t *testing.T) {
	for name, take := range map[string]func(*toy.World){
		"by a rename": func(w *toy.World) { w.Rename("d.p.report", "d.p.b") },
		"as new":      func(w *toy.World) { w.Create("d.p.b(sku, qty int)") },
	} {
		r, w := withoutIDs(t)
		w.Rename("d.p.clients", "d.p.b")
		r.Sync("s")
		w.Rename("d.p.b", "d.p.c")
		take(w)
		r.Sync("s")
		assert.Contains(t, questions(t, r), "s.d.p.clients > s.d.p.c", name)
		assert.NotContains(t, questions(t, r), "s.d.p.clients > s.d.p.b", name)
	}
}

func TestWhatLostItsNameStaysFindable(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.orders(total money)", "d.p.report(name)"))
	r.Sync("s")
	old := r.Tag("s.d.p.orders", "deprecated")
	w.Drop("d.p.orders")
	r.Sync("s")
	w.Create("d.p.orders(city)")
	r.Sync("s")

	assert.Empty(t, r.Get("s.d.p.orders").Tags)
	found := rig.All(t, r.Catalog.Search(t.Context(), "deprecated", catalog.SearchOptions{}))
	require.Len(t, found, 1)
	assert.Equal(t, []any{old.ID, "orders", catalog.Missing}, []any{found[0].ID, found[0].Name, found[0].Status})
	assert.Equal(t, found[0].ID, r.Get(found[0].Key.String()).ID)

	w.Drop("d.p.orders")
	w.Create("d.p.orders(total money)")
	r.Sync("s")
	assert.Equal(t, old, r.Get("s.d.p.orders"), "it has its name back when its like returns")
}

func TestACuratedTableKeepsItsWorkWhenRenamedOntoItsDroppedLike(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.orders(id)", "d.p.orders_v2(id)", "d.p.report(name)"))
	r.Sync("s")
	describe(r, "s.d.p.orders", "deprecated")
	describe(r, "s.d.p.orders_v2", "good")
	_, err := r.Catalog.AddLink(t.Context(), rig.Key("s.d.p.orders_v2"), rig.Key("s.d.p.report"), "")
	require.NoError(t, err)
	w.Drop("d.p.orders")
	r.Sync("s")
	w.Rename("d.p.orders_v2", "d.p.orders")
	r.Sync("s")
	assert.Equal(t, map[string]string{"good": "orders", "deprecated": "orders missing"}, descriptions(r, "s"))
	assert.Equal(t, []string{"s.d.p.orders > s.d.p.report manual"}, r.Links("s"))
	assert.Empty(t, inbox(t, r))
}

func TestNarrowedSourcesEndWhereOneWholeSyncWould(t *testing.T) {
	for want, recreate := range map[string]bool{"s.d.p.t": true, "s.d.q.t": false} {
		for _, order := range [][]string{{"p", "q", "p"}, {"q", "p"}} {
			r := newRig(t)
			w := toy.New("d.p.t(v)", "d.q.other(w)")
			r.Worlds["w"] = w
			for _, code := range order[:2] {
				r.Put(harvest.Spec{Code: code, URL: "toy:w", System: "s", Include: []string{"d." + code}})
				r.Sync(code)
			}
			tagged := r.Tag("s.d.p.t", "gold")
			if w.Rename("d.p.t", "d.q.t"); recreate {
				w.Create("d.p.t(v)")
			}
			for _, code := range order {
				r.Sync(code)
			}
			assert.Equal(t, tagged.ID, r.Get(want).ID, order)
			assert.Equal(t, catalog.Present, r.Status(want))
			assert.Empty(t, inbox(t, r), order)
		}
	}
}

func TestARefreshConcludesNoRenameAndLosesNoLink(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.a(v)", "d.p.base(w)"))
	r.Sync("s")
	tagged := r.Tag("s.d.p.a", "gold")
	w.Rename("d.p.a", "d.p.b")
	assert.Zero(t, r.SyncWith("s", harvest.SyncOptions{Only: toy.Place("d.p.b")}).Renamed)
	assert.Equal(t, []string{"s.d.p.a > s.d.p.b"}, questions(t, r))

	w.Thing("d.p.b").References = []catalog.Reference{{From: catalog.Name{Path: toy.Place("d.p.base")}, Relation: catalog.Flows}}
	assert.Equal(t, []string{"rename s.d.p.b", "link s.d.p.base > s.d.p.b"}, r.Lines(r.Sync("s")))
	assert.Equal(t, tagged.ID, r.Get("s.d.p.b").ID)
	assert.Empty(t, inbox(t, r))
}

func TestAnOldSnapshotUndoesNothing(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{file.Connector{}}})
	w := r.Add("s", catalog.Mark, toy.New("d.p.a(v, w)", "d.p.dropped(x)"))
	r.Sync("s")
	snapshot, err := connector.Capture(t.Context(), r.Worlds, connector.Config{Settings: map[string]string{"world": "s"}}, scope.Filter{})
	require.NoError(t, err)
	var data bytes.Buffer
	_, err = snapshot.WriteTo(&data)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "old.jsonl")
	require.NoError(t, os.WriteFile(path, data.Bytes(), 0o600))

	r.Advance(time.Hour)
	w.Rename("d.p.a", "d.p.b")
	w.Thing("d.p.b").Fields[0].Name = "value"
	w.Drop("d.p.dropped")
	r.Sync("s")
	keys := func() (keys []string) {
		for _, asset := range r.Assets("s") {
			keys = append(keys, asset.Key.String()+" "+string(asset.Status))
		}
		return keys
	}
	newest := keys()

	r.Put(harvest.Spec{Code: "old", URL: "file:" + path, System: "s"})
	assert.Empty(t, r.Lines(r.Sync("old")), "as another source")

	old, err := os.Open(path)
	require.NoError(t, err)
	defer old.Close()
	_, err = r.Harvester.AnalyzeFrom(t.Context(), "s", old)
	require.NoError(t, err)
	results, err := r.Harvester.SyncStaged(t.Context(), harvest.SyncOptions{})
	require.NoError(t, err)
	assert.Contains(t, results[0].Run.Notes[0], "nothing was changed, since the file was saved")
	assert.Equal(t, newest, keys())
}

func TestAProposalOutlivesFurtherRenames(t *testing.T) {
	r, w := withoutIDs(t)
	for _, names := range [][2]string{{"clients", "custmers"}, {"custmers", "customers"}} {
		w.Rename("d.p."+names[0], "d.p."+names[1])
		r.Sync("s")
	}
	assert.Equal(t, []string{"s.d.p.clients > s.d.p.customers"}, questions(t, r))
	done, err := r.Catalog.Delete(t.Context(), rig.Key("s.d.p.clients"))
	require.NoError(t, err)
	assert.Zero(t, done.Deleted, "nothing that it names is deleted")
	acceptAll(t, r)
	assert.Equal(t, []string{"pii"}, r.Get("s.d.p.customers.first_name").Tags)
}

func TestARejectedPairIsNotProposedAgain(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.t(v)"))
	r.Sync("s")
	r.Tag("s.d.p.t", "gold")
	w.Rename("d.p.t", "d.p.t_2026")
	r.Sync("s")
	w.Create("d.p.t(v)")
	r.Sync("s")
	require.NoError(t, r.Harvester.Reject(t.Context(), inbox(t, r)[0].ID))
	w.Drop("d.p.t_2026")
	r.Sync("s")
	assert.Empty(t, inbox(t, r))
}

func TestOnASourceWithIDsOnlyWorkIsProposed(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Delete, toy.New("d.p.t(v)"))
	r.Sync("s")
	w.Drop("d.p.t")
	w.Create("d.p.u(v)")
	assert.Equal(t, 2, r.Sync("s").Deleted)
	assert.Empty(t, inbox(t, r))
}

func TestALinkOnAPlaceholderColumnOutlivesTheRealTable(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.v(old)"))
	w.Thing("d.p.v").References = []catalog.Reference{{
		From: catalog.Name{Path: toy.Place("d.p.t")}, Relation: catalog.Flows, Columns: []catalog.ColumnPair{{From: "old", To: "old"}},
	}}
	r.Sync("s")
	_, err := r.Catalog.AddLink(t.Context(), rig.Key("s.d.p.t.old"), rig.Key("s.d.p.v"), "")
	require.NoError(t, err)
	w.Create("d.p.t(new)")
	r.Sync("s")
	assert.Contains(t, r.Links("s"), "s.d.p.t.old > s.d.p.v manual")
	acceptAll(t, r)
	assert.Contains(t, r.Links("s"), "s.d.p.t.new > s.d.p.v manual")
}

func TestAPlaceholdersDescriptionIsNeverJoinedToAnother(t *testing.T) {
	r := newRig(t)
	r.Add("bi", catalog.Mark, toy.New("d.p.report(v)")).Thing("d.p.report").References = []catalog.Reference{
		{From: catalog.Name{Connection: catalog.Connection{Alias: "dsn"}, Path: []string{"t"}}, Relation: catalog.Flows},
	}
	r.Add("s", catalog.Mark, toy.New("d.p.t(v)"))
	r.Sync("bi")
	r.Sync("s")
	describe(r, "dsn.t", "hearsay")
	describe(r, "s.d.p.t", "own")
	r.Tag("dsn.t", "gold")
	_, err := r.Graph.SetAlias(t.Context(), lineage.Alias{Alias: "dsn", System: "s"})
	require.NoError(t, err)
	assert.Equal(t, catalog.Curation{Description: "own", Tags: []string{"gold"}, Owners: []string{}, Terms: []string{}}, r.Get("s.d.p.t").Curation)
	assert.Equal(t, "hearsay", r.Get("dsn.t").Description)
}
