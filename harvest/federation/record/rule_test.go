package record_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/harvest/federation/record"
)

var fields = []string{"f", "g", "h"}

// draw returns a passage, and rules whose conditions mostly fit it, since others decide nothing.
func draw(t *rapid.T) (record.Passage, record.Rules) {
	p := record.Passage{Domain: "d", From: record.End{Zone: "y", Adaptor: "a"}, Op: rapid.SampledFrom(record.Ops()).Draw(t, "op")}
	p.To = record.End{Zone: rapid.SampledFrom([]string{"y", "z"}).Draw(t, "zone"), Adaptor: "b"}
	if p.Op != record.Delete {
		p.Fields = fields
	}
	return p, rapid.SliceOfN(rapid.Custom(func(t *rapid.T) record.Rule {
		condition := func(fitting string) string {
			return rapid.SampledFrom([]string{"", "", "", fitting, fitting, fitting, "other"}).Draw(t, "condition")
		}
		r, own, peer := record.Rule{Direction: record.Outbound}, p.From, p.To
		if rapid.Bool().Draw(t, "inbound") {
			r.Direction, own, peer = record.Inbound, peer, own
		}
		r.Zone, r.Effect = own.Zone, rapid.SampledFrom([]record.Effect{record.Allow, record.Allow, record.Allow, record.Deny}).Draw(t, "effect")
		r.Adaptor, r.PeerZone, r.PeerAdaptor, r.Domain = condition(own.Adaptor), condition(peer.Zone), condition(peer.Adaptor), condition(p.Domain)
		r.Fields = rapid.SliceOfN(rapid.SampledFrom(fields), 0, 2).Draw(t, "fields")
		r.Ops = rapid.SliceOfN(rapid.SampledFrom(record.Ops()), 0, 3).Draw(t, "ops")
		return r
	}), 4, 14).Draw(t, "rules")
}

func TestRuleProperties(t *testing.T) {
	flowed := 0
	rapid.Check(t, func(t *rapid.T) {
		p, rules := draw(t)
		v := rules.Judge(p)
		if v.Flows {
			flowed++
		}
		without := func(unwanted func(record.Rule) bool) record.Verdict {
			return slices.DeleteFunc(slices.Clone(rules), unwanted).Judge(p)
		}
		require.ElementsMatch(t, p.Fields, slices.Concat(v.Fields, v.Withheld))
		require.Equal(t, !v.Flows || len(v.Withheld) > 0, v.Reason != "")

		shuffled := rapid.Permutation(rules).Draw(t, "order").Judge(p)
		require.Equal(t, []any{v.Flows, v.Fields}, []any{shuffled.Flows, shuffled.Fields}, "order does not count")
		require.Equal(t, v, without(func(r record.Rule) bool {
			return slices.Contains([]string{r.Adaptor, r.PeerZone, r.PeerAdaptor, r.Domain}, "other")
		}), "a rule about something else does not count")
		for _, direction := range []record.Direction{record.Outbound, record.Inbound} {
			require.False(t, without(func(r record.Rule) bool { return r.Direction == direction && r.Effect == record.Allow }).Flows, "both ends must allow")
		}
		if p.Op == record.Delete {
			require.False(t, without(func(r record.Rule) bool { return slices.Contains(r.Ops, record.Delete) }).Flows, "a delete must be named")
		}
		for i, r := range rules {
			more, less := v, slices.Delete(slices.Clone(rules), i, i+1).Judge(p)
			if r.Effect == record.Deny {
				more, less = less, more
			}
			require.Subset(t, more.Fields, less.Fields, "an allow only widens, and a deny only narrows")
			require.True(t, more.Flows || !less.Flows)
		}
		require.False(t, append(rules, record.Rule{Zone: p.To.Zone, Direction: record.Inbound, Effect: record.Deny}).Judge(p).Flows, "a denial wins")
		for _, field := range v.Fields {
			require.NotContains(t, without(func(r record.Rule) bool { return len(r.Fields) == 0 || slices.Contains(r.Fields, field) }).Fields, field)
		}
		if p.Op = record.Update; p.From.Zone != p.To.Zone {
			p.From, p.To, p.Fields = p.To, p.From, fields
			require.False(t, rules.Judge(p).Flows, "nothing flows the other way")
		}
	})
	assert.Positive(t, flowed)
}

func TestCanonical(t *testing.T) {
	for valueType, spellings := range map[record.Type]map[string]string{
		record.Text:      {"A  b": "A  b", "\x00": "", "\xff": ""},
		record.Integer:   {"+007": "7", "-0": "0", "7.0": "7", "7.5": "", "1,200": "", "1e3": ""},
		record.Decimal:   {"100.500": "100.5", "-0.50": "-0.5", "100": "100", "1,5": ""},
		record.Boolean:   {"T": "true", "0": "false", "2": ""},
		record.Date:      {"2024-01-31 00:00:00": "2024-01-31", "01/02/2024": "", "2024-02-30": "", "2024-01-31T23:00:00Z": ""},
		record.Timestamp: {"2024-01-31 09:30:00.50+01": "2024-01-31T08:30:00.5Z", "noon": ""},
	} {
		for value, want := range spellings {
			got, err := record.Field{Name: "f", Type: valueType}.Canonical(value)
			assert.Equal(t, want, got, value)
			assert.Equal(t, want == "", err != nil, value)
		}
	}
}
