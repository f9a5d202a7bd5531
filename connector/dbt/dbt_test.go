package dbt_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/connectortest"
	"github.com/stocktake/stocktake/connector/dbt"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

type object = map[string]any

// target returns a copy of the small project's artifacts.
func target(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/shop/target")))
	return dir
}

func edit(t *testing.T, dir string, change func(manifest object, node func(id string) object)) string {
	path := filepath.Join(dir, "manifest.json")
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var manifest object
	require.NoError(t, json.Unmarshal(data, &manifest))
	change(manifest, func(id string) object { return manifest["nodes"].(object)[id].(object) })
	data, err = json.Marshal(manifest)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return dir
}

// newRig has the project as the source "dbt" and its warehouse as "pg", neither synced.
func newRig(t *testing.T, dir string) *rig.Rig {
	r := rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{dbt.Connector{}}})
	r.Put(harvest.Spec{Code: "dbt", URL: "dbt:" + dir, OnMissing: catalog.Mark})
	warehouse := toy.New("shop.raw.orders(id, total, country, paid)", "shop.mart.countries(code, region)",
		"shop.mart.revenue(region, cents)", "shop.mart.report(region, cents)", "shop.mart.history(id, total, country, paid)")
	warehouse.Origin.Technology = "postgres"
	r.Add("pg", catalog.Mark, warehouse)
	return r
}

func TestContract(t *testing.T) {
	dir := target(t)
	uncompiled := func(ids ...string) string {
		dir := edit(t, target(t), func(_ object, node func(string) object) {
			for _, id := range ids {
				delete(node(id), "compiled_code")
			}
		})
		require.NoError(t, os.Remove(filepath.Join(dir, "catalog.json")))
		return "dbt:" + dir
	}
	// The kit cuts the last byte too, which must be the closing brace.
	edit(t, dir, func(object, func(string) object) {})
	connectortest.Run(t, connectortest.Subject{
		Connector: dbt.Connector{},
		URL:       "dbt:" + dir,
		BadURLs:   []string{"dbt:", "dbt:x?colour=red", "dbt:x?host=a&port=b"},
		File:      &connectortest.File{Path: filepath.Join(dir, "manifest.json"), URL: func(path string) string { return "dbt:" + path }},
		Faults: []connectortest.Fault{
			{Name: "no catalog", URL: uncompiled()},
			{Name: "one model built", URL: uncompiled("model.shop.paid", "model.shop.revenue", "snapshot.shop.history")},
			{Name: "parsed only", URL: uncompiled("model.shop.paid", "model.shop.revenue", "model.shop.report", "snapshot.shop.history")},
			{Name: "SQL that cannot be parsed", URL: "dbt:" + edit(t, target(t), func(_ object, node func(string) object) {
				node("model.shop.revenue")["compiled_code"] = "select from (("
			})},
		},
	})
}

func TestOntoTheWarehouseInEitherOrder(t *testing.T) {
	var links [][]string
	for _, order := range [][]string{{"pg", "dbt"}, {"dbt", "pg"}} {
		r := newRig(t, "testdata/shop")
		for _, code := range order {
			assert.Zero(t, r.Sync(code).Warnings)
		}
		assert.Len(t, rig.All(t, r.Catalog.List(t.Context(), nil, catalog.ListOptions{})), 2, "a placeholder is left")
		assert.ElementsMatch(t, []string{"pg.shop.raw.orders", "pg.shop.mart.countries", "dbt.shop.models.revenue"},
			r.Reached("pg.shop.mart.revenue", lineage.WalkOptions{Direction: lineage.Up, Depth: 1}))
		assert.Subset(t, r.Reached("pg.shop.raw.orders.total", lineage.WalkOptions{Direction: lineage.Down}),
			[]string{"pg.shop.mart.revenue.cents", "pg.shop.mart.report.cents", "pg.shop.mart.history.total", "dbt.shop.exposures.board"})
		assert.NotContains(t, r.Reached("pg.shop.raw.orders.id", lineage.WalkOptions{Direction: lineage.Down}), "dbt.shop.exposures.board")
		links = append(links, r.Links("pg"))
	}
	assert.ElementsMatch(t, links[0], links[1])
}

