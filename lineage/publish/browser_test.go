package publish_test

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/chromium"
	"github.com/stocktake/stocktake/lineage/publish"
)

const picturesFit = `[...document.querySelectorAll("figure")].every((f) => f.scrollWidth <= f.clientWidth)`

func TestTheSiteFromADisk(t *testing.T) {
	r, dir := withShop(newRig(t, nil)), t.TempDir()
	annotate(r, "s.d.sales.orders.state",
		catalog.Annotation{Description: new(`Étape </script><img src=x onerror="throw 1">`)})
	d := read(t, r.Catalog, nil, publish.HTML)
	writeDir(t, d, dir, publish.DirOptions{})
	tab := chromium.Start(t)
	open := func(page string) {
		address := url.URL{Scheme: "file", Path: "/" +
			strings.TrimPrefix(filepath.ToSlash(filepath.Join(dir, page)), "/")}
		chromium.Run(tab, t, chromedp.Navigate(address.String()))
	}
	search := func(words string) []string {
		open("s/d/crm/customers.html")
		// The driver types the slash as well, although the page takes the key.
		chromium.Run(tab, t, chromedp.KeyEvent("/"+kb.Backspace+words))
		// The search is asked once more, so that there is an answer to wait for.
		return chromium.Run(tab, t, chromedp.Evaluate[[]string](`new Promise((resolve) => {
			const results = document.getElementById("results");
			new MutationObserver(() => resolve([...results.children].map((e) => e.innerText.replace(/\s+/g, " "))))
				.observe(results, {childList: true});
			document.getElementById("search").dispatchEvent(new Event("input"));
		})`, chromedp.EvalAwaitPromise))
	}

	assert.Regexp(t, `^\[1 result orderstable in s.d.sales One row for each order\..* core`,
		fmt.Sprint(search("ORDERS")))
	assert.Equal(t, []string{"No results"}, search("nothing"))
	assert.Contains(t, search("turnover")[1], "Net revenueterm")
	assert.Contains(t, search("etape")[1], `</script><img src=x onerror="throw 1">`)
	assert.Contains(t, search("orders.total")[1], "totalcolumn in s.d.sales.orders")
	chromium.Run(tab, t, chromedp.KeyEvent(kb.Enter))
	chromium.Run(tab, t, chromedp.WaitVisible(chromedp.CSS("tr:target")))
	assert.Equal(t, "orders · Data dictionary c-total",
		chromium.Run(tab, t, chromedp.Evaluate[string](`document.title + " " + document.querySelector(":target").id`)))

	chromium.Run(tab, t, chromedp.EmulateViewport(390, 800))
	for page := range d.Files() {
		if strings.HasSuffix(page, ".html") {
			open(page)
			assert.LessOrEqual(t, chromium.Run(tab, t, chromedp.Evaluate[int](`document.documentElement.scrollWidth`)),
				390, page)
			assert.True(t, chromium.Run(tab, t, chromedp.Evaluate[bool](picturesFit)), page)
			assert.Equal(t, "sticky", chromium.Run(tab, t,
				chromedp.Evaluate[string](`getComputedStyle(document.querySelector("header")).position`)))
		}
	}
}
