package federation_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

// SQLite gives a new row the id of the last one, if that was deleted.
const reuseID = "DELETE FROM people WHERE id = 2; INSERT INTO people (name, number, city) VALUES ('Morgan Pell', 'C9', 'Ely')"

func TestWhatWaitsNeverReachesTheNextHolderOfARowID(t *testing.T) {
	for _, edit := range []string{"UPDATE people SET city = 'York' WHERE id = 2", "DELETE FROM people WHERE id = 2"} {
		b := newBank(t, nil, federation.Options{})
		x, y := b.addTable(t, "x", 2), b.addTable(t, "y", 2)
		b.goLive("x", "y")
		must(b.hub.AddRule(b.ctx, record.Rule{Zone: "bank", Direction: record.Outbound, Adaptor: "x", Ops: record.Ops()}))
		must(b.hub.AddRule(b.ctx, record.Rule{Zone: "bank", Direction: record.Inbound, Ops: record.Ops()}))
		x.exec(edit)
		require.Equal(t, 1, b.scan("x").Routed)
		y.exec(reuseID)

		assert.Contains(t, must(b.hub.Deliver(b.ctx, federation.DeliverOptions{}))[0].Error, "may be another entity", edit)
		b.scan("y")
		assert.Zero(t, b.deliver(), edit)
		assert.Zero(t, b.adaptor("y").Waiting, edit)
		assert.Equal(t, []string{"Leeds", "Ely"}, y.column("SELECT city FROM people ORDER BY id"), edit)
	}
}

func TestWhatWaitsOutlastsANewIDThatFlowsBack(t *testing.T) {
	b := named(t)
	b.put("a:1", "city=York")
	b.put("b:1", "number=C9")
	assert.Equal(t, []string{"update 1 map[city:York]"}, b.collect("b"))
}

func TestTheNextHolderOfARowIDOverwritesNobody(t *testing.T) {
	for _, name := range []string{"'Robin Ashgrove'", "NULL"} {
		b := newBank(t, nil, federation.Options{})
		x, y := b.addTable(t, "x", 2), b.addTable(t, "y", 2)
		x.exec("UPDATE people SET name = " + name + " WHERE id = 2")
		b.goLive("x", "y")
		b.allowAll(record.Ops()...)
		id := b.record("x:2").ID
		x.exec(reuseID)
		assembled := must(b.hub.Assemble(b.ctx, id))
		assert.NotContains(t, fmt.Sprint(assembled.Fields), "Ely", name)
		assert.Contains(t, assembled.Gaps["x"], "another entity", name)

		assert.Contains(t, b.scan("x").Warnings[0], "another entity", name)
		b.deliver()
		assert.Equal(t, []string{"C1 Leeds", "C2 Leeds"}, y.column("SELECT number || ' ' || city FROM people ORDER BY id"), name)
		assert.Equal(t, id, b.record("y:2").ID, name)
		assert.Len(t, b.record("x:2").Links, 1, name)
	}
}

const robin = "name=Robin Ashgrove, phone=07700 900123, email=robin@ashgrove.example"

// merged returns a bank whose rows a:1 and b:1 have no id, and were merged by a person.
func merged(t *testing.T) *bank {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a", "b")
	b.put("a:1", robin)
	b.put("b:1", "name=R Thorne")
	must(b.hub.Merge(b.ctx, b.link("a:1"), b.link("b:1")))
	b.allowAll(record.Update)
	return b
}

func TestAMergeIsAboutTheEntityInTheRow(t *testing.T) {
	const morgan = "name=Morgan Pell, phone=07700 900777, email=mp@pell.example"
	for _, tc := range []struct {
		events []string
		holds  bool
	}{
		{[]string{"phone=07700 900777, email=r@new.example"}, true},
		{[]string{"name=Robin Thorne"}, true},
		{[]string{"name=Robin Ashgrave, phone=07700 900777"}, true},
		{[]string{"", robin}, true},
		{[]string{morgan}, false},
		{[]string{"", morgan}, false},
		{[]string{"name=Morgan Ashgrove, email=morgan@ashgrove.example"}, false},
	} {
		b := merged(t)
		for _, event := range append(tc.events, "city=Ely") {
			b = join(t, b.Store, federation.Options{})
			b.put("a:1", event)
		}
		written := b.collect("b")
		assert.Equal(t, tc.holds, slices.Contains(written, "update 1 map[city:Ely]"), tc.events)
		assert.Equal(t, tc.holds, len(written) > 0, tc.events)
		assert.NotContains(t, b.entries(), "departures", tc.events)
	}
}

