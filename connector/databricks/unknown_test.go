package databricks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/databricks"
)

func TestAnEmptyLineageLogSaysNothing(t *testing.T) {
	s := empty(t)
	for _, name := range []string{"idle.s.t", "busy.s.a", "busy.s.b"} {
		s.Put(fake.Table{Name: name, Columns: fake.Columns("id")})
	}
	url := s.URL("bring=usage,history", "days=365")
	snapshot := capture(t, url)
	idle := item(t, snapshot, "idle.s.t")
	assert.Contains(t, idle.Attributes, catalog.Attribute{Name: catalog.AttrQueryCount})
	assert.False(t, idle.ReferencesListed)
	assert.Len(t, snapshot.Warnings(), 1)

	s.Record(fake.Event{From: "busy.s.a.id", To: "busy.s.b.id"})
	snapshot = capture(t, url)
	idle = item(t, snapshot, "idle.s.t")
	assert.Equal(t, "0", idle.Attributes.Get(catalog.AttrQueryCount))
	assert.True(t, idle.ReferencesListed)
	assert.Empty(t, snapshot.Warnings())
}
