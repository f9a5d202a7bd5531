package pages_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/sqliteuri"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

const (
	ordersKey  = "till.main.orders"
	ordersPage = "asset?key=" + ordersKey
)

// documented returns a site with a small SQLite database that people have written about.
func documented(t *testing.T) *site {
	s, ctx, path := newSite(t, setup{}), t.Context(), filepath.Join(t.TempDir(), "till.db")
	db, err := sql.Open("sqlite", sqliteuri.Of(path, ""))
	require.NoError(t, err)
	_, err = db.ExecContext(ctx, `
		CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT NOT NULL UNIQUE, country TEXT);
		CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers (id),
			total NUMERIC(12, 2) NOT NULL, placed_at TIMESTAMP, note TEXT);
		CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders (id));
		CREATE VIEW mailing AS SELECT c.email AS address, o.total FROM customers c JOIN orders o ON o.customer_id = c.id;
		CREATE VIEW newsletter AS SELECT address FROM mailing`)
	require.NoError(t, err)
	require.NoError(t, db.Close())
	s.Put(harvest.Spec{Code: "till", URL: "sqlite:" + path})
	s.Sync("till")
	_, err = s.Catalog.SetTag(ctx, catalog.Tag{Name: "pii", Description: "Tells who a person is.", Match: []string{"email"}, Spread: true})
	require.NoError(t, err)
	_, err = s.Catalog.SetTerm(ctx, catalog.GlossaryTerm{Name: "Finance"})
	require.NoError(t, err)
	_, err = s.Catalog.SetTerm(ctx, catalog.GlossaryTerm{
		Name: "Revenue", Definition: "What customers paid, **net** of tax.", Synonyms: []string{"turnover"}, Parent: "Finance",
	})
	require.NoError(t, err)
	for _, p := range []catalog.Property{
		{Name: "tier", Type: model.TypeChoice, Choices: []string{"gold", "silver"}}, {Name: "kept_days", Type: model.TypeNumber},
	} {
		_, err = s.Catalog.SetProperty(ctx, p)
		require.NoError(t, err)
	}
	s.annotate("till", catalog.Annotation{Owners: adding("data team")})
	s.annotate(ordersKey, catalog.Annotation{
		Description: new("One row for each **sale**, as the till rang it up.\n\n- `total` is net of tax\n- <b>refunds</b> are apart"),
		Tags:        adding("core", "draft"), Properties: catalog.Properties{"tier": model.TextValue("gold")},
	})
	s.annotate(ordersKey+".total", catalog.Annotation{Description: new("What was paid."), Terms: adding("Revenue")})
	return s
}

func adding(labels ...string) catalog.ListEdit { return catalog.ListEdit{Add: labels} }

func (s *site) annotate(key string, edit catalog.Annotation) {
	_, err := s.Catalog.Annotate(s.t.Context(), rig.Key(key), edit)
	require.NoError(s.t, err)
}

// fieldOf names a field of one of the columns of orders.
func (s *site) fieldOf(column, field string) string {
	return field + "@" + s.Get(ordersKey+"."+column).ID.String()
}

func TestAnAssetOpensOnWhatItIs(t *testing.T) {
	b := documented(t).browse()
	b.open(ordersPage)
	assert.Equal(t, "sale", b.text(".lead strong"))
	b.see(".lead li", "<b>refunds</b>")
	assert.Regexp(t, `(?s)data team from till.*core.*tier\s+gold.*main.refunds`, b.text(".about"))
	assert.Regexp(t, `(?s)id PK.*customer_id FK.*refers to customers.id.*total.*NUMERIC.*not null.*What was paid.*Revenue`, b.text(".columns"))
	assert.Zero(t, b.count("main textarea, main [value=delete], .why"))
	b.follow(".tabs a[href$=provenance]")
	b.see(".why", "till last saw it")
	assert.Equal(t, 1, b.count("[value=delete]"))

	b.open("asset?key=till.main.newsletter.address")
	b.see(".about", "spread from customers.email through mailing.address")

	b.open("asset?key=till.main&tab=diagram")
	assert.Equal(t, 2, b.count(".diagram .edge"))
	b.follow(".diagram a[href$=orders]")
	b.see("h1", "orders")
	assert.Contains(t, b.signIn(b.token).get(ordersPage+"&tab=diagram&format=mermaid").body, "erDiagram")
}