func TestAMergedRowIsCheckedBeforeAWrite(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a")
	y := b.addTable(t, "y", 2)
	y.exec("UPDATE people SET number = NULL, name = 'R Thorne' WHERE id = 2")
	b.goLive("y")
	b.put("a:1", robin)
	must(b.hub.Merge(b.ctx, b.link("a:1"), b.link("y:2")))
	b.allowAll(record.Update)
	b.put("a:1", "city=York")
	y.exec(reuseID)
	assert.Contains(t, must(b.hub.Deliver(b.ctx, federation.DeliverOptions{}))[0].Error, "may be another entity")
	b.scan("y")
	assert.Zero(t, b.adaptor("y").Waiting+b.adaptor("a").Waiting)
	assert.Equal(t, []string{"Leeds", "Ely"}, y.column("SELECT city FROM people ORDER BY id"))
}

func TestARecordsIDNeverPassesToAStranger(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a")
	id := b.put("a:1", robin+", number=C1").Entities[0]
	assert.Equal(t, id, b.put("a:1", "number=C2").Entities[0])
	must(b.hub.Send(b.ctx, "a", []record.Event{{Op: record.Create, Row: "1", Values: values("number=C3")}}, federation.SendOptions{}))
	assert.Equal(t, values("number=C3"), b.record("a:1").Links[0].Keys)
	_, err := b.hub.Entity(b.ctx, id)
	assert.ErrorIs(t, err, catalog.ErrNotFound)
	assert.Equal(t, 1, b.adaptor("a").Links)
}

func TestAStrangersChangesFollowNoEarlierCreate(t *testing.T) {
	b := pair(t)
	b.put("a:2", "number=C2, city=Bath")
	b.put("a:2", "number=C3, city=Ely")
	b.put("a:2", "city=York")
	assert.Empty(t, b.collect("b"))
}

func TestASystemThatCollectsCanTellAStranger(t *testing.T) {
	b := pair(t)
	b.put("a:1", "city=York")
	assert.Equal(t, values("number=C1"), must(b.hub.Collect(b.ctx, "b", 0))[0].Known)
	b.put("b:1", "number=C9, city=Ely")
	assert.Empty(t, append(b.collect("a"), b.collect("b")...))
}

func TestAChangeBeforeTheReceiptIsRefusedRatherThanLost(t *testing.T) {
	b := pair(t)
	b.put("a:1", "city=York")
	must(b.hub.Collect(b.ctx, "b", 0))
	_, err := b.hub.Send(b.ctx, "b", []record.Event{{Op: record.Update, Row: "1", Values: values("city=Ely")}}, federation.SendOptions{})
	require.ErrorIs(t, err, catalog.ErrConflict)
	b.collect("b")
	b.put("b:1", "city=Ely")
	assert.Equal(t, []string{"update 1 map[city:Ely]"}, b.collect("a"))
}

func TestALoneRowGivenAnothersIDOverwritesNobody(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a", "b")
	b.put("a:1", "name=Robin Ashgrove, number=C1, city=Leeds")
	b.put("b:2", "number=C2, city=Bath")
	b.allowAll()
	assert.Contains(t, b.put("a:1", "number=C2, city=Hull").Routes[0].Reason, "another record")
	assert.Empty(t, b.collect("b"))
}

func TestAFillerIsNoIDToCreateARowBy(t *testing.T) {
	b := pair(t)
	assert.Contains(t, b.put("a:2", "name=Morgan Pell, number=N/A").Routes[0].Reason, "is an id")
	assert.Empty(t, b.collect("b"))
}