func TestWhatNodesSay(t *testing.T) {
	r := newRig(t, "testdata/shop")
	r.Sync("dbt")
	for _, want := range [][3]string{
		{"models.revenue", "description", "Takings by region"}, {"models.revenue", "tags", "daily, gold"},
		{"models.revenue", "owner", "Finance"}, {"models.report", "owner", "analytics"},
		{"models.revenue.cents", "type", "numeric"}, {"models.revenue.cents", "description", "Before refunds"},
		{"exposures.board", "owner", "finance@example.com"}, {"tests.not_null_revenue_cents", "column", "cents"},
		{"sources.app.orders.paid", "type", "boolean"}, {"metrics.takings", "type", "simple"},
	} {
		assert.Equal(t, want[2], r.Get("dbt.shop."+want[0]).Attributes.Get(want[1]), want[0])
	}
	assert.Empty(t, r.Lines(r.Sync("dbt")))
}

func TestWhatIsWithdrawnGoes(t *testing.T) {
	dir := target(t)
	r := newRig(t, dir)
	r.Sync("pg")
	r.Sync("dbt")
	edit(t, dir, func(manifest object, node func(string) object) {
		delete(manifest["nodes"].(object), "snapshot.shop.history")
		node("model.shop.report")["compiled_code"] = `select * from "shop"."mart"."countries"`
		node("model.shop.report")["depends_on"] = object{"nodes": []string{"seed.shop.countries"}}
	})
	require.NoError(t, os.Remove(filepath.Join(dir, "catalog.json")))
	r.Sync("dbt")
	assert.Equal(t, catalog.Missing, r.Status("dbt.shop.snapshots.history"))
	assert.Equal(t, catalog.Present, r.Status("pg.shop.mart.history"))
	assert.ElementsMatch(t, []string{"pg.shop.mart.countries", "dbt.shop.models.report"},
		r.Reached("pg.shop.mart.report", lineage.WalkOptions{Direction: lineage.Up, Depth: 1}))
}

func TestAMentionNeverOwnsAModel(t *testing.T) {
	mentions := edit(t, target(t), func(manifest object, node func(string) object) {
		stub := object{"resource_type": "model", "package_name": "shop", "name": "revenue", "database": "shop", "schema": "mart"}
		own := node("model.shop.report")
		own["package_name"] = "finance"
		manifest["nodes"] = object{"model.shop.revenue": stub, "model.finance.report": own}
		for _, section := range []string{"sources", "exposures", "metrics"} {
			delete(manifest, section)
		}
	})
	for _, order := range [][]string{{"dbt", "other", "other"}, {"other", "dbt", "other"}} {
		r := newRig(t, "testdata/shop")
		r.Put(harvest.Spec{Code: "other", System: "dbt", URL: "dbt:" + mentions, OnMissing: catalog.Delete})
		r.Sync("pg")
		for _, code := range order {
			r.Sync(code)
		}
		model := r.Get("dbt.shop.models.revenue")
		assert.Equal(t, catalog.Present, model.Status)
		assert.Equal(t, "Takings by region", model.Attributes.Get("description"))
		assert.Subset(t, r.Reached("dbt.finance.models.report", lineage.WalkOptions{Direction: lineage.Up}),
			[]string{"pg.shop.mart.revenue", "dbt.shop.models.revenue", "pg.shop.raw.orders"})
	}
}

