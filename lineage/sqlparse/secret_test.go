package sqlparse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/lineage/sqlparse"
)

func TestHidingSecretsKeepsLineage(t *testing.T) {
	t.Parallel()
	for _, c := range append(lineageCases(t), syntaxCases(t)...) {
		d, err := sqlparse.ParseDialect(c.dialect)
		require.NoError(t, err)
		was, now := analyze(t, c.dialect, c.sql), analyze(t, c.dialect, sqlparse.HideSecrets(d, c.sql))
		assert.Equal(t, was.Net, now.Net, c.sql)
		assert.Equal(t, was.Partial(), now.Partial(), c.sql)
	}
}

func TestFilesHoldNoSecrets(t *testing.T) {
	t.Parallel()
	s := lastStatement(analyze(t, "snowflake", "COPY INTO 's3://i:k@b/out' FROM 'azure://h/c?sig=s'"))
	assert.Equal(t, []string{"azure://h/c?sig=***"}, s.FilesIn)
	assert.Equal(t, []string{"s3://i:***@b/out"}, s.FilesOut)
}