func TestColumnsAreEditedInPlaceInOneSave(t *testing.T) {
	b := documented(t).browse()
	b.open(ordersPage)
	b.follow(`[aria-label="Edit note"]`)
	b.await(fmt.Sprintf(`document.activeElement.name == %q`, b.fieldOf("note", "description")))
	columns := []string{"id", "customer_id", "total", "placed_at", "note"}
	for _, column := range columns {
		b.fill(b.fieldOf(column, "description"), "About "+column)
	}
	b.fill(b.fieldOf("note", "add-tags"), "free text, drafts")
	b.click(`label.tag:has([value=draft])`)
	b.fill("property:kept_days", "long")
	b.refused("[value=annotate]", "kept_days cannot be")
	assert.Equal(t, 1, b.count(`[name="property:kept_days"] + .cause`))
	assert.Equal(t, 1, b.count(`[value=draft]:checked`))
	assert.Empty(t, b.Get(ordersKey+".id").Description, "a refused edit saves no part")

	b.annotate(ordersKey, catalog.Annotation{Description: new("Theirs, in a field that was left alone")})
	b.fill("property:kept_days", "90")
	b.press("annotate")
	b.see(".banner", "The tag drafts is new: did you mean draft?")
	b.see(".columns", "About placed_at")
	for _, column := range columns {
		assert.Equal(t, "About "+column, b.Get(ordersKey+"."+column).Description)
	}
	saved := b.Get(ordersKey)
	assert.Equal(t, []string{"core"}, saved.Tags)
	assert.Equal(t, "Theirs, in a field that was left alone", saved.Description)
	assert.Equal(t, catalog.Properties{"tier": model.TextValue("gold"), "kept_days": model.NumberValue(90)}, saved.Properties)

	b.open("asset?key=till.main.mailing&edit=yes")
	b.click(`label.tag:has([name^=stop-tags])`)
	b.press("annotate")
	assert.Empty(t, b.Get("till.main.newsletter.address").Shown().Tags)
	b.follow("#edit")
	b.fill("description", "Not wanted")
	b.follow("[data-discard]")
	b.follow("#edit")
	assert.Zero(t, b.count(".draft"), "Cancel forgets what was typed")
	b.click(`label.tag:has([name^=resume-tags])`)
	b.press("annotate")
	assert.Equal(t, []string{"pii"}, b.Get("till.main.newsletter.address").Shown().Tags)
}

func TestARefusedEditKeepsItsTicksWithoutTheScript(t *testing.T) {
	s := documented(t)
	refused := s.signIn(s.token).post(ordersPage+"&edit=yes", "do", "annotate", "remove-tags", "draft",
		s.fieldOf("note", "description"), "Typed", "add-owners", strings.Repeat("x", 600))
	assert.Equal(t, http.StatusUnprocessableEntity, refused.status)
	assert.Regexp(t, `value="draft"[^>]* checked`, refused.body)
	assert.Contains(t, refused.body, ">Typed</textarea>")
}

