package pages_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func lineageOf(key string) string { return "asset?tab=lineage&key=" + url.QueryEscape(key) }

// strike presses keys wherever the focus is.
func (b *browser) strike(keys string) {
	b.t.Helper()
	run(b, chromedp.KeyEvent(keys))
}

// awaitFocusOn waits for the focus to be on the box or column of an asset.
func (b *browser) awaitFocusOn(key string) {
	b.t.Helper()
	const title = `document.activeElement.querySelector(":scope > title")?.textContent`
	b.await(fmt.Sprintf(`%s.concat(" ").startsWith(%q)`, title, key+" "))
}

func (b *browser) holds(expression string) bool {
	b.t.Helper()
	return run(b, chromedp.Evaluate[bool]("!!("+expression+")"))
}

// keepPicture saves what is on the screen in $STOCKTAKE_SCREENS, if that is set.
func (b *browser) keepPicture(name string) {
	if dir := os.Getenv("STOCKTAKE_SCREENS"); dir != "" {
		require.NoError(b.t, os.WriteFile(filepath.Join(dir, name+".png"), run(b, chromedp.CaptureScreenshot()), 0o600))
	}
}

func TestTheGraphOfTheSample(t *testing.T) {
	const sales = "warehouse.dw.core.sales"
	b := newSite(t, setup{sample: true}).browse()
	step := func(name string, test func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			defer func(outer testing.TB) { b.t = outer }(b.t)
			b.t = t
			test(t)
		})
	}

	step("a box opens to its columns, and Back closes it", func(t *testing.T) {
		run(b, chromedp.EmulateViewport(1280, 800))
		b.open(lineageOf(sales))
		b.keepPicture("graph-closed")
		run(b, chromedp.Evaluate[bool](`window.stayed = true`))
		b.click(".box:has(.start) .opener")
		b.see(".edge title", "warehouse.dw.staging.orders.total → "+sales+".amount")
		b.see(".edge title", sales+".amount → warehouse.dw.mart.daily_revenue.revenue")
		assert.Equal(t, 4, b.count(".box:has(.start) .column"))
		b.keepPicture("graph-open")
		b.await(`location.search.includes("columns=")`)
		run(b, chromedp.Evaluate[bool](`history.back(), true`))
		b.await(`window.stayed && !document.querySelector(".column")`)
	})

	step("the skip link loads nothing", func(t *testing.T) {
		b.open(lineageOf(sales))
		run(b, chromedp.Evaluate[bool](`document.querySelector("svg.lineage").stayed = true`))
		b.strike(kb.Tab + kb.Enter)
		b.await(`location.hash == "#main"`)
		run(b, chromedp.Evaluate[bool](`fetch(location.href).then(() => { window.settled = true; }), true`))
		b.await(`window.settled`)
		assert.True(t, b.holds(`document.querySelector("svg.lineage").stayed`))
	})

	step("a hop takes two keys, and keeps the options", func(t *testing.T) {
		b.open(lineageOf(sales) + "&direction=down&indirect=on&depth=3")
		b.strike(kb.Tab + kb.Tab + kb.Enter)
		b.awaitFocusOn(sales)
		b.strike(" ")
		b.await(`location.search.includes("columns=")`)
		b.awaitFocusOn(sales)
		b.strike(kb.ArrowDown)
		b.awaitFocusOn(sales + ".order_id")
		b.leaveBy(func() { b.strike(kb.ArrowRight + kb.Enter) })
		b.awaitFocusOn("warehouse.dw.mart.daily_revenue.orders")
		b.leaveBy(func() { b.strike(kb.ArrowRight + kb.Enter) })
		b.see("h1", "Orders")
		b.see(".empty", "Nothing is known to lie downstream")
		assert.True(t, b.holds(`["direction=down", "indirect=on", "depth=3"].every(p => location.search.includes(p))`))

		b.open(lineageOf(sales))
		b.strike("g")
		b.awaitFocusOn(sales)
	})

	step("an alias is explained as one", func(t *testing.T) {
		b.open(lineageOf("warehouse.dw.staging.ledger.amount"))
		assert.Contains(t, b.text("#resolved"), "a person set an alias for ERP_PROD")
		assert.NotContains(t, b.text("#resolved"), "ERP_PROD is the address")
	})

	step("a report's field traces to the shop, and has its tag", func(*testing.T) {
		const contact = `reports.Sales."Top customers".Contact`
		b.open(lineageOf(contact) + "&depth=3")
		b.see(".node title", "shop.main.customers.email")
		b.keepPicture("graph-field")
		b.open("search?q=" + url.QueryEscape("tag:pii"))
		b.see("main", "Contact")
	})

	step("the picture of the manual", func(*testing.T) {
		run(b, chromedp.EmulateViewport(1280, 760))
		b.open(lineageOf("warehouse.dw.mart.daily_revenue") + "&depth=1")
		b.click("[data-redraw]")
		b.await(`!document.querySelector(".opener[aria-expanded=false]")`)
		b.strike(kb.ArrowDown + kb.ArrowDown)
		b.awaitFocusOn("warehouse.dw.mart.daily_revenue.revenue")
		b.see(".column.near title", `reports.Finance."Monthly close".Margin`)
		b.keepPicture("lineage")
	})

	step("whom to tell is on a phone's screen", func(t *testing.T) {
		run(b, chromedp.EmulateViewport(390, 1400))
		b.open("asset?tab=impact&key=" + sales)
		b.see("td:last-child", "analytics")
		assert.True(t, b.holds(`[...document.querySelectorAll("main td")]
			.every(e => e.getBoundingClientRect().right <= 390)`))
		b.keepPicture("impact-phone")
		b.open(lineageOf(sales) + "&columns=" + sales)
		b.await(`document.querySelector(".stacked")`)
		b.keepPicture("graph-phone")
	})
}

