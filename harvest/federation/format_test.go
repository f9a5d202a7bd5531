package federation_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/engine"
	"github.com/stocktake/stocktake/internal/harvesting"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

var keep = flag.String("keep", "", "write the entries of this version as testdata/`NAME`.json")

// fixtureBank returns an empty bank whose data key is all zeros.
func fixtureBank(t *testing.T, entries map[string][]byte) *bank {
	b := join(t, nil, federation.Options{})
	require.NoError(t, (*engine.Core)(b.Catalog).Update(b.ctx, func(tx *engine.Tx) error {
		for key, value := range entries {
			tx.Set(key, value)
		}
		return harvesting.Of(b.Harvester).Vault.Put(tx, "federation/key", connector.Secret(strings.Repeat("0", 128)))
	}))
	return b
}

// fixtureEntries has a merge, a merged row that was deleted, a review and a delivery.
func fixtureEntries(t *testing.T) map[string][]byte {
	b := fixtureBank(t, nil)
	must(b.hub.PutDomain(b.ctx, "customer", customerFields()))
	must(b.hub.PutZone(b.ctx, record.Zone{Name: "bank"}))
	b.addEvents("a", "b")
	b.put("a:1", robin+", number=C1")
	b.put("a:2", robin+", number=K92837")
	for _, at := range []string{"b:1", "b:2"} {
		b.put(at, "name=Thorne")
		must(b.hub.Merge(b.ctx, b.link("a:1"), b.link(at)))
	}
	b.put("b:2", "")
	b.allowAll(record.Update)
	b.put("a:1", "city=York")
	entries := map[string][]byte{}
	require.NoError(t, (*engine.Core)(b.Catalog).View(b.ctx, func(v *engine.View) error {
		for _, entry := range must(v.Entries(b.ctx, catalog.EntryQuery{Prefix: "federation/"})) {
			entries[entry.Key] = entry.Value
		}
		return nil
	}))
	return entries
}

func TestWhatEarlierVersionsStoredIsRead(t *testing.T) {
	if *keep != "" {
		require.NoError(t, os.WriteFile(filepath.Join("testdata", *keep+".json"), must(json.MarshalIndent(fixtureEntries(t), "", "\t")), 0o600))
	}
	paths := must(filepath.Glob("testdata/*.json"))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		var entries map[string][]byte
		require.NoError(t, json.Unmarshal(must(os.ReadFile(path)), &entries))
		b := fixtureBank(t, entries)
		found := rig.All(t, b.hub.Records(b.ctx, federation.Query{Keys: values("number=C1, phone=07700 900123")}))
		require.Equal(t, []record.Entity{b.record("b:1")}, found, path)
		assert.Equal(t, found[0], must(b.hub.Entity(b.ctx, found[0].Former[0])), path)
		assert.Len(t, b.reviews(), 1, path)
		assert.Equal(t, []string{"update 1 map[city:York]"}, b.collect("b"), path)
		b.put("b:2", "name=Thorne")
		assert.Equal(t, "person", b.record("b:2").Links[2].Why.Basis, path)
	}
}