func TestBackAndSaveNeverOverwritesAColleaguesColumn(t *testing.T) {
	b := documented(t).browse()
	theirs := strings.Repeat("Their long text. ", 60) + "Their end."
	b.open(ordersPage + "&edit=yes")
	b.fill(b.fieldOf("total", "description"), "Mine")
	b.fill(b.fieldOf("note", "description"), "Undisputed")
	b.follow(".tabs a[href$=lineage]")
	b.annotate(ordersKey+".total", catalog.Annotation{Description: &theirs})
	run(b, chromedp.Evaluate[bool](`!history.back()`))
	b.await(`document.readyState == "complete" && [...document.querySelectorAll("textarea")].some(t => t.value == "Mine")`)
	b.leaveBy(func() { run(b, chromedp.Reload()) }) // the draft is then all that the browser has
	for range 2 {
		b.refused("[value=annotate]", theirs)
		assert.Equal(t, "Description of total", b.text(".conflict h3"))
		assert.Equal(t, 1, b.count(".conflict h3"))
		b.see(".conflict", "Mine")
		assert.Equal(t, theirs, b.Get(ordersKey+".total").Description)
	}
	b.follow("[name=replace]")
	assert.Equal(t, "Undisputed", b.Get(ordersKey+".note").Description)
	b.follow(".tabs a[href$=history]")
	b.see(".versions del", theirs)
	b.see(".versions ins", "Mine")
}

func TestSearchSuggestsCountsAndExplains(t *testing.T) {
	b := documented(t).browse()
	run(b, chromedp.KeyEvent("/refu"))
	b.see(".find [role=option]:first-child", "refundstable in till.main")
	b.leaveBy(func() { run(b, chromedp.KeyEvent(kb.ArrowDown+kb.Enter)) })
	b.see("h1", "refunds")

	b.open("search")
	b.fill("q", "tag:p")
	b.see("main [role=option]", "tag:pii")
	b.follow("main [role=option]")
	b.see("#counted", "3 hits")

	b.open("search?q=orders")
	assert.Regexp(t, `(?s)present.*Owned by data team.*Matched “orders” in its name`, b.text(".hits li"))
	b.follow(`.facets a[href*="kind%3Atable"]`)
	assert.Equal(t, "orders kind:table", run(b, chromedp.Evaluate[string](`document.querySelector("main [name=q]").value`)))
	assert.Regexp(t, `table\s+1`, b.text(".facets [aria-current]"))
	b.follow(".chosen a")
	assert.Zero(t, b.count(".facets [aria-current]"))

	b.open("search?q=turnover")
	b.see(".matched", "“revenue”, a synonym of “turnover”, in its terms")
	b.open("search?q=revenue")
	b.see(".defined", "What customers paid, net of tax.")
	b.open("search?q=tag:drafts")
	b.see(".empty", "did you mean draft?")
}

func TestFacetsSayWhenTheirCountIsCutShort(t *testing.T) {
	s := newSite(t, setup{})
	var tables []string
	for i := range 400 {
		tables = append(tables, fmt.Sprintf("d.p.t%d(amount)", i))
	}
	s.Add("s", catalog.Mark, toy.New(tables...))
	s.Sync("s")
	c := s.signIn(s.token)
	first := c.get("search?q=amount").body
	assert.Contains(t, first, "More than 300 hits")
	assert.Contains(t, first, "300+")
	assert.Contains(t, c.get("search?q=amount&offset=350").body, "351 to 400")
	c.do("asset?key=s.d.p.t7", "delete")
	assert.Contains(t, c.get("search?q=status:deleted+kind:table").body, "1 hit<")
}

func TestTheFirstPageCountsAfterItIsShown(t *testing.T) {
	s := documented(t)
	c := s.signIn(s.token)
	assert.Contains(t, c.get("./").body, "data-later")
	b := s.browse()
	b.see(".figures", "3 of 18")
	b.see(".recent", "main.orders")
	assert.NotContains(t, c.get("./").body, "data-later", "the result is kept")
	assert.Equal(t, http.StatusForbidden, s.signIn(s.tokenFor("roleless")).get("./").status)

	s.annotate("till.main.refunds", catalog.Annotation{Description: new("Money given back.")})
	b.open("./")
	b.see(".figures", "4 of 18")
	b.see(".recent li:first-child", "main.refunds description changed")
	b.follow(`.figures a[href*=description]`)
	b.see("#lacking", "till.main.customers")
	b.follow(`.figures a`)
	assert.NotContains(t, b.text(".hits"), "Money given back.")
	assert.Equal(t, http.StatusNotFound, c.get("audit?under=nothing").status)
}

