package powerbi_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/powerbi"
	"github.com/stocktake/stocktake/internal/testkit/fake/microsoft"
	"github.com/stocktake/stocktake/scope"
)

func TestWhatTheServiceLeavesOutIsUnknown(t *testing.T) {
	w := microsoft.NewWorkspace("Sales")
	w.Add(&microsoft.Item{Type: "SemanticModel", Name: "Shop", Tables: []*microsoft.Table{
		{Name: "whole", M: "1", Columns: microsoft.Columns("id")},
		{Name: "bare", M: "1", Measures: []microsoft.Column{{Name: "Count", DAX: "1"}}, Unreadable: true},
	}})
	f := start(t, &microsoft.Tenant{Workspaces: []*microsoft.Workspace{w}})
	snapshot := try.Read(t, powerbi.Connector{RetryWait: time.Microsecond}, f.PowerBIURL("bring=tables,usage"))
	items := map[string]catalog.Item{}
	for item := range snapshot.Items(nil) {
		items[item.Place[len(item.Place)-1]] = item
	}
	assert.Equal(t, scope.Complete, items["whole"].FieldsListed)
	assert.Len(t, items["bare"].Fields, 1)
	assert.Equal(t, scope.Unlisted, items["bare"].FieldsListed, "its measures came without its columns")

	model := try.Item(t, snapshot, items["whole"].Place[:2]...)
	assert.Contains(t, model.Attributes, catalog.Attribute{Name: catalog.AttrViewCount})
	require.Len(t, snapshot.Warnings(), 1)
	assert.Contains(t, snapshot.Warnings()[0], "usage is unknown")
}
