package dbt_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
)

func withRevenueMeta(t *testing.T, dir, ofModel, ofColumn string) string {
	return edit(t, dir, func(_ object, node func(string) object) {
		node("model.shop.revenue")["meta"] = json.RawMessage(ofModel)
		node("model.shop.revenue")["columns"] = object{"cents": object{"meta": json.RawMessage(ofColumn)}}
	})
}

func TestMetaIsKept(t *testing.T) {
	r := newRig(t, edit(t, target(t), func(manifest object, node func(string) object) {
		revenue := node("model.shop.revenue")
		revenue["meta"] = json.RawMessage(`{"tier": 1, "sla": {"to": "a<b", "by": [9, null]},
			"id": 12345678901234567890}`)
		revenue["config"].(object)["meta"] = object{"tier": 2, "owner": "ledger"}
		revenue["columns"] = object{
			"cents": object{
				"meta": object{"unit": "¢"}, "config": object{"meta": object{"owner": []string{"tax", "audit"}}},
			},
			"region": object{"meta": "no object"},
		}
		orders := manifest["sources"].(object)["source.shop.app.orders"].(object)
		orders["source_meta"] = object{"loader": "a", "owner": "app"}
		orders["config"] = object{"meta": object{"loader": "b"}}
	}))
	assert.Zero(t, r.Sync("dbt").Warnings)
	for key, want := range map[string][2]string{
		"models.revenue": {
			`{"id":12345678901234567890,"owner":"ledger","sla":{"by":[9,null],"to":"a<b"},"tier":1}`, "ledger",
		},
		"models.revenue.cents":  {`{"owner":["tax","audit"],"unit":"¢"}`, "audit, tax"},
		"models.revenue.region": {},
		"sources.app.orders":    {`{"loader":"b","owner":"app"}`, "app"},
		"seeds.countries":       {},
	} {
		said := r.Get("dbt.shop." + key).Attributes
		assert.Equal(t, want, [2]string{said.Get(catalog.AttrMeta), said.Get(catalog.AttrOwner)}, key)
	}
}

func TestSecretsInMetaAreHidden(t *testing.T) {
	const given = `{"api_key": "hunter2", "load": {"password": 1234, "url": "postgres://u:hunter2@db/x"},
		"note": "pwd=hunter2", "z": 1}`
	r := newRig(t, withRevenueMeta(t, target(t), given, given))
	r.Sync("dbt")
	for _, key := range []string{"dbt.shop.models.revenue", "dbt.shop.models.revenue.cents"} {
		assert.JSONEq(t, `{"api_key": "***", "load": {"password": "***", "url": "postgres://u:***@db/x"},
			"note": "pwd=***", "z": 1}`, r.Get(key).Attributes.Get(catalog.AttrMeta))
	}
}

func TestAChangeOfMetaIsToldAndBreaksNothing(t *testing.T) {
	dir := withRevenueMeta(t, target(t), `{}`, `{}`)
	r := newRig(t, dir)
	r.Sync("dbt")
	for _, next := range []string{`{"a":1,"b":2}`, `{"a":"x"}`, `null`} {
		withRevenueMeta(t, dir, next, next)
		lines := r.RawLines(r.Sync("dbt"))
		require.Len(t, lines, 2)
		for _, line := range lines {
			assert.Equal(t, catalog.AttrMeta, line.Field)
			assert.Equal(t, strings.TrimSuffix(next, "null"), line.New)
			assert.False(t, line.Breaking)
		}
	}
}

func TestMetaOverTheLimitIsLeftOut(t *testing.T) {
	large := fmt.Sprintf(`{"owner": "ledger", "text": %q}`, strings.Repeat("x", 256<<10))
	r := newRig(t, withRevenueMeta(t, target(t), large, `{"a":1}`))
	run := r.Sync("dbt")
	assert.Equal(t, 1, run.Warnings)
	said := r.Get("dbt.shop.models.revenue").Attributes
	assert.Empty(t, said.Get(catalog.AttrMeta))
	assert.Equal(t, "ledger", said.Get(catalog.AttrOwner))
	assert.JSONEq(t, `{"a":1}`, r.Get("dbt.shop.models.revenue.cents").Attributes.Get(catalog.AttrMeta))
}
