package harvest_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func describedSchema(t *testing.T, noIDs bool) (*rig.Rig, *toy.World) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.hr.staff(badge)", "d.hr.salaries(iban)", "d.p.report(name)"))
	w.NoIDs = noIDs
	r.Sync("s")
	describe(r, "s.d.hr", "people")
	return r, w
}

func TestAnUnlikeSchemaWithTheNameAndIDOfOneThatWasCopiedAwayInheritsNothing(t *testing.T) {
	r, w := describedSchema(t, false)
	id := w.Thing("d.hr").NativeID
	w.Create("d.people_data.staff(badge)")
	w.Create("d.people_data.salaries(iban)")
	w.Drop("d.hr")
	r.Sync("s")
	w.Create("d.hr.heart_rates(bpm int)")
	w.Thing("d.hr").NativeID = id
	r.Sync("s")
	assert.Equal(t, map[string]string{"people": "hr missing"}, descriptions(r, "s"))
	acceptAll(t, r)
	assert.Equal(t, map[string]string{"people": "people_data"}, descriptions(r, "s"))
}

func TestARefreshOfASchemaWithoutIDsEndsWhereAWholeSyncWould(t *testing.T) {
	for want, vacate := range map[string]func(*toy.World){
		"people_data": func(w *toy.World) { w.Rename("d.hr", "d.people_data") },
		"hr":          func(w *toy.World) { w.Drop("d.hr") },
	} {
		for _, refresh := range []bool{false, true} {
			r, w := describedSchema(t, true)
			vacate(w)
			if w.Create("d.hr.heart_rates(bpm int)"); refresh {
				r.SyncWith("s", harvest.SyncOptions{Only: toy.Place("d.hr")})
			}
			r.Sync("s")
			acceptAll(t, r)
			assert.Equal(t, map[string]string{"people": want}, descriptions(r, "s"), "refresh: %v", refresh)
		}
	}
}

func TestASchemaWithoutIDsIsFollowedFromOneNarrowedSourceToAnother(t *testing.T) {
	r := newRig(t)
	w := toy.New("d.p.staff(badge)", "d.p.salaries(iban)", "d.q.report(name)")
	w.NoIDs, r.Worlds["w"] = true, w
	for _, code := range []string{"p", "q"} {
		r.Put(harvest.Spec{Code: code, URL: "toy:w", System: "s", Include: []string{"d." + code + "*"}})
		r.Sync(code)
	}
	describe(r, "s.d.p", "people")
	w.Rename("d.p", "d.q2")
	w.Create("d.p.heart_rates(bpm int)")
	r.Sync("p")
	r.Sync("q")
	assert.Empty(t, r.Get("s.d.p").Description)
	acceptAll(t, r)
	assert.Equal(t, map[string]string{"people": "q2"}, descriptions(r, "s"))
}

func TestTheOnlySourceOfASchemaWithoutIDsMayChangeAllItsTables(t *testing.T) {
	r := newRig(t)
	w := toy.New("d.landing.monday(v)")
	w.NoIDs, r.Worlds["w"] = true, w
	r.Put(harvest.Spec{Code: "s", URL: "toy:w", Include: []string{"d.landing"}})
	r.Sync("s")
	describe(r, "s.d.landing", "today's load")
	w.Drop("d.landing.monday")
	w.Create("d.landing.tuesday(w int)")
	r.Sync("s")
	assert.Equal(t, map[string]string{"today's load": "landing"}, descriptions(r, "s"))
	assert.Empty(t, inbox(t, r))
}

func TestEqualCandidatesOutlastTheAbsenceOfTheirSchema(t *testing.T) {
	r := newRig(t)
	w := r.Add("s", catalog.Mark, toy.New("d.p.clients(first_name, email)", "d.q.report(name)"))
	w.NoIDs = true
	r.Sync("s")
	describe(r, "s.d.p.clients", "who buys")
	w.Rename("d.p.clients", "d.p.a")
	w.Create("d.p.b(first_name, email)")
	r.Sync("s")
	r.Tag("s.d.p.b", "copy")
	both := []string{"s.d.p.clients > s.d.p.a", "s.d.p.clients > s.d.p.b"}
	assert.ElementsMatch(t, both, questions(t, r))

	w.Drop("d.p")
	r.Sync("s")
	assert.ElementsMatch(t, both, questions(t, r))
}

func TestASchemaWhoseTablesRefreshesSawGoFirstIsStillProposed(t *testing.T) {
	r, w := describedSchema(t, true)
	w.Rename("d.hr", "d.people_data")
	for _, table := range []string{"d.hr.staff", "d.hr.salaries"} {
		r.SyncWith("s", harvest.SyncOptions{Only: toy.Place(table)})
	}
	r.Sync("s")
	acceptAll(t, r)
	assert.Equal(t, map[string]string{"people": "people_data"}, descriptions(r, "s"))
}

func TestAnOldSnapshotDoesNotFillASchemaThatHasTakenTheNameOfAnother(t *testing.T) {
	tables := []string{"d.p.staff(badge)", "d.p.salaries(iban)", "d.q.orders(total)", "d.q.refunds(amount)"}
	for stopAt, stopped := 2, true; stopped; stopAt++ {
		x := newRace(t, memstore.New())
		w, old := toy.New(tables...), toy.New(tables...)
		w.NoIDs, old.NoIDs, old.Origin.Saved = true, true, time.Now()
		x.Worlds["w"], x.Worlds["old"] = w, old
		x.Put(harvest.Spec{Code: "p", URL: "toy:w", System: "s", Include: []string{"d.p*"}})
		x.Put(harvest.Spec{Code: "s", URL: "toy:w"})
		x.Put(harvest.Spec{Code: "old", URL: "toy:old", System: "s"})
		x.Sync("p")
		x.Sync("s")
		describe(x.Rig, "s.d.p", "people")
		describe(x.Rig, "s.d.q", "sales")
		w.Rename("d.p", "d.r")
		x.Sync("s")
		w.Rename("d.q", "d.p")
		ctx, cancel := context.WithCancel(t.Context())
		_, err := x.sync(ctx, cancelAt(stopAt, cancel))
		stopped = err != nil

		x.Sync("old")
		x.Sync("p")
		x.Sync("s")
		for _, asset := range x.Assets("s.d.p") {
			assert.NotContains(t, asset.Key, "staff", "stopped at turn %d", stopAt)
		}
		assert.Contains(t, questions(t, x.Rig), "s.d.q > s.d.p", "stopped at turn %d", stopAt)
	}
}
