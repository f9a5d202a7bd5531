package snowflake

import (
	"context"
	"fmt"
	"regexp"

	"github.com/stocktake/stocktake/connector/internal/warehouse"
)

// tabularDomains are those whose ids are the ids of TABLES.
const tabularDomains = `('TABLE', 'VIEW', 'MATERIALIZED VIEW', 'EXTERNAL TABLE', 'DYNAMIC TABLE', 'ICEBERG TABLE', 'EVENT TABLE', 'HYBRID TABLE')`

// throwAway matches the tables that tools build on the way to a real one.
var throwAway = regexp.MustCompile(`(?i)__DBT_(TMP|BACKUP)\d*$|^SNOWPARK_TEMP_(TABLE|VIEW)_|^GE_TE?MP_[0-9A-F]{8}`)

var stagingSchema = regexp.MustCompile(`^FIVETRAN_\w+_STAGING$`)

// passing reports whether lineage is carried through a table rather than drawn to it. A
// temporary table has its id as a fourth name, since every session may have its own TMP.
func passing(name warehouse.Name) bool {
	return name[3] != "" || throwAway.MatchString(name[2]) || stagingSchema.MatchString(name[1])
}

// historySQL gives each flow once. Direct sources name the view that was read, so they are
// used unless they name a stream's inner view. A table that only filters is no column's
// source, so what a statement with one target read is added at the grain of tables.
// TABLES says which ends are temporary, and what a target is called now.
const historySQL = `
WITH writes AS (
	SELECT DIRECT_OBJECTS_ACCESSED, OBJECTS_MODIFIED FROM SNOWFLAKE.ACCOUNT_USAGE.ACCESS_HISTORY
	WHERE QUERY_START_TIME > DATEADD(day, -%[1]d, CURRENT_TIMESTAMP()) AND ARRAY_SIZE(OBJECTS_MODIFIED) > 0
), flows AS (
	SELECT m.value:objectName::string AS to_name, m.value:objectId::string AS to_id, c.value:columnName::string AS to_column,
		s.value:objectName::string AS from_name, s.value:objectId::string AS from_id, s.value:columnName::string AS from_column
	FROM writes w, LATERAL FLATTEN(input => w.OBJECTS_MODIFIED) m, LATERAL FLATTEN(input => m.value:columns) c,
		LATERAL FLATTEN(input => CASE WHEN CONTAINS(TO_JSON(c.value:directSources), '$SYS_VIEW_')
			THEN c.value:baseSources ELSE c.value:directSources END) s
	WHERE UPPER(m.value:objectDomain::string) IN %[2]s AND UPPER(s.value:objectDomain::string) IN %[2]s
	UNION
	SELECT m.value:objectName::string, m.value:objectId::string, NULL, s.value:objectName::string, s.value:objectId::string, NULL
	FROM writes w, LATERAL FLATTEN(input => w.OBJECTS_MODIFIED) m, LATERAL FLATTEN(input => w.DIRECT_OBJECTS_ACCESSED) s
	WHERE ARRAY_SIZE(w.OBJECTS_MODIFIED) = 1
		AND UPPER(m.value:objectDomain::string) IN %[2]s AND UPPER(s.value:objectDomain::string) IN %[2]s
)
SELECT DISTINCT f.from_name, CASE WHEN s.TABLE_TYPE = 'TEMPORARY TABLE' THEN f.from_id END, f.from_column,
	f.to_name, CASE WHEN t.TABLE_TYPE = 'TEMPORARY TABLE' THEN f.to_id END, f.to_column,
	t.TABLE_CATALOG, t.TABLE_SCHEMA, CASE WHEN t.DELETED IS NULL AND t.` + notTemporary + ` THEN t.TABLE_NAME END
FROM flows f
LEFT JOIN SNOWFLAKE.ACCOUNT_USAGE.TABLES s ON s.TABLE_ID::string = f.from_id
LEFT JOIN SNOWFLAKE.ACCOUNT_USAGE.TABLES t ON t.TABLE_ID::string = f.to_id
WHERE NOT CONTAINS(f.from_name, '$SYS_VIEW_')`

// readHistory reads the whole account at once: it is one scan, and a flow may pass through
// a table in any database.
func (s *session) readHistory(ctx context.Context) (warehouse.Flows, error) {
	return s.history.get(func() (warehouse.Flows, error) {
		flows := warehouse.Flows{}
		err := s.accountUsage(ctx, governanceViewer, fmt.Sprintf(historySQL, s.days, tabularDomains), func(r row) {
			from, fromOK := historyName(r.at(0))
			to, toOK := historyName(r.at(3))
			if !fromOK || !toOK {
				return
			}
			from[3], to[3] = r.at(1), r.at(4)
			source := warehouse.End{Table: from, Column: r.at(2)}
			flows.Add(source, warehouse.End{Table: to, Column: r.at(5)})
			if r.at(8) != "" {
				flows.Add(source, warehouse.End{Table: warehouse.NameOf(r.at(6), r.at(7), r.at(8)), Column: r.at(5)})
			}
		})
		if err != nil {
			return nil, err
		}
		return flows, nil
	})
}

// historyName reads an objectName. It refuses what is no table's, such as TRUNCATED.
func historyName(text string) (name warehouse.Name, ok bool) {
	parts := splitName(text)
	if len(parts) != 3 {
		return name, false
	}
	return warehouse.NameOf(unquote(parts[0]), unquote(parts[1]), unquote(parts[2])), true
}

// usageSQL counts a view where it is named, and a table there and beneath views too.
const usageSQL = `
WITH recent AS (
	SELECT QUERY_ID, USER_NAME, DIRECT_OBJECTS_ACCESSED, BASE_OBJECTS_ACCESSED FROM SNOWFLAKE.ACCOUNT_USAGE.ACCESS_HISTORY
	WHERE QUERY_START_TIME > DATEADD(day, -%[1]d, CURRENT_TIMESTAMP())
), touched AS (
	SELECT h.QUERY_ID, h.USER_NAME, o.value:objectName::string AS object_name, o.value:objectDomain::string AS object_domain
	FROM recent h, LATERAL FLATTEN(input => h.DIRECT_OBJECTS_ACCESSED) o
	UNION ALL
	SELECT h.QUERY_ID, h.USER_NAME, o.value:objectName::string, o.value:objectDomain::string
	FROM recent h, LATERAL FLATTEN(input => h.BASE_OBJECTS_ACCESSED) o
)
SELECT object_name, COUNT(DISTINCT QUERY_ID), COUNT(DISTINCT USER_NAME) FROM touched
WHERE UPPER(object_domain) IN %[2]s GROUP BY object_name`

func (s *session) readUsage(ctx context.Context) (warehouse.Usage, error) {
	return s.usage.get(func() (warehouse.Usage, error) {
		usage := warehouse.Usage{Of: map[warehouse.Name]warehouse.Use{}}
		err := s.accountUsage(ctx, governanceViewer, fmt.Sprintf(usageSQL, s.days, tabularDomains), func(r row) {
			if name, ok := historyName(r.at(0)); ok {
				usage.Of[name] = warehouse.Use{Queries: r.at(1), Users: r.at(2)}
			}
		})
		if err != nil {
			return warehouse.Usage{}, err
		}
		usage.Unrecorded = len(usage.Of) == 0
		return usage, nil
	})
}
