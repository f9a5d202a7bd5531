package tableau_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/connector/internal/try"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/tableau"
)

func TestAPageWithoutATotalIsNotTheWholeList(t *testing.T) {
	site := acme()
	site.PageLimit, site.NoTotals = 1, true
	server := fake.Start(site)
	defer server.Close()
	_, err := try.Capture(t, quick, server.URL())
	require.ErrorContains(t, err, "listing the projects")
}