func TestWhatMayNotBeViewedIsHiddenInTheGraphAndTheImpact(t *testing.T) {
	const view = "warehouse.dw.mart.daily_revenue"
	s := newSite(t, setup{sample: true})
	grant := access.Grant{Role: access.Reader, Over: catalog.Key{"warehouse", "dw", "mart"}}
	c := s.signIn(s.tokenFor("mart-reader", grant))
	for _, page := range []string{
		lineageOf(view) + "&columns=" + view, lineageOf(view + ".revenue"), "asset?tab=impact&key=" + view,
	} {
		a := c.get(page)
		require.Equal(t, http.StatusOK, a.status, page)
		assert.Contains(t, a.body, "(hidden 1)", page)
		assert.Equal(t, strings.Contains(page, "lineage"), strings.Contains(a.body, ">Hidden<"), page)
		assert.Contains(t, a.body, "warehouse.dw.mart.margin", page)
		assert.NotRegexp(t, `(?i)core\.sales|order_id|Monthly|finance-team|dw\.example|href="[^"]*hidden`, a.body, page)
	}
}

func TestLongNamesCanBeReadOnAnyScreen(t *testing.T) {
	s, world := newSite(t, setup{}), toy.New("db.s.ledger(amount)")
	var names []string
	var pairs []catalog.ColumnPair
	for _, middle := range []string{"local", "group", "reporting"} {
		name := "recognised_revenue_in_" + middle + "_currency_net"
		names, pairs = append(names, name), append(pairs, catalog.ColumnPair{From: "amount", To: name})
	}
	world.Create(fmt.Sprintf("db.s.revenue(%s,%s,%s)", names[0], names[1], names[2]))
	revenue := world.Thing("db.s.revenue")
	revenue.References = []catalog.Reference{
		{From: catalog.Name{Path: []string{"db", "s", "ledger"}}, Relation: catalog.Flows, Columns: pairs},
	}
	revenue.Fields[0].Attributes = catalog.Attributes{
		{Name: catalog.AttrDescription, Value: "What was earned, in the currency of the country of sale."},
		{Name: catalog.AttrType, Value: "timestamp without time zone"},
	}
	s.Add("w", catalog.Mark, world)
	s.Sync("w")
	b := s.browse()
	for _, width := range []int64{1280, 390} {
		run(b, chromedp.EmulateViewport(width, 900))
		for i, page := range []string{
			lineageOf("w.db.s.ledger.amount"), lineageOf("w.db.s.ledger") + "&columns=w.db.s.revenue",
		} {
			b.open(page)
			b.await(`!!document.querySelector(".stacked") == innerWidth < 600`)
			for _, name := range names {
				b.see("svg .name", name)
			}
			assert.Empty(t, run(b, chromedp.Evaluate[[]string](`[...document.querySelectorAll("svg .name")].filter(e => {
				const text = e.getBoundingClientRect();
				const box = e.parentElement.querySelector("rect").getBoundingClientRect();
				const frame = e.closest(".canvas").getBoundingClientRect();
				const size = e.getAttribute("font-size") * e.getScreenCTM().a;
				return size < 12 || text.right > box.right || box.left < frame.left || box.right > frame.right;
			}).map(e => e.textContent)`)), "too small or cut off at %d px", width)
			b.keepPicture(fmt.Sprint("graph-names-", width, "-", i))
		}
	}

	b.open("asset?key=w.db.s.revenue")
	b.keepPicture("types-phone")
	assert.Equal(t, 1, run(b, chromedp.Evaluate[int](`(() => {
		const texts = document.createTreeWalker(document.querySelector("main table"), NodeFilter.SHOW_TEXT);
		const word = new Range();
		while (texts.nextNode() && !texts.currentNode.data.startsWith("timestamp"));
		word.setStart(texts.currentNode, 0);
		word.setEnd(texts.currentNode, "timestamp".length);
		return word.getClientRects().length;
	})()`)), "a type breaks in the middle of a word")
}
