package federation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

// entries returns the keys and values of all the store's entries.
func (b *bank) entries() string {
	var text strings.Builder
	require.NoError(b.t, (*engine.Core)(b.Catalog).View(b.ctx, func(v *engine.View) error {
		for _, entry := range must(v.Entries(b.ctx, catalog.EntryQuery{})) {
			fmt.Fprintf(&text, "%s %s\n", entry.Key, entry.Value)
		}
		return nil
	}))
	return text.String()
}

func TestARecordKeepsItsIDAndASplitHolds(t *testing.T) {
	store, _ := newStore(t)
	b := newBank(t, store, federation.Options{})
	names := []string{"x", "y", "z"}
	for _, name := range names {
		b.addTable(t, name, 1).exec("UPDATE people SET name = 'Robin Ashgrove', phone = '07700 900123'")
	}
	b.scan("x")
	b.scan("y")
	id := b.record("x:1").ID
	b.scan("z")
	require.Len(t, must(b.hub.Entity(b.ctx, id)).Links, 3)
	alone := must(b.hub.Split(b.ctx, b.link("x:1"))).ID

	b = join(t, store, federation.Options{})
	for _, name := range names {
		must(b.hub.Scan(b.ctx, name, federation.ScanOptions{Restart: true}))
	}
	require.NoError(t, b.hub.Retrain(b.ctx, "customer"))
	b.put("x:1", "email=robin@ashgrove.example")
	assert.Equal(t, []record.EntityID{alone, id, id}, []record.EntityID{b.record("x:1").ID, b.record("y:1").ID, b.record("z:1").ID})
	assert.NotEqual(t, id, alone)

	merged := must(b.hub.Merge(b.ctx, b.link("x:1"), b.link("y:1")))
	assert.Equal(t, id, merged.ID)
	assert.Equal(t, merged, must(b.hub.Entity(b.ctx, alone)), "the id that was given up leads to the one kept")
}

// doubtful returns a bank with one review, of a:1 and b:1.
func doubtful(t *testing.T) *bank {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a", "b")
	b.put("a:1", "name=Robin Ashgrove, phone=07700 900123, email=robin@ashgrove.example, number=C1")
	require.Equal(t, 1, b.put("b:1", "name=Robin Ashgrove, phone=07700 900123, email=robin@ashgrove.example, number=K92837").Held)
	return b
}

func (b *bank) reviews() []record.Review { return rig.All(b.t, b.hub.Reviews(b.ctx, "", "", 0)) }

func TestReviewQueue(t *testing.T) {
	b := doubtful(t)
	review := b.reviews()[0]
	assert.Equal(t, "C1 K92837", review.A.Keys["number"]+" "+review.B.Keys["number"])
	assert.Contains(t, review.Why.Text, "their ids differ")
	assert.Len(t, must(b.hub.Merge(b.ctx, review.A.ID, review.B.ID)).Links, 2)
	assert.Empty(t, b.reviews())

	b = doubtful(t)
	require.NoError(t, b.hub.Reject(b.ctx, b.link("a:1"), b.link("b:1")))
	b.put("b:1", "number=C1")
	assert.Empty(t, b.reviews())
	assert.Len(t, b.records(), 2)
}

func TestALateAnswerOverturnsNothing(t *testing.T) {
	for same, records := range map[bool]int{true: 1, false: 2} {
		b := doubtful(t)
		require.NoError(t, b.hub.AnswerReview(b.ctx, b.link("b:1"), b.link("a:1"), same))
		require.ErrorIs(t, b.hub.AnswerReview(b.ctx, b.link("a:1"), b.link("b:1"), !same), catalog.ErrConflict)
		assert.Len(t, b.records(), records)
	}
}

func TestWhatAHouseholdSharesWaitsForReview(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a", "b")
	b.put("a:1", "name=Paul Ashgrove, phone=07700 900123, email=home@ashgrove.example")
	require.Equal(t, 1, b.put("b:1", "name=Paula Ashgrove, phone=07700 900123, email=home@ashgrove.example").Held)
	assert.Contains(t, b.reviews()[0].Why.Text, "their names or titles differ")
	assert.Len(t, b.records(), 2)
}

