package fabric_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
)

func TestWhatTheServiceLeavesOut(t *testing.T) {
	w := microsoft.NewWorkspace("Lake")
	w.Add(&microsoft.Item{Type: "Lakehouse", Name: "vacant"})
	w.Add(&microsoft.Item{Type: "Lakehouse", Name: "shop", Tables: []*microsoft.Table{{Name: "orders", Columns: microsoft.Columns("id")}}})
	f := start(t, &microsoft.Tenant{Workspaces: []*microsoft.Workspace{w}})
	snapshot := f.capture(f.FabricURL("bring=tables,usage"))
	assert.Empty(t, snapshot.Coverage().Gaps(), "a page without tables is an empty one")
	orders := try.Item(t, snapshot, "Lake", "shop", "dbo", "orders")
	assert.Equal(t, "true", orders.Fields[0].Attributes.Get(catalog.AttrNullable))
	assert.Contains(t, orders.Attributes, catalog.Attribute{Name: catalog.AttrQueryCount})
	require.Len(t, snapshot.Warnings(), 2)
	assert.Contains(t, snapshot.Warnings()[0], "usage of Lake.shop is unknown")
}
