package pages_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
)

func TestPagesShowWhatWasPutAndASourceWithNoConnector(t *testing.T) {
	s := newSite(t, setup{})
	_, err := s.Catalog.Put(t.Context(), catalog.AssetSpec{Key: catalog.Key{"apps", "billing"}, Kind: "service"})
	require.NoError(t, err)
	s.Put(harvest.Spec{Code: "legacy", Connector: harvest.NoConnector})
	c := s.signIn(s.token)
	assert.Contains(t, c.get("asset?key=apps.billing&tab=provenance").body, "<dt>put by</dt>")
	assert.Contains(t, c.get("asset?key=apps").body, "billing")
	assert.Contains(t, c.get("source?code=legacy").body, "<h1>legacy")
}