func TestBadArtifactsAreRefused(t *testing.T) {
	whole, err := os.ReadFile("testdata/shop/target/manifest.json")
	require.NoError(t, err)
	for _, bad := range []struct{ file, text, want string }{
		{"manifest.json", string(whole[:len(whole)/2]), "manifest.json is cut short"},
		{"manifest.json", "", "cut short"},
		{"manifest.json", string(whole) + "{}", "follows its end"},
		{"manifest.json", `{"name": "a web app"}`, "not a dbt manifest"},
		{"manifest.json", strings.Replace(string(whole), "v12.json", "v3.json", 1), "dbt 1.0 or later"},
		{"manifest.json", strings.Replace(string(whole), "v12.json", "v13.json", 1), "the newest that is read is v12"},
		{"catalog.json", `{"nodes": {`, "catalog.json is cut short"},
	} {
		dir := target(t)
		r := newRig(t, dir)
		r.Sync("dbt")
		before := r.Assets("dbt")
		require.NoError(t, os.WriteFile(filepath.Join(dir, bad.file), []byte(bad.text), 0o600))
		run, err := r.Harvester.Sync(t.Context(), "dbt", harvest.SyncOptions{})
		assert.Equal(t, harvest.Failed, run.State)
		assert.Contains(t, fmt.Sprint(err, run), bad.want)
		assert.Equal(t, before, r.Assets("dbt"))
	}
}

func TestALinkCannotLeadOutOfTheFolder(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(target(t), filepath.Join(dir, "target")))
	config, err := dbt.Connector{}.Parse("dbt:" + dir)
	require.NoError(t, err)
	_, err = dbt.Connector{}.Open(t.Context(), config)
	assert.Error(t, err)
}

func TestBigQuerysNestedFieldsAreNoColumns(t *testing.T) {
	dir := edit(t, target(t), func(manifest object, node func(string) object) {
		manifest["metadata"].(object)["adapter_type"] = "bigquery"
		node("model.shop.report")["compiled_code"] = "select struct(region as name) as region from shop.mart.revenue"
	})
	built := filepath.Join(dir, "catalog.json")
	require.NoError(t, os.WriteFile(built, []byte(`{"nodes": {"model.shop.report": {"columns": {
		"region": {"name": "region", "index": 1}, "region.name": {"name": "region.name", "index": 2}}}}}`), 0o600))
	r := newRig(t, dir)
	r.Sync("dbt")
	require.NoError(t, os.Remove(built))
	assert.Zero(t, r.Sync("dbt").Missing, "only catalog.json went")
	assert.Len(t, r.Assets("dbt.shop.models.report"), 1)
}

func TestANodeDefinesOnlyItsOwnTable(t *testing.T) {
	r := newRig(t, "testdata/shop")
	r.Sync("dbt")
	r.Sync("pg")
	var defining []string
	for _, m := range r.Mentions() {
		if m.Reference.Defines {
			defining = append(defining, r.Arrow(m.From.Asset, m.To.Asset))
		}
	}
	assert.ElementsMatch(t, []string{
		"dbt.shop.models.report > pg.shop.mart.report", "dbt.shop.models.revenue > pg.shop.mart.revenue",
		"dbt.shop.seeds.countries > pg.shop.mart.countries", "dbt.shop.snapshots.history > pg.shop.mart.history",
		"pg.shop.raw.orders > dbt.shop.sources.app.orders",
	}, defining)
}

func TestPlainColumnsAreCopies(t *testing.T) {
	dir := target(t)
	r := newRig(t, dir)
	r.Sync("pg")
	r.Sync("dbt")
	const region = "pg.shop.mart.countries.region > pg.shop.mart.revenue.region"
	assert.Subset(t, r.Copies(), []string{
		region, "pg.shop.mart.revenue.cents > pg.shop.mart.report.cents",
		"pg.shop.raw.orders.id > pg.shop.mart.history.id",
		"pg.shop.raw.orders.id > dbt.shop.sources.app.orders.id",
	})
	assert.NotContains(t, r.Copies(), "pg.shop.raw.orders.total > pg.shop.mart.revenue.cents")

	edit(t, dir, func(_ object, node func(string) object) {
		node("model.shop.revenue")["config"].(object)["materialized"] = "masked"
	})
	r.Sync("dbt")
	assert.NotContains(t, r.Copies(), region, "a project's own materialization may do anything")
}
