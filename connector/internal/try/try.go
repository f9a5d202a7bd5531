// Package try has what the tests of every connector need: one call from a URL to its result.
package try

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/scope"
)

// Parse reads a URL that must be good.
func Parse(t testing.TB, c connector.Connector, url string) connector.Config {
	t.Helper()
	config, err := c.Parse(url)
	require.NoError(t, err)
	return config
}

// Probe tests the connection to a source.
func Probe(t testing.TB, c connector.Connector, url string) (connector.Probe, error) {
	t.Helper()
	return connector.Test(t.Context(), c, Parse(t, c, url))
}

// Capture reads a source, or what the patterns include of it.
func Capture(t testing.TB, c connector.Connector, url string, include ...string) (*catalog.Snapshot, error) {
	t.Helper()
	filter, err := scope.NewFilter(include, nil)
	require.NoError(t, err)
	return connector.Capture(t.Context(), c, Parse(t, c, url), filter)
}

// Read is [Capture] for a source that must answer.
func Read(t testing.TB, c connector.Connector, url string, include ...string) *catalog.Snapshot {
	t.Helper()
	snapshot, err := Capture(t, c, url, include...)
	require.NoError(t, err)
	return snapshot
}

// Item returns an item that the snapshot must have.
func Item(t testing.TB, snapshot *catalog.Snapshot, place ...string) catalog.Item {
	t.Helper()
	for item := range snapshot.Items(place) {
		return item
	}
	require.FailNow(t, "not in the snapshot", "%q", place)
	return catalog.Item{}
}

// Whole fails the test if a place in the snapshot could not be read.
func Whole(t testing.TB, snapshot *catalog.Snapshot) {
	t.Helper()
	for _, gap := range snapshot.Coverage().Gaps() {
		assert.True(t, gap.Expected, "%s: %s", gap.Place, gap.Reason)
	}
}

// Live reads the real source whose URL is in the variable, or skips the test.
func Live(t *testing.T, c connector.Connector, variable string) {
	url := os.Getenv(variable)
	if url == "" {
		t.Skipf("set %s to the URL of a live source, with its credentials", variable)
	}
	snapshot := Read(t, c, url)
	t.Log(snapshot.Len(), "assets", snapshot.Warnings())
	Whole(t, snapshot)
	assert.Greater(t, snapshot.Len(), len(snapshot.Root().Children()))
}

// Renewal checks that a session goes on after expire has ended its tokens.
func Renewal(t *testing.T, c connector.Connector, url string, expire func()) {
	conn, err := connector.Open(t.Context(), c, Parse(t, c, url))
	require.NoError(t, err)
	defer conn.Close()
	expire()
	assert.NoError(t, conn.Containers(t.Context(), catalog.NewSnapshot(conn.Origin(), scope.Filter{})))
}

// Links returns the links that an item claims, each as "from relation to column>column". The names leave out
// their first level, and the item itself is a dot.
func Links(item catalog.Item) (links []string) {
	name := func(n catalog.Name) string {
		switch {
		case n.IsZero():
			return "."
		case n.Connection.IsZero():
			return strings.Join(n.Path[1:], ".")
		}
		return n.Connection.String() + "/" + strings.Join(n.Path, ".")
	}
	for _, ref := range item.References {
		text := name(ref.From) + " " + string(ref.Relation) + " " + name(ref.To)
		for _, pair := range ref.Columns {
			text += " " + pair.From + ">" + pair.To
		}
		links = append(links, text)
	}
	return links
}

// Said returns the attributes that are not empty.
func Said(attributes catalog.Attributes) map[string]string {
	all := map[string]string{}
	for _, a := range attributes {
		if a.Value != "" {
			all[a.Name] = a.Value
		}
	}
	return all
}
