package lineage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/lineage"
)

func TestAnAliasStaysListedWhileANameDoesNotResolve(t *testing.T) {
	r := newRig(t)
	database(r, "hr", "oracle", "orcl.hr.employees(id)")
	dw := database(r, "dw", "sqlserver", "edw.dbo.sales(id)", "other.dbo.misc(id)")
	tool(r, "bi", "DWH dbo.sales", "DWH dbo.stock")
	syncAll(r, "hr", "dw", "bi")
	set := func(system, database string) lineage.NameCount {
		alias, err := r.Graph.SetAlias(t.Context(), lineage.Alias{Alias: "dwh", System: system, Database: database})
		require.NoError(t, err)
		return alias.Names
	}

	assert.Equal(t, lineage.NameCount{Total: 2}, set("hr", ""))
	assert.Equal(t, []string{"bi DWH not_mapped 2 [dw] dw"}, aliasRows(r))
	require.NoError(t, r.Graph.RemoveAlias(t.Context(), "DWH", ""))
	assert.Equal(t, lineage.NameCount{Total: 2}, set("dw", "other"))
	assert.Equal(t, []string{"bi DWH not_mapped 2 [dw] dw.edw"}, aliasRows(r))
	assert.Equal(t, lineage.NameCount{Total: 2, Resolved: 1}, set("dw", "edw"))
	assert.Equal(t, []string{"bi DWH review 2 [dw] "}, aliasRows(r))

	dw.Create("edw.dbo.stock(id)")
	r.Sync("dw")
	assert.Empty(t, aliasRows(r))
	assert.Equal(t, lineage.NameCount{Total: 2, Resolved: 2}, set("dw", "edw"))
}
