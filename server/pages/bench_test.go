package pages_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/server/internal/servertest"
)

// BenchmarkPages times whole requests over loopback, signed in, at a million assets.
func BenchmarkPages(b *testing.B) { stores.OnBoth(b, benchmarkPages) }

func benchmarkPages(b *testing.B, store catalog.Store) {
	const hub = servertest.Hub
	s := newSite(b, setup{store: store, sample: true})
	synced := servertest.SyncEstate(b, s.Harvester, servertest.MillionAssets)
	c, table, run := s.signIn(s.token), "asset?key="+hub, "run?id="+synced.ID.String()
	for _, page := range append(plainPages(),
		"search?q=customer", "search?q=email", "search?q=invoice+amount", "search?q=c", "search?q=email&kind=column&under=big.db3",
		"suggestions?q=cu", "suggestions?q=invoice+am", "search?q=lacks:description",
		"search?status=missing", "search?kind=column", "search?kind=view", "search?kind=report",
		"branch?key=big.db0.wide", "asset?key=big", "asset?key=big.db0.wide", "asset?key=big.db0.wide&tab=history", "clear?under=big.db0.wide",
		table, table+"&tab=lineage", table+"&tab=lineage&open=down:"+hub, table+"&tab=impact", table+"&tab=links", table+"&tab=history",
		table+".amount", table+".amount&tab=lineage", table+".amount&tab=impact",
		"source?code=big", run, run+"&offset=900000", run+"&op=link",
	) {
		b.Run(strings.ReplaceAll(page, hub, "HUB"), func(b *testing.B) {
			for b.Loop() {
				if a := c.get(page); a.status != http.StatusOK {
					b.Fatal(a.status, a.body)
				}
			}
		})
	}
}
