package openlineage

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
)

// spell returns the stored name of "namespace name".
func spell(t *testing.T, text string) Name {
	t.Helper()
	namespace, name, _ := strings.Cut(text, " ")
	stored, err := (&parser{sites: map[string]site{}}).datasetName("", Name{namespace, name})
	require.NoError(t, err, text)
	assert.Equal(t, stored, stored.normal(), "a second spelling of %s changes nothing", text)
	return stored
}

func TestEveryRowOfTheNamingConvention(t *testing.T) {
	const table, file, topic = catalog.KindTable, catalog.KindFile, catalog.KindTopic
	for _, row := range []struct {
		name  string
		kind  catalog.Kind
		path  string
		alike []string
	}{
		{"awsathena://athena.eu-west-1.amazonaws.com awsdatacatalog.d.t", table, "awsdatacatalog|d|t", []string{
			"awsathena://athena.eu-west-1.amazonaws.com AwsDataCatalog.d.t",
		}},
		{"arn:aws:glue:eu-west-1:123456789012 table/d/t", table, "d|t", nil},
		{"azurecosmos://h/dbs/d colls/t", table, "t", []string{"azurecosmos://h/dbs/d /colls/t"}},
		{"azurekusto://h.kusto.windows.net d/t", table, "d|t", nil},
		{"sqlserver://h:1433 s.t", table, "s|t", []string{"sqlserver://h [s].[t]"}},
		{"bigquery p.d.t", table, "p|d|t", []string{
			"bigquery p.d.t$20260131", "bigquery p.d.t$__NULL__", "bigquery p.d.t@-3600000", "bigquery p:d.t", "bigquery:// `p.d.t`",
		}},
		{"bigquery example.com:p.d.t", table, "example.com:p|d|t", []string{"bigquery example.com:p:d.t"}},
		{"cassandra://h:9042 k.t", table, "k|t", []string{"cassandra://h k.t"}},
		{"milvus://h:19530 d.c", table, "d|c", nil},
		{"fabric-warehouse://a-b.datawarehouse.fabric.microsoft.com d.s.t", table, "d|s|t", []string{
			"fabric-warehouse://A-B.z8b.datawarehouse.fabric.microsoft.com:1433 d.s.t",
		}},
		{"mysql://h:3306 d.t", table, "d|t", []string{"mysql://h app.d.t", "mysql://h:3306/d t", "mariadb://h/app `d`.`t`"}},
		{"crate://h:4200 d.s.t", table, "d|s|t", nil},
		{"db2://h:50000 d.s.t", table, "d|s|t", nil},
		{"hive://h:9083 d.t", table, "d|t", []string{"hive://h:9083 spark_catalog.d.t", "hive://h:9083 hive_metastore.D.T"}},
		{"mssql://h:1433 d.s.t", table, "d|s|t", []string{"sqlserver://h;databaseName=d s.t"}},
		{"oceanbase://h:2881 d.t", table, "d|t", nil},
		{"oracle://h:1521 V.S.T", table, "V|S|T", []string{"oracle://h:1521/V S.T", "oracle://h:1521:V S.T"}},
		{"oracle://h:1521 v.example.com.S.T", table, "v.example.com|S|T", nil},
		{`oracle://h:1521 v\.example\.com.S.T`, table, "v.example.com|S|T", nil},
		{"postgres://h:5432 d.s.t", table, "d|s|t", []string{"postgresql://H/d s.t", "postgres://h:5432/d d.s.t", `postgres://h "d"."s"."t"`}},
		{"teradata://h:1025 d.t", table, "d|t", nil},
		{"redshift://c.eu-west-1:5439 d.s.t", table, "d|s|t", nil},
		{"snowflake://org-account D.S.T", table, "D|S|T", []string{"snowflake://ORG-ACCOUNT.snowflakecomputing.com D.S.T"}},
		{"snowflake://xy12345.eu-west-1.aws D.S.T", table, "D|S|T", []string{"snowflake://xy12345 D.S.T"}},
		{"spanner://p:i d.s.t", table, "d|s|t", nil},
		{"presto://h:8080 c.s.t", table, "c|s|t", nil},
		{"trino://h:8080 c.s.t", table, "c|s|t", nil},
		{"unitycatalog://h c.s.t", table, "c|s|t", []string{"databricks://h c.s.t@v3"}},
		{"abfss://c@a.dfs.core.windows.net x/y", file, "x/y", []string{"abfs://c@a.dfs.core.windows.net /x/y/"}},
		{"dbfs://w /x/y", file, "/x/y", []string{"dbfs://w x/y"}},
		{"gs://b x/y", file, "x/y", []string{"gcs://b /x/y", "gs://b/x y", "gs://b gs://b/x/y", "gs://b x/y/*.csv"}},
		{"hdfs://h:8020 /x/y", file, "/x/y", []string{"hdfs://h:8020 x//y/", "hdfs://h:8020 /x/y/d=1/000000_0"}},
		{"hdfs://h:8020/wh d.t", table, "d|t", nil},
		{"kafka://h:9092 a.b", topic, "a.b", []string{"kafka://h a.b"}},
		{"file /x/y", file, "/x/y", []string{"file:// /x/y/", "file file:/x/y", "file file:///x/y"}},
		{"file://h /x/y", file, "/x/y", []string{"file://h x/y"}},
		{"box://h:443/1 x/y.v2.pdf", file, "x/y.v2.pdf", []string{"box://h:443/1 /x/y.v2.pdf"}},
		{"filenet://h:443/r y.pdf", file, "y.pdf", nil},
		{"s3://b x", file, "x", []string{
			"s3a://b/ /x/", "s3://b x/d=1/h=2/", "s3://b x/d=1/part-00000-ab.snappy.parquet", "s3://b x/2026-01-31", "s3://b x/2026/01/31/*",
		}},
		{"s3://b /", file, "/", []string{"s3://b //"}},
		{"mssharepoint://h:443/site y.xlsx", file, "y.xlsx", []string{"mssharepoint://h:443/site /y.xlsx"}},
		{"wasbs://c@a.dfs.core.windows.net x", file, "x", []string{"wasb://c@a.blob.core.windows.net /x", "wasbs://c@a x"}},
		{"pubsub topic:p:t", topic, "topic:p:t", []string{"pubsub projects/p/topics/t"}},
		{"pubsub subscription:p:s", topic, "subscription:p:s", nil},
		{"inmemory:// a.b", table, "a.b", nil},
	} {
		name := spell(t, row.name)
		assert.Equal(t, row.kind, name.kind(), row.name)
		assert.Equal(t, row.path, strings.Join(name.path(), "|"), row.name)
		for _, alike := range row.alike {
			assert.Equal(t, name, spell(t, alike), alike)
		}
	}
}

