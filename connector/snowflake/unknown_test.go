package snowflake_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/connector/snowflake"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
)

func TestTheAccountsLimitOnRowsCutsNothingShort(t *testing.T) {
	bothWays(t, func(t *testing.T, read string) {
		s := shop(t)
		want := slices.Collect(capture(t, s.URL(everything, read)).Items(nil))
		s.SetQuirks(fake.Quirks{RowsPerResultSet: 1})
		assert.Equal(t, want, slices.Collect(capture(t, s.URL(everything, read)).Items(nil)))

		db := s.DB()
		defer db.Close()
		_, err := try.Capture(t, snowflake.Connector{DB: db}, "snowflake://acme-x1?endpoint="+s.Endpoint()+"&"+read)
		require.ErrorContains(t, err, "ROWS_PER_RESULTSET is 1")
	})
}

func TestAnEmptyAccessHistorySaysNothing(t *testing.T) {
	s := shop(t)
	url := s.URL("bring=usage,history", "days=365")
	snapshot := capture(t, url)
	assert.Equal(t, "0", item(t, snapshot, "SHOP.SALES.BUYERS").Attributes.Get(catalog.AttrQueryCount))
	assert.True(t, item(t, snapshot, "MART.GOLD.CONTACTS").ReferencesListed)
	assert.Empty(t, snapshot.Warnings())

	s.SetQuirks(fake.Quirks{StandardEdition: true})
	snapshot = capture(t, url)
	contacts := item(t, snapshot, "MART.GOLD.CONTACTS")
	assert.Contains(t, contacts.Attributes, catalog.Attribute{Name: catalog.AttrQueryCount}, "a stored count is withdrawn")
	assert.False(t, contacts.ReferencesListed)
	require.Len(t, snapshot.Warnings(), 2)
	assert.Contains(t, snapshot.Warnings()[1], "Enterprise Edition")
}