func TestTheGlossaryTagsAndPropertiesAreKeptInPages(t *testing.T) {
	b := documented(t).browse()
	b.open("term?name=finance")
	b.see("#later", "Revenue")
	b.open("term")
	b.fill("name", "revenue")
	b.fill("definition", "What came in.")
	b.refused("[value=save]", "There is a term revenue already")
	b.fill("name", "Takings")
	b.press("save")
	b.see(".lead", "What came in.")
	b.open("term?name=Revenue&edit=yes")
	b.fill("into", "Takings")
	b.click(".menu summary")
	b.press("merge")
	b.see(".hits", "total")
	b.open("glossary?q=turnover")
	b.see(".entries", "Takings")
	assert.Regexp(t, `(?s)Takings.*1 asset`, b.text(".entries"))

	b.open("tag?name=pii&edit=yes")
	b.fill("match", "email\ncountry")
	b.press("save")
	b.see(".hits", "country")
	b.follow("#edit")
	b.fill("to", "core")
	b.refused("[value=rename]", "core")
	b.fill("to", "personal")
	b.press("rename")
	b.open("tag-list")
	b.see(".entries", "personal")
	assert.Regexp(t, `(?s)personal.*Also: pii.*4 assets`, b.text(".entries"))

	b.open("property")
	b.fill("name", "state")
	run(b, chromedp.SetValue(chromedp.CSS("select[name=type]"), "choice"))
	b.fill("choices", "draft\nagreed")
	b.press("save")
	b.see(".about", "agreed")
	b.open("property?name=tier&edit=yes")
	b.fill("choices", "silver")
	b.refused("[value=save]", ordersKey)
	b.click(".confirm summary")
	b.press("remove")
	b.see(".banner", "taken off 1 asset")
	assert.Empty(t, b.Get(ordersKey).Properties)
}

func TestASheetGoesThereAndBack(t *testing.T) {
	b := documented(t).browse()
	c, path := b.signIn(b.token), filepath.Join(t.TempDir(), "orders.csv")
	assert.Equal(t, http.StatusUnprocessableEntity, c.get("sheets?do=download&q=nothing:here").status)
	assert.True(t, strings.HasPrefix(c.get("sheets?do=download").body, "PK"), "a workbook is a zip file")
	exported := c.get("sheets?do=download&format=csv&under=" + ordersKey).body
	choose := func(content string) {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		b.open("sheets")
		run(b, chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{path}))
	}
	choose(strings.Replace(exported, "gold", "brass", 1))
	b.refused("[value=preview]", "brass")
	choose(strings.Replace(exported, "What was paid.", "What was charged.", 1))
	b.press("preview")
	b.see("#result ins", "What was charged.")
	assert.Equal(t, "What was paid.", b.Get(ordersKey+".total").Description)
	b.press("import")
	b.see("#result", "changed 1 value of 1 asset")
	assert.Equal(t, "What was charged.", b.Get(ordersKey+".total").Description)
}

func TestASheetPastTheLimitIsRefused(t *testing.T) {
	b, path := documented(t).browse(), filepath.Join(t.TempDir(), "large.csv")
	require.NoError(t, os.WriteFile(path, make([]byte, 33<<20), 0o600))
	b.open("sheets")
	run(b, chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{path}))
	b.refused("[value=import]", "up to 32 MiB")
}

func TestAPastedMigrationIsChecked(t *testing.T) {
	b := documented(t).browse()
	b.open("check")
	b.fill("sql", "ALTER TABLE orders ADD COLUMN paid TEXT;\nALTER TABLE orders DROP COLUMN total;")
	b.press("check")
	b.see("#result", "1 change to till would break something")
	assert.Regexp(t, `(?s)Drops column till.main.orders.total line 2.*till.main.mailing.*data team`, b.text(".finding"))
	assert.Contains(t, run(b, chromedp.Evaluate[string](`document.querySelector("[name=sql]").value`)), "DROP COLUMN total")
	assert.Equal(t, catalog.Present, b.Status(ordersKey+".total"))
}

