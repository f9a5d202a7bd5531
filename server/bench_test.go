package server_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/lineage"
)

func onBothStores(b *testing.B, measure func(*testing.B, *site)) {
	stores.OnBoth(b, func(b *testing.B, store catalog.Store) { measure(b, newSite(b, setup{store: store})) })
}

func (s *site) mustSync(code string) {
	_, err := s.Harvester.Sync(context.Background(), code, harvest.SyncOptions{})
	require.NoError(s.t, err)
}

// timed returns how long a reader waits for the whole answer.
func (s *site) timed(route string) time.Duration {
	started := time.Now()
	response, err := s.client.Do(s.request(access.Reader, route, ""))
	require.NoError(s.t, err)
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, http.StatusOK, response.StatusCode)
	return time.Since(started)
}

func report(b *testing.B, name string, times []time.Duration, percentiles ...int) {
	slices.Sort(times)
	for _, p := range percentiles {
		b.ReportMetric(times[(len(times)-1)*p/100].Seconds()*1000, fmt.Sprintf("%sp%d-ms", name, p))
	}
}

// BenchmarkWalkUpstream goes ten levels up a graph of 5,000 tables in 20 layers, each of which
// reads three of the layer before: 14,250 links.
func BenchmarkWalkUpstream(b *testing.B) {
	const layers, width = 20, 250
	graph := func() *toy.World {
		random, w := rand.New(rand.NewPCG(1, 2)), toy.New()
		for layer := range layers {
			for i := range width {
				thing := w.Create(fmt.Sprintf("dwh.layer%d.table_%d(id int, name, amount numeric, day date)", layer, i))
				for _, from := range random.Perm(width)[:min(layer, 1)*3] {
					path := []string{"dwh", fmt.Sprint("layer", layer-1), fmt.Sprint("table_", from)}
					thing.References = append(thing.References, catalog.Reference{From: catalog.Name{Path: path}, Relation: catalog.Flows})
				}
			}
		}
		return w
	}
	onBothStores(b, func(b *testing.B, s *site) {
		w := s.Add("s", catalog.Mark, graph())
		s.mustSync("s")
		w.Things = nil // a server's garbage collector has no source to scan
		const route = "GET /lineage?key=s.dwh.layer19.table_0&direction=up&depth=10"
		trace := decode[lineage.Trace](b, s.do(route, ""))
		var times []time.Duration
		for b.Loop() {
			times = append(times, s.timed(route))
		}
		report(b, "", times, 50)
		b.ReportMetric(float64(len(trace.Stops)), "assets")
		b.ReportMetric(float64(len(trace.Links)), "links")
	})
}

// BenchmarkReadsDuringASync has one client get, list and search without pause, while each
// iteration first syncs another system of 5,000 tables and 100,000 columns in one pass.
func BenchmarkReadsDuringASync(b *testing.B) {
	const schemas, tables = 50, 100
	w := toy.New()
	for i := range schemas * tables {
		thing := w.Create(fmt.Sprintf("dwh.schema%d.table%d()", i/tables, i))
		for column := range 20 {
			thing.AddColumn(fmt.Sprint("column", (i+column)%1000))
		}
	}
	onBothStores(b, func(b *testing.B, s *site) {
		s.Add("s", catalog.Mark, w)
		s.mustSync("s")
		random := rand.New(rand.NewPCG(1, 2))
		read := func() time.Duration {
			i := random.IntN(schemas * tables)
			key := fmt.Sprintf("s.dwh.schema%d.table%d", i/tables, i)
			return s.timed([]string{"GET /asset?key=" + key, "GET /assets?under=" + key, fmt.Sprint("GET /search?limit=20&q=table", i)}[random.IntN(3)])
		}
		var idle, busy []time.Duration
		for range 500 {
			idle = append(idle, read())
		}
		s.run()
		for n := 0; b.Loop(); n++ {
			code := fmt.Sprint("more", n)
			s.Add(code, catalog.Mark, w)
			id := decode[harvest.Run](b, s.do("POST /sources/"+code+"/sync", "")).ID
			run := harvest.Run{State: harvest.Running}
			for run.State == harvest.Running {
				busy = append(busy, read(), read(), read())
				var err error
				run, err = s.Harvester.Run(b.Context(), id)
				require.NoError(b, err)
			}
			require.Equal(b, harvest.Succeeded, run.State)
		}
		report(b, "idle-", idle, 95)
		report(b, "", busy, 50, 95, 100)
		b.ReportMetric(float64(len(busy)), "reads")
	})
}