func TestNamesThatCouldBeTwoDatasetsStayTwo(t *testing.T) {
	for _, pair := range [][2]string{
		{"s3://b x/d=1/orders.csv", "s3://b x/d=1/refunds.csv"}, {"s3://b x/env=prod/a", "s3://b x/env=test/a"},
		{"s3://b x/table=a", "s3://b x/table=b"}, {"s3://b d=1", "s3://b d=2"}, {"s3://b x/2025", "s3://b x/2026"},
		{"s3://b x/a=1.csv", "s3://b x/a=2.csv"}, {"s3://b x/part-list", "s3://b x"}, {"s3://b X", "s3://b x"},
		{"s3://b s3://c/x", "s3://b x"}, {"file x/y", "file /x/y"}, {"box://h/1 x/a=1", "box://h/1 x/a=2"},
		{"bigquery p.d.t_20260130", "bigquery p.d.t_20260131"}, {"oracle://h V.S.T$1", "oracle://h V.S.T"},
		{"oracle://h A.S.T", "oracle://h B.S.T"}, {"postgres://h:5433 d.s.t", "postgres://h d.s.t"},
		{"postgres://h/a s.t", "postgres://h/b s.t"}, {"mysql://h a.public.t", "mysql://h b.public.t"},
		{"trino://h c.s.t$files", "trino://h c.s.t"}, {`mssql://h\a d.s.t`, "mssql://h d.s.t"},
	} {
		assert.NotEqual(t, spell(t, pair[0]), spell(t, pair[1]))
	}
}
