package openlineage

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each form has a %s for a part that tells two systems apart. Most are those of the naming convention.
func TestNamespacesOfDifferentSystemsStayApart(t *testing.T) {
	for _, form := range []string{
		"spanner://project:%s", "spanner://%s:instance", "spanner://example.com:project:%s", "bigtable://project:%s",
		"spanner://projects/p/instances/%s", "postgres://project:europe-west1:%s", "oracle://db:1521:%s",
		"arn:aws:glue:%s:123456789012", "arn:aws:glue:eu-west-1:%s", "awsathena://athena.%s.amazonaws.com",
		"azurecosmos://host/dbs/%s", "azurekusto://%s.kusto.windows.net", "redshift://cluster.%s:5439",
		`mssql://db\%s`, "sqlserver://db;instanceName=%s", "snowflake://org-%s", "unitycatalog://%s:443",
		"fabric-warehouse://%s.datawarehouse.fabric.microsoft.com", "kafka://%s:9092", "dbfs://%s", "file://%s",
		"abfss://%s@lake.dfs.core.windows.net", "wasbs://%s@lake.dfs.core.windows.net", "s3://%s", "gs://%s",
		"box://host:443/%s", "filenet://host:443/%s", "mssharepoint://host:443/sites/%s", "hdfs://node:8020/user/%s",
	} {
		var stored, systems [2]string
		for i, part := range []string{"east", "west"} {
			namespace, err := datasetNamespace(fmt.Sprintf(form, part))
			require.NoError(t, err, form)
			again, err := datasetNamespace(namespace)
			require.NoError(t, err, form)
			assert.Equal(t, namespace, again, "what is shown can be typed back")
			stored[i], systems[i] = namespace, Name{Namespace: namespace}.connection().String()
		}
		assert.NotEqual(t, stored[0], stored[1], form)
		assert.NotEqual(t, systems[0], systems[1], form)
	}
}

func TestAPasswordIsNotTakenForAnInstance(t *testing.T) {
	for _, text := range []string{"postgres://user:zq9", "spanner://user:zq9@project:instance", "mysql://user:zq9:zq9"} {
		namespace, err := datasetNamespace(text)
		require.NoError(t, err)
		assert.NotContains(t, namespace, "zq9")
	}
}
