package sqlparse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/lineage/sqlparse"
)

func TestAQuotedNameIsReadAsItWas(t *testing.T) {
	for d := sqlparse.Generic; d <= sqlparse.Redshift; d++ {
		for _, name := range []string{"id", "ID", "Id", "order", "a b", `a"b`, "a]b", "a`b", "1st", "é", "x; --", "current_date"} {
			if d == sqlparse.BigQuery && name == "a`b" {
				continue // it allows no such column
			}
			script, err := sqlparse.Analyze("SELECT "+d.Quote(name)+" FROM t", sqlparse.Options{Dialect: d})
			require.NoError(t, err)
			require.Len(t, script.Statements[0].Edges, 1, "%s %s", d, name)
			read := script.Statements[0].Edges[0].From.Name
			assert.True(t, d.Equal(sqlparse.Ident{Text: name, Quoted: true}, read), "%s %s", d, name)
		}
	}
	assert.Equal(t, "ORDERS", sqlparse.Snowflake.Quote("ORDERS"))
	assert.Equal(t, "[user]", sqlparse.TSQL.Quote("user"))
}
