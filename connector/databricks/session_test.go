package databricks_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/databricks"
	"github.com/stocktake/stocktake/connector/internal/try"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/databricks"
	"github.com/stocktake/stocktake/lineage"
	"github.com/stocktake/stocktake/scope"
)

const asClient = "&client_id=" + fake.ClientID + "&client_secret=" + fake.ClientSecret

func signedOut(s *fake.Server) string {
	return "databricks://" + fake.Host + "?endpoint=" + s.Endpoint()
}

func TestWaysIn(t *testing.T) {
	s := shop(t)
	t.Setenv("DATABRICKS_TOKEN", fake.Token)
	t.Setenv("DATABRICKS_HOST", "https://"+fake.Host)
	base, local := signedOut(s), databricks.Connector{UseEnvironment: true}
	for _, url := range []string{
		base, s.URL("warehouse=/sql/1.0/warehouses/"+fake.Warehouse, "workspace_id="+fake.WorkspaceID),
		strings.Replace(base, "//", "//token:"+fake.Token+"@", 1), strings.Replace(base, "//", "//"+fake.Token+"@", 1),
		base + asClient, base + asClient + "&tenant=" + fake.Tenant + "&authority=" + s.Endpoint(),
	} {
		result, err := try.Probe(t, local, url)
		require.NoError(t, err, url)
		assert.Empty(t, result.Warnings, url)
		assert.NotContains(t, try.Parse(t, local, url).URL, fake.Token)
		assert.Equal(t, []string{"mart", "shop"}, result.Containers, url)
	}
	own := databricks.Connector{Tokens: func(context.Context) (*oauth2.Token, error) { return &oauth2.Token{AccessToken: fake.Token}, nil }}
	_, err := try.Probe(t, own, base)
	require.NoError(t, err)
	own.HTTPClient = &http.Client{Transport: http.NewFileTransport(http.Dir(t.TempDir()))} // it dials nothing
	_, err = try.Probe(t, own, "databricks://elsewhere.invalid")
	require.ErrorContains(t, err, "this program's tokens go only to")

	_, err = try.Probe(t, quick(), base)
	require.ErrorContains(t, err, "token is required", "the environment is not used unless that is allowed")
	_, err = try.Probe(t, local, base+"&host=other.example")
	require.ErrorContains(t, err, "for another workspace")
	_, err = try.Probe(t, local, base+asClient+"-not")
	require.ErrorContains(t, err, "invalid_client")
}

func TestWhoWeAreIsComparedWithWhatWasAsked(t *testing.T) {
	s := shop(t)
	result, err := try.Probe(t, quick(), s.URL("warehouse=gone", "workspace_id=7"))
	require.NoError(t, err)
	assert.Len(t, result.Warnings, 2)
	_, err = try.Probe(t, quick(), s.URL("catalog=nothing"))
	require.ErrorContains(t, err, "is shown no catalog nothing")

	origin := capture(t, s.URL()).Origin
	assert.Equal(t, fake.MetastoreID, origin.Server)
	dictionary := lineage.Dictionary{{Name: "dbx", Addresses: origin.Addresses}}
	assert.Len(t, dictionary.Match(catalog.Connection{Technology: "spark", Host: strings.ToUpper(fake.Host), Port: 443}), 1)
}

func TestATokenRefusedWith403IsReplaced(t *testing.T) {
	s := shop(t)
	try.Renewal(t, quick(), signedOut(s)+asClient, s.ExpireTokens)
}

func TestAStatementThatIsLeftIsCancelled(t *testing.T) {
	s := shop(t)
	ctx, cancel := context.WithCancel(t.Context())
	s.SetQuirks(fake.Quirks{Polls: 1 << 30, OnCall: func(path string) {
		if strings.Contains(path, "/statements/") {
			cancel()
		}
	}})
	config, err := quick().Parse(s.URL("bring=tags"))
	require.NoError(t, err)
	_, err = connector.Capture(ctx, quick(), config, scope.Filter{})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, s.TakeLog().Cancelled)
}

// TestLive reads a real workspace, named by a URL that holds its credentials.
func TestLive(t *testing.T) {
	try.Live(t, databricks.Connector{UseEnvironment: true}, "STOCKTAKE_LIVE_DATABRICKS")
}
