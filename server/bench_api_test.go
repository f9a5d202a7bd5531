package server_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/file"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/server/internal/servertest"
)

// BenchmarkAPI times whole requests over loopback, with a token, at 100,000 assets and at a
// million. A request's answer is the same size at both. Reading all the pages of a list is
// reported by the item.
func BenchmarkAPI(b *testing.B) {
	for _, tables := range []int{servertest.MillionAssets / 10, servertest.MillionAssets} {
		b.Run(fmt.Sprint(tables, "-tables"), func(b *testing.B) {
			stores.OnBoth(b, func(b *testing.B, store catalog.Store) {
				s := newSite(b, setup{store: store, connectors: []connector.Connector{file.Connector{}}, folders: []string{os.TempDir()}})
				servertest.SyncEstate(b, s.Harvester, tables)
				benchmarkRequests(b, s)
				benchmarkLists(b, s)
			})
		})
	}
}

func benchmarkRequests(b *testing.B, s *site) {
	const hub, other, edit = servertest.Hub, "big.db0.wide.invoice_history_2", `{"description":"Edit {n}"}`
	for _, r := range []struct{ name, routes, body string }{
		{"asset", "GET /asset?key=" + hub, ""},
		{"why", "GET /asset/why?key=" + hub, ""},
		{"columns", "GET /assets?under=" + hub, ""},
		{"children", "GET /assets?under=big.db0.wide", ""},
		{"search-name", "GET /search?q=invoice_history_2&limit=20", ""},
		{"search-common", "GET /search?q=email", ""},
		{"history", "GET /asset/history?key=" + other, ""},
		{"history-of-hub", "GET /asset/history?key=" + hub, ""},
		{"links", "GET /links?under=" + other, ""},
		{"links-of-hub", "GET /links?under=" + hub, ""},
		{"links-of-all", "GET /links", ""},
		{"impact", "GET /impact?key=" + other, ""},
		{"impact-of-hub", "GET /impact?key=" + hub, ""},
		{"changes", "GET /changes?since=1000", ""},
		{"annotate", "PATCH /asset?key=" + other, edit},
		{"link-and-unlink", "POST /links DELETE /links?from=" + other + "&to=" + hub, `{"from":"` + other + `","to":"` + hub + `"}`},
	} {
		b.Run(r.name, func(b *testing.B) {
			words := strings.Fields(r.routes)
			for n := 0; b.Loop(); n++ {
				for i := 0; i < len(words); i += 2 {
					got := s.as(access.Steward, words[i]+" "+words[i+1], strings.Replace(r.body, "{n}", fmt.Sprint(n), 1))
					require.Less(b, got.status, http.StatusMultipleChoices, got.body)
				}
			}
		})
	}
}

func benchmarkLists(b *testing.B, s *site) {
	for _, list := range []struct{ name, route string }{
		{"all-hits", "GET /search?q=email&limit=1000"},
		{"all-links", "GET /links?limit=1000"},
		{"all-impact", "GET /impact?limit=100&key=" + servertest.Hub},
		{"all-history", "GET /asset/history?limit=100&key=" + servertest.Hub},
		{"all-tables", "GET /assets?under=big&recursive=true&kind=table&limit=1000"},
		{"all-changes", "GET /changes?limit=1000"},
	} {
		b.Run(list.name, func(b *testing.B) {
			items := 0
			for b.Loop() {
				items += len(everyPage[struct{}](s, list.route))
			}
			b.ReportMetric(float64(items/b.N), "items")
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(items), "µs/item")
		})
	}
}