func TestErase(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	x := b.addTable(t, "x", 2)
	b.addTable(t, "y", 2)
	b.goLive("x", "y")
	b.allowAll(record.Ops()...)
	former := must(b.hub.Split(b.ctx, b.link("y:1"))).ID
	r := must(b.hub.Merge(b.ctx, b.link("x:1"), b.link("y:1")))
	x.exec("UPDATE people SET city = 'York' WHERE id = 1")
	require.Equal(t, 1, b.scan("x").Routed)

	require.NoError(t, b.hub.Erase(b.ctx, former))
	for _, id := range []record.EntityID{r.ID, former} {
		_, err := b.hub.Entity(b.ctx, id)
		assert.ErrorIs(t, err, catalog.ErrNotFound)
	}
	assert.NotRegexp(t, "federation/(outbox|decisions|redirects)/", b.entries())
	assert.Zero(t, b.scan("x").Sent+b.deliver())
	assert.Len(t, b.records(), 1)
	assert.Len(t, x.column("SELECT id FROM people"), 2)

	must(b.hub.Scan(b.ctx, "y", federation.ScanOptions{Readmit: true}))
	assert.NotEqual(t, r.ID, b.record("y:1").ID)
	assert.Zero(t, b.adaptor("x").Waiting, "a row that is readmitted is not new")
}

func TestDomainVersions(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.addTable(t, "x", 2).exec("UPDATE people SET name = 'Robin Ashgrove' WHERE id = 1")
	b.addEvents("a")
	b.goLive("x")
	b.allowAll()
	id := b.record("x:1").ID
	assert.Equal(t, 1, must(b.hub.PutDomain(b.ctx, "customer", customerFields())).Version)

	next := []record.Field{{Name: "number", Key: "id", Required: true}, {Name: "city", Key: "text"}, {Name: "name"}}
	assert.Equal(t, 2, must(b.hub.PutDomain(b.ctx, "customer", next)).Version)
	assert.Equal(t, values("number=C1"), b.record("x:1").Links[0].Keys, "what is no longer a key is forgotten")
	assert.Zero(t, b.scan("x").Routed)
	assert.Equal(t, values("number=C1, city=Leeds"), must(b.hub.Entity(b.ctx, id)).Links[0].Keys)

	b.put("a:1", "credit=5")
	b.set(federation.AdaptorSpec{Name: "a", DomainVersion: 2, Columns: values("number, city")})
	for message, event := range map[string]record.Event{
		`no field "credit"`: {Op: record.Update, Row: "1", Values: values("credit=5")}, "number is required": {Op: record.Create, Row: "2"},
		"needs an id": {Op: record.Delete}, "its op": {Row: "1"},
	} {
		_, err := b.hub.Send(b.ctx, "a", []record.Event{{Op: record.Create, Row: "3", Values: values("number=C3")}, event}, federation.SendOptions{})
		assert.ErrorContains(t, err, message)
	}
	assert.Equal(t, 1, b.adaptor("a").Links, "all or none")

	assert.ErrorIs(t, b.hub.RemoveDomain(b.ctx, "customer"), catalog.ErrConflict)
	require.NoError(t, b.hub.RemoveAdaptor(b.ctx, "a"))
	require.NoError(t, b.hub.RemoveAdaptor(b.ctx, "x"))
	require.NoError(t, b.hub.RemoveDomain(b.ctx, "customer"))
	assert.NotRegexp(t, "federation/(links|keys|records|journal|progress|outbox)/", b.entries())
}

