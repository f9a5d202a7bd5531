package openlineage_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/sqlitestore"
	"github.com/stocktake/stocktake/connector"
	source "github.com/stocktake/stocktake/connector/openlineage"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage/openlineage"
)

// The store was written by the release of version 1. Its placeholders are annotated, and its job gone is deleted.
func TestDatasetsOfVersion1AreJoinedWithWhatPeopleWrote(t *testing.T) {
	packed, err := os.ReadFile("testdata/spellings-v1.db.gz")
	require.NoError(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	data, err := io.ReadAll(unpacker)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "catalog.db")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	store, err := sqlitestore.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	r := rig.New(t, store, harvest.Options{Connectors: []connector.Connector{source.Connector{}}})
	e := estate{r, r.Harvester.Intake(openlineage.Options{})}
	t.Cleanup(func() { require.NoError(t, e.Close()) })

	assert.Equal(t, []string{"pii"}, e.Get(`"s3://lake"."/tide/day=1"`).Tags)
	e.send(event("COMPLETE", "new", "r", 1, in(named("s3a://lake /tide/"))))
	assert.Equal(t, []string{
		`"postgres://db:5432".sea.public.feed > ol.etl.write`, `"s3://lake".tide > ol.etl.new`, `"s3://lake".tide > ol.etl.read`,
		`ol.etl.read > "hdfs://nn:8020/wh".sea.t`, `ol.etl.write > "s3://lake".tide`,
	}, e.edges())
	tide, height := e.Get(`"s3://lake".tide`), e.Get(`"s3://lake".tide.h`)
	assert.Equal(t, []any{"Tides", []string{"pii"}}, []any{tide.Description, tide.Tags})
	assert.Equal(t, []string{"height", "int"}, []string{height.Description, height.Attributes.Get(catalog.AttrType)})
	assert.Equal(t, []string{"raw"}, e.Get(`"postgres://db:5432".sea.public.feed`).Tags)
	assert.Equal(t, []string{"gold"}, e.Get(`"hdfs://nn:8020/wh".sea.t`).Tags)
	assert.Equal(t, catalog.KindTable, e.Get("bigquery.p.d.t").Kind)
	assert.NotContains(t, e.keys("ol.etl"), "ol.etl.gone")

	all, err := e.Intake.Links(t.Context(), openlineage.Query{Job: rig.Key("ol.etl.write")})
	require.NoError(t, err)
	assert.Contains(t, arrows(all), `ol.etl.write > "s3://lake".tide`, "past runs are respelled too")
}
