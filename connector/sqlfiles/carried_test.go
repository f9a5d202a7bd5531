package sqlfiles_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/sqlfiles"
	"github.com/stocktake/stocktake/internal/testkit/testfiles"
)

// In each folder a file comes before one that defines what it needs.
func TestDataIsFollowedThroughWhatCarriesIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings string
		files    files
		links    map[string][]string // by the last name of the item that claims them
	}{
		"synonyms": {"sqlserver&database=d", files{
			"a.sql":  "CREATE VIEW v AS SELECT * FROM near\nGO\nCREATE PROC p AS INSERT near EXEC fetcher",
			"aa.sql": "INSERT t EXEC q",
			"b.sql": `CREATE SYNONYM near FOR nearer; CREATE SYNONYM nearer FOR t; CREATE TABLE t (h int)
				CREATE SYNONYM far FOR srv.e.dbo.u; CREATE SYNONYM fetcher FOR q; DROP TABLE IF EXISTS near
				CREATE SYNONYM ring FOR round; CREATE SYNONYM round FOR ring`,
			"c.sql": "CREATE PROC q AS SELECT k FROM far",
		}, map[string][]string{
			"v": {"dbo.t flows . h>h"},
			"p": {"srv/dbo.u flows .", ". flows dbo.t", "srv/dbo.u flows dbo.t k>h", "dbo.q flows ."},
		}},
		"a public synonym that is pointed elsewhere": {"oracle&schema=app", files{
			"V1__a.sql": `CREATE TABLE hr.t (h NUMBER); CREATE TABLE hr.u (h NUMBER); CREATE PUBLIC SYNONYM s FOR hr.t;
				CREATE VIEW v AS SELECT h FROM s;`,
			"V2__b.sql": "CREATE OR REPLACE PUBLIC SYNONYM s FOR hr.u;",
		}, map[string][]string{"V": {"U flows . H>H"}}},
		"streams, stages and dynamic tables": {"snowflake&database=d", files{
			"a.sql": `CREATE TASK move AS INSERT INTO t SELECT id FROM news WHERE metadata$action = 'INSERT';
				CREATE PIPE fill AS COPY INTO feed FROM @inbox/day=1/; CREATE TASK out AS COPY INTO @own FROM t;
				CREATE DYNAMIC TABLE plain TARGET_LAG = DOWNSTREAM AS SELECT * FROM feed;
				CREATE DYNAMIC TABLE merged (n INT) REFRESH USING (INSERT INTO SELF SELECT id FROM feed CHANGES());
				CREATE EXTERNAL TABLE ext WITH LOCATION = @inbox/ext/ FILE_FORMAT = (TYPE = CSV);`,
			"b.sql": `CREATE TABLE feed (id INT); CREATE TABLE t (id INT); CREATE STREAM news ON TABLE feed APPEND_ONLY = TRUE;
				CREATE STAGE inbox URL = 's3://harbour/in/' CREDENTIALS = (AWS_SECRET_KEY = 'x'); CREATE STAGE own;`,
		}, map[string][]string{
			"MOVE":   {"PUBLIC.FEED flows .", ". flows PUBLIC.T", "PUBLIC.FEED flows PUBLIC.T ID>ID"},
			"FILL":   {". flows PUBLIC.FEED", "s3://harbour/in flows PUBLIC.FEED", "s3://harbour/in flows ."},
			"OUT":    {"PUBLIC.T flows . ID>", "PUBLIC.T flows PUBLIC.@OWN", ". flows PUBLIC.@OWN"},
			"PLAIN":  {"PUBLIC.FEED flows . ID>ID"},
			"MERGED": {"PUBLIC.FEED flows . ID>N"},
			"EXT":    {"s3://harbour/in/ext flows ."},
			"@OWN":   nil,
		}},
		"a stage that is changed": {"snowflake&database=d", files{
			"V1__a.sql": `CREATE TABLE t (id INT); CREATE STAGE old.s URL = 's3://before/'; CREATE PIPE fill AS COPY INTO t FROM @new.renamed;
				ALTER STAGE old.s SET URL = 'azure://acct.blob.core.windows.net/box/in'; ALTER STAGE old.s RENAME TO old.renamed;
				ALTER SCHEMA old RENAME TO new;`,
		}, map[string][]string{"FILL": {
			". flows PUBLIC.T", "wasbs://box@acct.dfs.core.windows.net/in flows PUBLIC.T", "wasbs://box@acct.dfs.core.windows.net/in flows .",
		}}},
		"wildcard tables and placeholders": {"bigquery&placeholders=project:p,SET=s", files{
			"a.sql": "CREATE VIEW `${project}.{{ set }}.v` AS SELECT * FROM `p.s.day_*` WHERE _TABLE_SUFFIX > '1'",
			"b.sql": "CREATE TABLE p.s.day_1 (k INT64); CREATE TABLE p.s.day_2 (k INT64); CREATE TABLE p.other.day_3 (k INT64)",
		}, map[string][]string{"v": {"s.day_1 flows . k>k", "s.day_2 flows . k>k"}}},
		"calls": {"postgres&database=d", files{
			"a.sql": "SELECT put(k) FROM t; CALL tidy(); CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION fired()",
			"b.sql": `CREATE TABLE t (k int); CREATE TABLE u (m int);
				CREATE FUNCTION put(v int) RETURNS void LANGUAGE sql AS 'INSERT INTO u VALUES (v)';
				CREATE FUNCTION fired() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM put(NEW.k); RETURN NULL; END';
				CREATE PROCEDURE tidy() LANGUAGE sql AS 'DELETE FROM t'`,
		}, map[string][]string{
			"a.sql": {"public.t flows .", ". flows public.u", "public.t flows public.u k>m", ". calls public.put(v int)", ". calls public.tidy()"},
			"g on t": {
				"public.t flows .", ". flows public.u", "public.t flows public.u k>m", ". calls public.put(v int)", ". calls public.fired()", "public.t calls .",
			},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			snapshot := try.Read(t, sqlfiles.Connector{}, "sql:"+testfiles.Write(t, t.TempDir(), c.files)+"?dialect="+c.settings)
			assert.Empty(t, snapshot.Warnings())
			got := map[string][]string{}
			for item := range snapshot.Items(nil) {
				got[item.Place[len(item.Place)-1]] = try.Links(item)
			}
			for last, links := range c.links {
				require.Contains(t, got, last)
				assert.ElementsMatch(t, links, got[last], "%s: %q", last, got[last])
			}
		})
	}
}

func TestAFileOfQueriesIsReadAgainstTheFolder(t *testing.T) {
	t.Parallel()
	dir := testfiles.Write(t, t.TempDir(), files{"a.sql": "CREATE TABLE t (k int); CREATE TABLE u (m int)"})
	log := filepath.Join(t.TempDir(), "ran.sql")
	require.NoError(t, os.WriteFile(log, []byte(`SELECT k INTO #w FROM t; INSERT u SELECT k FROM #w
		SELECT 1 FROM t JOIN u ON k = m JOIN elsewhere e ON e.k = m`), 0o600))
	snapshot := try.Read(t, sqlfiles.Connector{}, "sql:"+dir+"?dialect=sqlserver&database=d&log="+log)
	first := try.Item(t, snapshot, "d", "dbo", "t")
	assert.Equal(t, []string{". joins dbo.u k>m"}, try.Links(first))
	assert.Equal(t, "2", first.Attributes.Get(catalog.AttrQueryCount))
	assert.Equal(t, []string{"dbo.t flows . k>m"}, try.Links(try.Item(t, snapshot, "d", "dbo", "u")))
}