func TestStewardsDecideForTheirOwnZone(t *testing.T) {
	b := doubtful(t)
	for user, zone := range map[string]string{"ann": "bank", "lee": "loans"} {
		must(access.New(b.Catalog).AddUser(b.ctx, user, access.Grant{Role: access.Steward}))
		must(b.hub.PutZone(b.ctx, record.Zone{Name: zone, Stewards: []catalog.Actor{catalog.Actor(user)}}))
	}
	ann, lee := catalog.WithActor(b.ctx, "ann"), catalog.WithActor(b.ctx, "lee")
	rule := record.Rule{Zone: "bank", Direction: record.Outbound}
	_, err := b.hub.AddRule(lee, rule)
	assert.ErrorIs(t, err, catalog.ErrDenied)
	assert.ErrorIs(t, b.hub.RemoveRule(lee, must(b.hub.AddRule(ann, rule)).ID), catalog.ErrDenied)
	_, err = b.hub.AddRule(ann, record.Rule{Zone: "bank", Direction: record.Outbound, Effect: record.Deny, Fields: []string{"credti"}})
	assert.ErrorContains(t, err, `no field "credti"`)

	assert.Equal(t, []string{"loans"}, must(b.hub.ReviewableZones(lee)))
	assert.ErrorIs(t, b.hub.Reject(lee, b.link("a:1"), b.link("b:1")), catalog.ErrDenied)
	b.set(federation.AdaptorSpec{Name: "b", Zone: "loans"})
	_, err = b.hub.Merge(ann, b.link("a:1"), b.link("b:1"))
	assert.ErrorIs(t, err, catalog.ErrDenied, "a link between two zones needs a steward of both")

	b.addTable(t, "x", 1)
	b.scan("x")
	city := func(a record.Assembly) bool {
		return slices.ContainsFunc(a.Fields, func(t record.Taken) bool { return t.Field == "city" })
	}
	assert.True(t, city(must(b.hub.Assemble(ann, b.record("x:1").ID))))
	assert.False(t, city(must(b.hub.Assemble(lee, b.record("x:1").ID))))
	assert.NotContains(t, strings.ToLower(b.entries()), "ashgrove")
}

// Two processes that take turns, each with a linker of its own, end with the records that one would.
func TestProcessesAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		alone, first := newBank(t, nil, federation.Options{}), newBank(t, nil, federation.Options{})
		shared := []*bank{first, join(t, first.Store, federation.Options{})}
		alone.addEvents("a", "b")
		first.addEvents("a", "b")
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			at := rapid.SampledFrom([]string{"a:1", "a:2", "a:3", "b:1", "b:2", "b:3"}).Draw(t, "row")
			text := rapid.SampledFrom([]string{"", "number=C1", "number=C2", "number=C3", "number=", "split", "dry"}).Draw(t, "event")
			for _, b := range []*bank{alone, rapid.SampledFrom(shared).Draw(t, "process")} {
				switch l, r, _ := b.hub.Locate(b.ctx, at[:1], at[2:]); {
				case text == "dry":
					must(b.hub.Send(b.ctx, "a", []record.Event{{Op: record.Update, Row: "9", Values: values("number=C1")}}, federation.SendOptions{DryRun: true}))
				case text != "split":
					b.put(at, text)
				case len(r.Links) == 2:
					must(b.hub.Split(b.ctx, l.ID))
					require.NoError(t, b.hub.Erase(b.ctx, b.record(at).ID))
				}
			}
		}
		clusters := func(b *bank) (all []string) {
			links := 0
			for _, r := range b.records() {
				var rows []string
				for _, l := range r.Links {
					require.Equal(t, r.ID, l.Entity)
					rows, links = append(rows, l.Adaptor+l.Row), links+1
				}
				for _, id := range r.Former {
					require.Equal(t, r.ID, must(b.hub.Entity(b.ctx, id)).ID)
				}
				all = append(all, fmt.Sprint(slices.Sorted(slices.Values(rows))))
			}
			info := must(b.hub.Domain(b.ctx, "customer"))
			require.Equal(t, []int{len(all), links, links}, []int{info.Records, info.Links, b.adaptor("a").Links + b.adaptor("b").Links})
			return all
		}
		require.ElementsMatch(t, clusters(alone), clusters(first))
	})
}
