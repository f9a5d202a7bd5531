package dbt_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/rig"
)

// gone returns the columns that a sync finds missing, below the project's models.
func gone(t *testing.T, r *rig.Rig) (keys []string) {
	r.Sync("dbt")
	options := catalog.ListOptions{Recursive: true, Status: catalog.Missing}
	for _, asset := range rig.All(t, r.Catalog.List(t.Context(), rig.Key("dbt.shop.models"), options)) {
		keys = append(keys, strings.TrimPrefix(asset.Key.String(), "dbt.shop.models."))
	}
	return keys
}

// The YAML and catalog.json both list revenue.cents, and report takes all of revenue by a star.
func TestOnlyTheSQLSaysThatAColumnHasGone(t *testing.T) {
	const regions = "select region from shop.mart.countries"
	both := []string{"report.cents", "revenue.cents"}
	for name, c := range map[string]struct {
		sql, materialized, adapter string
		noCatalog                  bool
		want                       []string
	}{
		"removed":                   {sql: regions, want: both},
		"with no catalog":           {sql: regions, noCatalog: true, want: both},
		"renamed":                   {sql: "select region, 1 as pence from shop.mart.countries", want: both},
		"incremental":               {sql: regions + " where region not in (select region from shop.mart.revenue)", materialized: "incremental", want: both},
		"behind a star of a CTE":    {sql: "with a as (select * from x), b as (select region from a) select * from b", want: both},
		"behind a star of a seed":   {sql: "select * from shop.mart.countries", want: both},
		"named by PostgreSQL":       {sql: "select region, count(*) from x group by 1", want: both},
		"in another case":           {sql: `select region, 1 as "CENTS" from x`},
		"a materialization of ours": {sql: regions, materialized: "audited"},
		"not compiled":              {},
		"unreadable":                {sql: "select region from (("},
		"an unknown star":           {sql: "select region, x.* from x"},
		"a star with no catalog":    {sql: "select * from shop.mart.countries", noCatalog: true},
		"a star of a function":      {sql: "select * from takings()"},
		"a star of a row":           {sql: "select region, (takings(region)).* from shop.mart.countries"},
		"a star of a struct":        {sql: "select c.region, c.code.* from shop.mart.countries c", adapter: "bigquery"},
		"a value table":             {sql: "select as value code from shop.mart.countries", adapter: "bigquery"},
		"a star of an array":        {sql: "select * from shop.mart.countries, unnest(code)", adapter: "bigquery"},
		"a pattern":                 {sql: "select region, columns('ce.*') from x", adapter: "duckdb"},
		"an open pivot":             {sql: "select * from shop.mart.countries pivot (count(code) for code in (any))", adapter: "snowflake"},
		"a generator":               {sql: "select region, inline(code) from shop.mart.countries", adapter: "spark"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := edit(t, target(t), func(manifest object, _ func(string) object) {
				if c.adapter != "" {
					manifest["metadata"].(object)["adapter_type"] = c.adapter
				}
			})
			r := newRig(t, dir)
			require.Empty(t, gone(t, r))
			edit(t, dir, func(_ object, node func(string) object) {
				node("model.shop.revenue")["compiled_code"] = c.sql
				if c.materialized != "" {
					node("model.shop.revenue")["config"] = object{"materialized": c.materialized}
				}
			})
			if c.noCatalog {
				require.NoError(t, os.Remove(filepath.Join(dir, "catalog.json")))
			}
			assert.Equal(t, c.want, gone(t, r))
		})
	}
}

func TestAStarOfAnUnreadModelDoesNotFallBackOnAnOldCatalog(t *testing.T) {
	compiled := func(sql string) func(object, func(string) object) {
		return func(_ object, node func(string) object) { node("model.shop.revenue")["compiled_code"] = sql }
	}
	for _, unread := range []string{"", "select from ((", "select * from elsewhere"} {
		dir := edit(t, target(t), compiled("select region, cents, fresh from x"))
		r := newRig(t, dir)
		r.Sync("dbt")
		require.Equal(t, catalog.Present, r.Status("dbt.shop.models.report.fresh"))
		edit(t, dir, compiled(unread))
		assert.Empty(t, gone(t, r), unread)
	}
}

func TestADocumentedFieldStaysWithItsStruct(t *testing.T) {
	dir := edit(t, target(t), func(_ object, node func(string) object) {
		node("model.shop.revenue")["columns"] = object{"region.name": object{}, "cents.net": object{}}
	})
	r := newRig(t, dir)
	r.Sync("dbt")
	edit(t, dir, func(_ object, node func(string) object) {
		node("model.shop.revenue")["compiled_code"] = "select region from x"
	})
	assert.ElementsMatch(t, []string{"report.cents", "revenue.cents", `revenue."cents.net"`}, gone(t, r))
}

func TestFusionsManifestIsV12(t *testing.T) {
	dir := target(t)
	r := newRig(t, dir)
	r.Sync("dbt")
	edit(t, dir, func(manifest object, node func(string) object) {
		manifest["metadata"].(object)["dbt_schema_version"] = "https://schemas.getdbt.com/dbt/manifest/v20.json"
		// Fusion writes null where dbt Core writes an empty value.
		manifest["unit_tests"] = nil
		for _, field := range []string{"columns", "tags", "meta", "depends_on"} {
			node("seed.shop.countries")[field] = nil
		}
		node("seed.shop.countries")["config"] = object{"materialized": "seed", "meta": nil, "tags": nil}
	})
	assert.Empty(t, r.Lines(r.Sync("dbt")))
}
