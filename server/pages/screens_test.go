package pages_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog/access"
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
	looks, dir := []look{{"narrow-dark", 390, true, true}}, os.Getenv("STOCKTAKE_SCREENS")
	if dir != "" {
		looks = append(looks, look{"wide", 1280, true, false}, look{"wide-dark", 1280, true, true}, look{"empty", 1000, false, false})
	}
	for _, look := range looks {
		t.Run(look.name, func(t *testing.T) {
			b := newSite(t, setup{sample: look.sample}).browse(chromedp.Flag("force-dark-mode", look.dark))
			run(b, chromedp.EmulateViewport(look.width, 760))
			check := func(name string) {
				b.awaitWhole()
				b.fits(name)
				unnamed := run(b, chromedp.Evaluate[[]string](`[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
					.filter(e => !e.labels.length && !e.ariaLabel).map(e => e.name)`))
				assert.Empty(t, unnamed, "%s has fields with no label", name)
				if dir != "" {
					b.saveWhole(dir, look.name, name)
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

func TestTheMenuShowsWhereOneIsAndTheWayOut(t *testing.T) {
	b := newSite(t, setup{}).browse()
	for _, width := range []int64{1280, 390} {
		run(b, chromedp.EmulateViewport(width, 700))
		b.open("activity")
		for _, selector := range []string{".side [aria-current]", ".who button"} {
			assert.True(t, b.is(`(e => (box => document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) == e)(
				e.getBoundingClientRect()))(document.querySelector(%q))`, selector), "%s at %d", selector, width)
		}
	}
}

// TestEveryRoleIsPictured adds the pages as each starter role has them, less those that read like one already taken.
func TestEveryRoleIsPictured(t *testing.T) {
	dir := os.Getenv("STOCKTAKE_SCREENS")
	if dir == "" {
		t.Skip("STOCKTAKE_SCREENS names no folder")
	}
	roles := []string{access.Reader, access.Steward, access.TechnicalCustodian, access.MetadataManager, access.Sysadmin}
	taken := map[string]bool{}
	for _, estate := range []string{"full", "empty"} {
		t.Run(estate, func(t *testing.T) {
			b, pages := newSite(t, setup{sample: estate == "full"}).browse(), plainPages()
			tokens := map[string]string{}
			for _, role := range roles {
				tokens[role] = b.tokenFor(role, access.Grant{Role: role})
			}
			if estate == "full" {
				pages = slices.Concat(pages, samplePages(), []string{"asset?key=shop.main.products"})
				b.raiseRequests()
			}
			for _, role := range roles {
				b.become(tokens[role])
				for _, page := range pages {
					b.open(page)
					b.awaitWhole()
					text := strings.ReplaceAll(strings.ToLower(b.text("main")), role+" lacks", "")
					if page == "./" {
						text += b.text("nav")
					}
					if !taken[text] {
						taken[text] = true
						b.saveEveryLook(dir, estate+"-"+role+"-"+page)
					}
				}
			}
		})
	}
}

func (b *browser) saveEveryLook(dir, name string) {
	for _, look := range []struct {
		width  int64
		scheme string
	}{{390, "dark"}, {1280, "light"}} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}},
		})
		require.NoError(b.t, err)
		run(b, chromedp.EmulateViewport(look.width, 760))
		b.await(`[...document.querySelectorAll(".tracing .canvas")].every(graph => graph.matches(".stacked") == innerWidth < 600)`)
		b.fits(name)
		b.saveWhole(dir, fmt.Sprint(look.width, look.scheme), name)
	}
}

// awaitWhole waits for the parts that are loaded after their page.
func (b *browser) awaitWhole() {
	b.t.Helper()
	b.await(`!document.querySelector("[data-load][open]:not([data-loaded]), [data-later]")`)
}

func (b *browser) fits(name string) {
	b.t.Helper()
	assert.True(b.t, b.is(`document.documentElement.scrollWidth <= innerWidth`), "%s is wider than the screen", name)
}

func (b *browser) saveWhole(dir, look, name string) {
	file := fmt.Sprintf("%s-%s.png", look, regexp.MustCompile(`\W+`).ReplaceAllString(name, "_"))
	require.NoError(b.t, os.WriteFile(filepath.Join(dir, file), run(b, chromedp.FullScreenshot(100)), 0o600))
}