func documentedPages() []string {
	return strings.Fields(`./ search?q=orders glossary term?name=Revenue term?name=Revenue&edit=yes tag-list tag?name=pii
		tag?name=pii&edit=yes properties property?name=tier property?name=tier&edit=yes audit sheets
		asset?key=till.main asset?key=till.main&tab=diagram asset?key=till.main.mailing asset?key=till.main.newsletter.address ` +
		ordersPage + " " + ordersPage + "&edit=yes " + ordersPage + "&tab=history " + ordersPage + "&tab=provenance")
}

func TestReadersAreOfferedNoEdits(t *testing.T) {
	s := documented(t)
	reader := s.signIn(s.tokenFor("reader", access.Grant{Role: access.Reader}))
	for _, page := range documentedPages() {
		a := reader.get(page)
		assert.Equal(t, http.StatusOK, a.status, page)
		_, content, _ := strings.Cut(a.body, "<main")
		assert.NotRegexp(t, `name="do" value="[^d]|value="delete"|>Edit<|>New `, content, page)
	}
	for _, page := range []string{"term", "tag", "property"} {
		assert.Equal(t, http.StatusForbidden, reader.get(page).status, page)
	}
	assert.Contains(t, reader.do("check", "check", "source", "till", "sql", "DROP TABLE refunds"), "Drops table")
}

func TestWhatIsKeptIsNotSharedWithThoseWhoViewLess(t *testing.T) {
	s := documented(t)
	all := s.signIn(s.token)
	confined := s.signIn(s.tokenFor("confined", access.Grant{Role: access.Reader, Over: rig.Key("till.main.newsletter")}))
	for _, page := range []string{"./?wait=yes", "audit?wait=yes", "tag-list?wait=yes", "glossary?wait=yes"} {
		assert.Equal(t, http.StatusOK, all.get(page).status)
		a := confined.get(page)
		assert.Equal(t, http.StatusOK, a.status)
		assert.NotRegexp(t, `of 18|3 assets|main\.orders`, a.body, page)
	}
	assert.Contains(t, confined.get("./").body, "0 of 2")
	assert.NotContains(t, confined.get("suggestions?q=orders").body, "orders")
	column := confined.get("asset?key=till.main.newsletter.address").body
	assert.Contains(t, column, "spread from an asset that you may not view")
	assert.NotContains(t, column, "customers")
	assert.Contains(t, confined.get("check").body, "There is no source to check against")
}

// It also saves pictures, as TestEveryPageFitsItsScreen does.
func TestDocumentedPagesFitAPhone(t *testing.T) {
	s, dir, widths := documented(t), os.Getenv("STOCKTAKE_SCREENS"), []int64{390}
	if dir != "" {
		widths = append(widths, 1280)
	}
	for _, width := range widths {
		b := s.browse(chromedp.Flag("force-dark-mode", width == 390))
		run(b, chromedp.EmulateViewport(width, 760))
		check := func(name string) {
			b.await(`!document.querySelector("[data-load][open]:not([data-loaded]), [data-later]")`)
			assert.True(t, run(b, chromedp.Evaluate[bool](`document.documentElement.scrollWidth <= innerWidth`)), name)
			if dir != "" {
				file := fmt.Sprintf("documented-%d-%s.png", width, regexp.MustCompile(`\W+`).ReplaceAllString(name, "_"))
				require.NoError(t, os.WriteFile(filepath.Join(dir, file), run(b, chromedp.FullScreenshot(100)), 0o600))
			}
		}
		for _, page := range documentedPages() {
			b.open(page)
			check(page)
		}
		b.open("check")
		b.fill("sql", "ALTER TABLE orders ADD paid TEXT;\nALTER TABLE orders DROP total;")
		b.press("check")
		run(b, chromedp.SendKeys(chromedp.CSS("#find"), "or"))
		b.see("[role=option]", "orders")
		check("check")
	}
}
