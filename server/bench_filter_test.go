package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/connector"
	"github.com/stocktake/stocktake/connector/file"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/server/internal/servertest"
)

// BenchmarkFilters times the first 50 hits of a search over HTTP, at a million assets that people have written on.
func BenchmarkFilters(b *testing.B) {
	stores.OnBoth(b, func(b *testing.B, store catalog.Store) {
		s := newSite(b, setup{store: store, connectors: []connector.Connector{file.Connector{}}, folders: []string{os.TempDir()}})
		servertest.SyncEstate(b, s.Harvester, servertest.MillionAssets)
		writeOnEstate(b, s.Harvester)
		for _, text := range []string{
			"tag:gold", "tag:rare", "tag:nothing", "tag:pii", "tag:money", "tag:contact", "tag:odd", "owner:team-7",
			"owner:team-7 kind:table -has:description", "-has:owner", "has:description", "term:Revenue", "tier=2", "tier>98",
			"reviewed<2025-02-01", "type=text", "type=uuid", "source:big kind:table",
			"email tag:pii", "invoice owner:team-7", "customers", "custmer", "client",
		} {
			b.Run(text, func(b *testing.B) {
				var times []time.Duration
				for b.Loop() {
					start := time.Now()
					got := s.as(access.Reader, "GET /search?limit=50&q="+url.QueryEscape(text), "")
					times = append(times, time.Since(start))
					require.Equal(b, http.StatusOK, got.status, got.body)
				}
				slices.Sort(times)
				b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
			})
		}
	})
}

// writeOnEstate has tags that are common, rare, spread and matched, and owners that are inherited.
func writeOnEstate(b *testing.B, h *harvest.Harvester) {
	ctx, c := b.Context(), h.Catalog()
	for _, tag := range []catalog.Tag{
		{Name: "money", Spread: true}, {Name: "contact", Match: []string{"*mail*", "*phone*"}}, {Name: "odd", Match: []string{"*_4711?"}},
	} {
		_, err := c.SetTag(ctx, tag)
		require.NoError(b, err)
	}
	for _, p := range []catalog.Property{{Name: "tier", Type: catalog.TypeNumber}, {Name: "reviewed", Type: catalog.TypeDate}} {
		_, err := c.SetProperty(ctx, p)
		require.NoError(b, err)
	}
	_, err := c.SetTerm(ctx, catalog.GlossaryTerm{Name: "Customer", Synonyms: []string{"client"}})
	require.NoError(b, err)

	var config harvest.Config
	write := func(key catalog.Key, edit catalog.Annotation) {
		config.Curation = append(config.Curation, harvest.Curation{Key: key, Annotation: edit})
	}
	add := func(label string) catalog.ListEdit { return catalog.ListEdit{Add: []string{label}} }
	write(rig.Key(servertest.Hub+".amount"), catalog.Annotation{Tags: add("money"), Terms: add("Revenue")})
	for n, schema := range rig.All(b, c.List(ctx, nil, catalog.ListOptions{Recursive: true, Kind: catalog.KindSchema})) {
		if n%10 != 9 {
			write(schema.Key, catalog.Annotation{Owners: add(fmt.Sprint("team-", n%20))})
		}
	}
	for n, table := range rig.All(b, c.List(ctx, nil, catalog.ListOptions{Recursive: true, Kind: catalog.KindTable})) {
		switch {
		case n%1000 == 1:
			write(table.Key.Child("notes"), catalog.Annotation{Tags: add("rare")})
		case n%5 == 0:
			write(table.Key.Child("email"), catalog.Annotation{Tags: add("pii")})
		case n%3 == 0:
			write(table.Key, catalog.Annotation{
				Description: new("One row for each " + strings.ReplaceAll(table.Name, "_", " ")), Tags: add("gold"),
				Properties: catalog.Properties{
					"tier":     catalog.NumberValue(float64(n % 101)),
					"reviewed": catalog.DateValue(time.Date(2025, 1, 1+n%700, 0, 0, 0, 0, time.UTC)),
				},
			})
		}
	}
	_, err = h.Apply(ctx, config, harvest.ApplyOptions{})
	require.NoError(b, err)
}
