package querylog_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/file"
	"github.com/stocktake/stocktake/connector/internal/live"
	"github.com/stocktake/stocktake/connector/internal/querylog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage/sqlparse"
	"github.com/stocktake/stocktake/scope"
)

func TestEachLinkAgesFromWhenItWasLastShown(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "db.jsonl")
	r := rig.New(t, nil, harvest.Options{Connectors: connector.Set{file.Connector{}}})
	r.Put(harvest.Spec{Code: "s", URL: "file:" + path})
	db := &live.Database{Dialect: sqlparse.MySQL}
	for _, name := range []string{"a", "b"} {
		columns := []sqlparse.ColumnDef{live.Column("x", false), live.Column("y", false)}
		db.Add(live.Table{Name: live.Name{Schema: "d", Table: name}, Place: scope.Place{"d", name}, Columns: columns})
	}
	linksOn := func(day int, queries ...string) []string {
		log := querylog.New(time.Date(2026, 1, day, 9, 0, 0, 0, time.UTC), 10)
		for _, sql := range queries {
			log.Add(querylog.Entry{SQL: sql, Calls: 1}, db.Options("d"), db)
		}
		snapshot := catalog.NewSnapshot(catalog.Origin{}, scope.Filter{})
		snapshot.Add(catalog.Item{Place: scope.Place{"d"}, Kind: catalog.KindDatabase})
		for _, name := range []string{"a", "b"} {
			item := catalog.Item{Place: scope.Place{"d", name}, Kind: catalog.KindTable, Fields: []catalog.Field{{Name: "x"}, {Name: "y"}}}
			item.ReferencesListed = true
			log.Tell(&item)
			snapshot.Add(item)
		}
		var text bytes.Buffer
		_, err := snapshot.WriteTo(&text)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, text.Bytes(), 0o600))
		r.Sync("s")
		return r.Links("s")
	}
	const fillX, fillY = "INSERT INTO b (x) SELECT x FROM a", "INSERT INTO b (y) SELECT y FROM a"
	all := []string{"s.d.a > s.d.b native", "s.d.a.x > s.d.b.x native", "s.d.a.y > s.d.b.y native"}
	assert.ElementsMatch(t, all, linksOn(1, fillX, fillY))
	assert.ElementsMatch(t, all, linksOn(5, fillX))
	assert.ElementsMatch(t, all, linksOn(11))
	assert.ElementsMatch(t, all[:2], linksOn(12))
	assert.Empty(t, linksOn(16))
}
