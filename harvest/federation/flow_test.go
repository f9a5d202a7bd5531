package federation_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

func (b *bank) flow(from, to string, op record.Op) record.Flow {
	flows := must(b.hub.Flows(b.ctx, "customer"))
	return flows[slices.IndexFunc(flows, func(f record.Flow) bool { return f.From == from && f.To == to && f.Op == op })]
}

func TestAFlowSaysWhatTheCreateOfAWholeRowDoes(t *testing.T) {
	some := rapid.SliceOfN(rapid.SampledFrom([]string{"name", "number", "phone", "city"}), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		b := newBank(t, nil, federation.Options{})
		fields := customerFields()
		fields[4].Required = rapid.Bool().Draw(t, "required")
		must(b.hub.PutDomain(b.ctx, "customer", fields))
		b.addEvents("a")
		columns := map[string]string{"name": ""}
		for _, field := range some.Draw(t, "held") {
			columns[field] = ""
		}
		mode := rapid.SampledFrom([]record.Mode{record.Standard, record.Discovery}).Draw(t, "mode")
		b.add(federation.AdaptorSpec{Name: "b", URL: federation.EventsURL, Columns: columns, Mode: mode})
		must(b.hub.AddRule(b.ctx, record.Rule{Zone: "bank", Direction: record.Outbound}))
		must(b.hub.AddRule(b.ctx, record.Rule{Zone: "bank", Direction: record.Inbound, Fields: some.Draw(t, "allowed")}))

		flow, route := b.flow("a", "b", record.Create), b.put("a:1", robin+", number=C1, city=York, credit=5").Routes[0]
		require.Equal(t, route.Flows, flow.Flows && flow.Blocked == "")
		if route.Flows {
			require.Equal(t, route.Fields, flow.Fields)
		} else {
			require.NotEmpty(t, flow.Reason+flow.Blocked)
		}
	})
}

func TestEachWithheldFieldHasItsOwnReason(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a", "b")
	must(b.hub.AddRule(b.ctx, record.Rule{Zone: "bank", Direction: record.Outbound}))
	inbound := record.Rule{Zone: "bank", Direction: record.Inbound, Fields: []string{"name", "number", "city"}}
	must(b.hub.AddRule(b.ctx, inbound))
	inbound.Effect, inbound.Fields = record.Deny, []string{"credit"}
	must(b.hub.AddRule(b.ctx, inbound))
	assert.Equal(t, "email, phone: no inbound rule of zone bank allows it; credit: rule 3 of zone bank denies it",
		b.flow("a", "b", record.Update).Reason)
}

func TestWhatTheRulesAllowAndIsWithheldIsCounted(t *testing.T) {
	b := newBank(t, nil, federation.Options{})
	b.addEvents("a", "b")
	b.put("a:1", robin)
	b.put("b:1", robin)
	require.Empty(t, b.adaptor("a").Withheld, "the rules explain these")
	b.allowAll()
	b.put("a:1", "city=York")
	b.put("a:2", "name=Thorne")
	b.put("a:1", "city=Hull")
	event := record.Event{Op: record.Update, Row: "1", Values: values("city=Bath")}
	must(b.hub.Send(b.ctx, "a", []record.Event{event}, federation.SendOptions{DryRun: true}))

	withheld := b.adaptor("a").Withheld
	require.Len(t, withheld, 2)
	assert.Equal(t, record.Withholding{
		To: "b", Op: record.Update, Reason: "the rows are linked only by a score: confirm the link first",
		Count: 2, Last: withheld[0].Last, Entities: []record.EntityID{b.record("a:1").ID},
	}, withheld[0])
	assert.Equal(t, record.Create, withheld[1].Op)
	assert.Contains(t, withheld[1].Reason, "is an id")
}
