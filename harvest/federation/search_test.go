package federation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

func TestSearchFindsAnySpelling(t *testing.T) {
	b := merged(t)
	for want, queries := range [][]federation.Query{
		{{Keys: values("phone=01632 900123")}, {Keys: values("name=Robin")}, {Keys: values("name=R Thorne, number=C1")}, {Keys: values("number=N/A")}},
		{{Keys: values("phone=+44 7700 900123")}, {Text: "ASHGROVE, Robin"}, {Text: "1"}, {Keys: values("name=R Thorne, email=Robin@ashgrove.example")}},
	} {
		for _, q := range queries {
			assert.Len(t, rig.All(t, b.hub.Records(b.ctx, q)), want, q)
		}
	}
}

// Whatever happens to the rows, the index holds their key fields and nothing else.
func TestTheIndexFollowsTheLinks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newBank(t, nil, federation.Options{})
		b.addEvents("a", "b")
		b.allowAll(record.Ops()...)
		for range rapid.IntRange(1, 15).Draw(t, "steps") {
			at := rapid.SampledFrom([]string{"a:1", "a:2", "b:1", "b:2"}).Draw(t, "row")
			switch text := rapid.SampledFrom([]string{"", "number=C1", "number=C2", "number=", "name=Robin", "erase", "collect"}).Draw(t, "event"); text {
			case "collect":
				b.collect(at[:1])
			case "erase":
				if _, r, err := b.hub.Locate(b.ctx, at[:1], at[2:]); err == nil {
					require.NoError(t, b.hub.Erase(b.ctx, r.ID))
				}
			default:
				b.put(at, text)
			}
		}
		keys := 0
		for _, r := range b.records() {
			for _, l := range r.Links {
				if keys += len(l.Keys); len(l.Keys) > 0 {
					found := rig.All(t, b.hub.Records(b.ctx, federation.Query{Keys: l.Keys}))
					require.True(t, slices.ContainsFunc(found, func(f record.Entity) bool { return f.ID == r.ID }), fmt.Sprint(l))
				}
			}
		}
		require.Equal(t, keys, strings.Count(b.entries(), "federation/keys/"))
	})
}
