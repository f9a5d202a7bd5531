package sqlfiles_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

const threeTables = "CREATE TABLE a (id int, x int); CREATE TABLE b (id int, y int); CREATE TABLE c (id int, z int);"

func TestCopiesOfViewsAndJobs(t *testing.T) {
	r, _ := synced(t, testfiles.Write(t, t.TempDir(), files{
		"V1__tables.sql": threeTables + "CREATE VIEW v AS SELECT x AS same, x + 1 AS next FROM a",
		"V2__rename.sql": "ALTER TABLE a RENAME x TO w",
		"jobs/load.sql":  "CREATE TEMP TABLE t AS SELECT * FROM b; INSERT INTO c SELECT id, -y FROM t",
	}), "?dialect=postgres&database=d")
	assert.Equal(t, []string{"s.d.public.a.w > s.d.public.v.same", "s.d.public.b.id > s.d.public.c.id"}, r.Copies())
}

func TestALogShowsACopyOnlyIfAllItsWritesAgree(t *testing.T) {
	log := filepath.Join(testfiles.Write(t, t.TempDir(), files{"log.jsonl": `{"query": "INSERT INTO c SELECT id, x FROM a"}
{"query": "INSERT INTO c (id) SELECT id FROM a"}
{"query": "INSERT INTO c (z) SELECT y FROM b"}
{"query": "INSERT INTO b SELECT id, x FROM a"}
{"query": "INSERT INTO b SELECT id, abs(x) FROM a"}
`}), "log.jsonl")
	r, _ := synced(t, testfiles.Write(t, t.TempDir(), files{"tables.sql": threeTables}), "?dialect=postgres&database=d&log="+log)
	assert.Equal(t, []string{"s.d.public.a.id > s.d.public.b.id", "s.d.public.a.id > s.d.public.c.id"}, r.Copies())
}
