package bigquery_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/bigquery"
	"github.com/stocktake/stocktake/connector/internal/try"
	"github.com/stocktake/stocktake/harvest"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/bigquery"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/scope"
)

const (
	both       = "projects=shop,mart"
	everything = "bring=descriptions,tags,lineage,history,usage"
	emailTag   = "projects/shop/locations/us/taxonomies/1/policyTags/2"
)

// byDataset is a caller whose grants are on single datasets.
func byDataset(withheld ...string) fake.Quirks {
	return fake.Quirks{Lacks: []string{"bigquery.datasets.get", "bigquery.tables.list"}, Withheld: withheld}
}

func quick() bigquery.Connector { return bigquery.Connector{RetryWait: time.Microsecond} }

func empty(t testing.TB) *fake.Server {
	s := fake.Start()
	t.Cleanup(s.Close)
	return s
}

// shop is two small projects with some of everything.
func shop(t testing.TB) *fake.Server {
	s := empty(t)
	s.PutDataset(
		fake.Dataset{Name: "shop.sales", Description: "What we sold",
			Labels: map[string]string{"team": "sales", "gold": ""}},
		fake.Dataset{Name: "shop.web", Location: "europe-west2"},
		fake.Dataset{Name: "shop.bought", Type: "LINKED"})
	s.NamePolicyTag(emailTag, "Email address")
	s.Put(
		fake.Table{
			Name: "shop.sales.orders", Description: "One \"row\" an order,\nin €",
			Labels:  map[string]string{"tier": "1"},
			Keys:    []string{"PRIMARY KEY (id, day)", "FOREIGN KEY (buyer) REFERENCES `shop.sales.buyers`(id)"},
			Clauses: []string{"PARTITION BY day", "CLUSTER BY buyer, id"},
			Columns: []fake.Column{
				{Name: "id", Type: "INT64", Required: true}, {Name: "day", Type: "DATE", Default: "CURRENT_DATE()"},
				{Name: "buyer", Description: "Who paid"},
				{Name: "lines", Repeated: true, Fields: []fake.Column{
					{Name: "qty", Type: "NUMERIC(10, 2)", Description: "How many"},
					{Name: "by", Fields: []fake.Column{{Name: "mail", PolicyTag: emailTag}, {Name: "a > b"}}},
					{Name: "colour"},
				}},
			},
		},
		fake.Table{Name: "shop.sales.buyers",
			Columns: []fake.Column{{Name: "id"}, {Name: "Email", PolicyTag: emailTag}}},
		fake.Table{Name: "shop.sales.mails", SQL: "SELECT email AS address FROM sales.buyers",
			Columns: fake.Columns("address")},
		fake.Table{Name: "shop.web.events_20260130", Description: "Clicks", Columns: fake.Columns("user", "old")},
		fake.Table{Name: "shop.web.events_20260131", Columns: fake.Columns("page", "user")},
		fake.Table{Name: "shop.bought.rates", Columns: fake.Columns("rate")},
		fake.Table{Name: "shop._cache.anon1", Columns: fake.Columns("x")},
		fake.Table{Name: "mart.gold.contacts", Columns: fake.Columns("mail")})
	s.PutRoutine(fake.Routine{
		Name: "mart.gold.fill", Type: "PROCEDURE", Description: "Nightly",
		Rest: "()\nBEGIN\nINSERT INTO gold.contacts SELECT * EXCEPT (id) FROM `shop.sales.buyers`;\nEND",
	})
	s.Record(fake.Job{Project: "shop", Type: "INSERT",
		SQL: "INSERT mart.gold.contacts (mail) SELECT buyer FROM sales.orders"})
	return s
}

func capture(t testing.TB, url string, include ...string) *catalog.Snapshot {
	t.Helper()
	return try.Read(t, quick(), url, include...)
}

func place(name string) scope.Place { return strings.Split(name, ".") }

func item(t testing.TB, snapshot *catalog.Snapshot, name string) catalog.Item {
	t.Helper()
	return try.Item(t, snapshot, place(name)...)
}

// paths returns the columns and their fields, in order.
func paths(fields []catalog.Field) (all []string) {
	for _, field := range fields {
		all = append(all, field.Name)
		for _, path := range paths(field.Fields) {
			all = append(all, field.Name+"."+path)
		}
	}
	return all
}

func newRig(t *testing.T) *rig.Rig {
	return rig.New(t, nil, harvest.Options{Connectors: []connector.Connector{quick()}})
}

// synced returns a catalogue that has read the URL as the source "bq", which deletes what is missing.
func synced(t *testing.T, url string) *rig.Rig {
	r := newRig(t)
	r.Put(harvest.Spec{Code: "bq", URL: url, OnMissing: catalog.Delete})
	require.Equal(t, harvest.Succeeded, r.Sync("bq").State)
	return r
}
