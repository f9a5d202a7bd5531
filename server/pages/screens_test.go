package pages_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
)

// TestEveryPageFitsItsScreen also saves a picture of each in $STOCKTAKE_SCREENS, if that is set,
// and then adds the looks that only a person can judge.
func TestEveryPageFitsItsScreen(t *testing.T) {
	type look struct {
		name         string
		width        int64
		sample, dark bool
	}
	looks, dir := []look{{"narrow-dark", 380, true, true}}, os.Getenv("STOCKTAKE_SCREENS")
	if dir != "" {
		looks = append(looks, look{"wide", 1280, true, false}, look{"wide-dark", 1280, true, true}, look{"empty", 1000, false, false})
	}
	for _, look := range looks {
		t.Run(look.name, func(t *testing.T) {
			b := newSite(t, setup{sample: look.sample}).browse(chromedp.Flag("force-dark-mode", look.dark))
			run(b, chromedp.EmulateViewport(look.width, 760))
			check := func(name string) {
				b.await(`!document.querySelector("[data-load][open]:not([data-loaded]), [data-later]")`)
				assert.True(t, run(b, chromedp.Evaluate[bool](`document.documentElement.scrollWidth <= innerWidth`)), "%s is wider than the screen", name)
				unnamed := run(b, chromedp.Evaluate[[]string](`[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
					.filter(e => !e.labels.length && !e.ariaLabel).map(e => e.name)`))
				assert.Empty(t, unnamed, "%s has fields with no label", name)
				if dir != "" {
					file := fmt.Sprintf("%s-%s.png", look.name, regexp.MustCompile(`\W+`).ReplaceAllString(name, "_"))
					require.NoError(t, os.WriteFile(filepath.Join(dir, file), run(b, chromedp.FullScreenshot(100)), 0o600))
				}
			}
			pages := append(plainPages(), "signin", "no/such/page")
			if look.sample {
				pages = slices.Concat(pages, samplePages())
			}
			for _, page := range pages {
				b.open(page)
				if slices.Contains([]string{"zones", "adaptors", "tokens", "roles"}, page) {
					run(b, chromedp.Evaluate[int](`[...document.querySelectorAll("details.card, .confirm")].slice(-1).map(d => d.open = true).length`))
				}
				check(page)
			}
			if !look.sample {
				return
			}
			for _, result := range [][2]string{{"source?code=shop", "test"}, {"source?code=erp", "preview"}, {"clear", "count"}} {
				b.open(result[0])
				b.press(result[1])
				check(result[1])
			}
			b.addSnowflake()
			b.open("tags?code=sf")
			check("tags-empty")
			b.fill("tag", "GOV.TAGS.PII")
			b.press("add")
			b.press("preview")
			check("tags")
			b.open("webhooks")
			b.fill("url", "http://127.0.0.1:1/hook")
			b.press("add")
			b.click(".confirm summary")
			check("webhook")
			for _, direction := range []string{"inbound", "outbound"} {
				_, err := federation.New(b.Harvester, federation.Options{}).AddRule(t.Context(), record.Rule{Zone: "sales", Direction: record.Direction(direction), PeerZone: "sales", Fields: []string{"phone"}})
				require.NoError(t, err)
			}
			b.open("zones")
			b.click(".menu summary")
			check("rules")
			b.open("records")
			b.follow("tbody a")
			b.press("assemble")
			check("record")
		})
	}
}
