package crosssystem_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/powercenter"
	"github.com/stocktake/stocktake/connector/sqlfiles"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage"
)

// One connection names a table that two Oracle databases have, and another names a table with no schema.
func TestAliasesMendTheConnectionsOfPowerCenter(t *testing.T) {
	t.Parallel()
	inEveryOrder(t, []string{"ifpc", "finance", "hr", "claims"}, func(t *testing.T, order []string) []string {
		r := rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{powercenter.Connector{}, sqlfiles.Connector{}}})
		for _, code := range order {
			url := "sql:testdata/powercenter/" + code + "?dialect=oracle"
			if code == "ifpc" {
				url = "powercenter:testdata/powercenter/exports"
			}
			r.Put(harvest.Spec{Code: code, URL: url})
			require.Equal(t, harvest.Succeeded, r.Sync(code).State)
		}
		unmapped := func() []lineage.Unmapped {
			rows, err := r.Graph.Unmapped(t.Context())
			require.NoError(t, err)
			return rows
		}
		rows := unmapped()
		require.Len(t, rows, 2)
		fin, claims := rows[0], rows[1]
		assert.Equal(t, []string{"ifpc", "Alias_OraFin"}, []string{fin.Caller, fin.Alias})
		assert.Equal(t, lineage.Review, fin.Status)
		assert.Equal(t, []string{"finance", "hr"}, fin.Systems)
		assert.Equal(t, rig.Key("finance"), fin.Suggestion)
		// Four ends at jobs, two of the link between its own tables, and one each of the links to a file and to claims.
		assert.Equal(t, 8, fin.Count)
		assert.Equal(t, []lineage.SystemFit{
			{System: "finance", Names: 3, Only: 2, Count: 8}, {System: "hr", Names: 1, Count: 2},
		}, fin.Fits)
		assert.Equal(t, "Alias_OraClaims", claims.Alias)
		assert.Equal(t, lineage.NotMapped, claims.Status)
		assert.Equal(t, 2, claims.Count)
		assert.Empty(t, r.Reached("finance.FIN.INVOICES.NET", lineage.WalkOptions{Direction: lineage.Down}), "nothing is linked on a guess")
		assert.Empty(t, r.Reached("hr.REF.COST_CENTRES", lineage.WalkOptions{Direction: lineage.Up}))

		for alias, system := range map[string]string{"Alias_OraFin": "finance", "Alias_OraClaims": "claims"} {
			_, err := r.Graph.SetAlias(t.Context(), lineage.Alias{Alias: alias, System: system})
			require.NoError(t, err)
		}
		assert.Empty(t, unmapped(), "with no further sync")
		reached := r.Reached("finance.FIN.INVOICES.NET", lineage.WalkOptions{Direction: lineage.Down})
		assert.Subset(t, reached, []string{"finance.FIN.LEDGER.GROSS", "claims.CLM.PAYMENTS.AMOUNT"})
		assert.NotContains(t, reached, "claims.CLM.PAYMENTS.INVOICE_ID")
		assert.Contains(t, r.Reached("finance.REF.COST_CENTRES.LABEL", lineage.WalkOptions{Direction: lineage.Up}), `ifpc.files."/in/centres.csv".LABEL`)
		assert.Contains(t, r.Reached("claims.CLM.PAYMENTS", lineage.WalkOptions{Direction: lineage.Up}), "ifpc.PROD.CLAIMS.workflows.wf_settle.s_payments")
		assert.Empty(t, r.Reached("hr.REF.COST_CENTRES", lineage.WalkOptions{Direction: lineage.Up}))
		return contents(t, r)
	})
}
