package publish_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/sqlfiles"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/lineage/publish"
)

var formats = []publish.Format{publish.Markdown, publish.HTML}

func newRig(t *testing.T, store catalog.Store) *rig.Rig {
	return rig.New(t, store, harvest.Options{Connectors: connector.Set{sqlfiles.Connector{}}})
}

// withShop adds the schema in testdata as the system s, and something of each kind that people write.
func withShop(r *rig.Rig) *rig.Rig {
	ctx, c := r.T.Context(), r.Catalog
	r.Put(harvest.Spec{Code: "s", URL: "sql:testdata/shop?dialect=postgres&database=d"})
	r.Sync("s")
	for _, term := range []catalog.GlossaryTerm{
		{Name: "Money"}, {Name: "Churn", Definition: "Customers who left."},
		{Name: "Net revenue", Definition: "Sales *after* returns.", Synonyms: []string{"turnover"}, Parent: "Money",
			Owners: []string{"finance"}},
	} {
		_, err := c.SetTerm(ctx, term)
		require.NoError(r.T, err)
	}
	_, err := c.SetTag(ctx, catalog.Tag{Name: "pii", Description: "Personal data.", Spread: true})
	require.NoError(r.T, err)
	_, err = c.SetProperty(ctx,
		catalog.Property{Name: "tier", Type: catalog.TypeChoice, Choices: []string{"gold", "silver"}})
	require.NoError(r.T, err)
	annotate(r, "s.d.sales", catalog.Annotation{Owners: adding("sales-team")})
	annotate(r, "s.d.sales.orders", catalog.Annotation{
		Description: new("One row for each **order**.\n\n" +
			"- `total` is in euros\n- see [the rules](https://example.com/rules)"),
		Tags: adding("core"), Properties: catalog.Properties{"tier": catalog.TextValue("gold")},
	})
	annotate(r, "s.d.sales.orders.total",
		catalog.Annotation{Description: new("price*units | rounded"), Terms: adding("Net revenue")})
	annotate(r, "s.d.crm.customers.email", catalog.Annotation{Tags: adding("pii")})
	return r
}

func adding(labels ...string) catalog.ListEdit { return catalog.ListEdit{Add: labels} }

func annotate(r *rig.Rig, key string, edit catalog.Annotation) {
	_, err := r.Catalog.Annotate(r.T.Context(), rig.Key(key), edit)
	require.NoError(r.T, err)
}

func read(t require.TestingT, c *catalog.Catalog, key catalog.Key, format publish.Format) *publish.Dictionary {
	d, err := publish.Read(context.Background(), c, key, publish.Options{Format: format})
	require.NoError(t, err)
	return d
}

type files map[string]string

func filesOf(t require.TestingT, d *publish.Dictionary) files {
	all := files{}
	for path, content := range d.Files() {
		require.NotContains(t, all, path)
		all[path] = string(content)
	}
	return all
}

func (f files) paths() []string { return slices.Sorted(maps.Keys(f)) }

func (f files) String() string {
	var text strings.Builder
	for _, path := range f.paths() {
		text.WriteString("-- " + path + " --\n" + f[path])
	}
	return text.String()
}
