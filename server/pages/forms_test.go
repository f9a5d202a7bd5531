package pages_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/internal/testkit/toy"
	"github.com/stocktake/stocktake/server/webhook"
)

// newShop returns a site with one synced table, on the PostgreSQL store if that is asked for.
func newShop(t *testing.T, onPostgreSQL bool) *site {
	var how setup
	if onPostgreSQL {
		how.store = stores.Postgres(t)
	}
	s := newSite(t, how)
	s.Add("shop", catalog.Mark, toy.New("db.s.orders(id)"))
	s.Sync("shop")
	return s
}

// withAndWithoutScript runs a test in a browser that has the script, and in one that has not.
func withAndWithoutScript(t *testing.T, test func(t *testing.T, b *browser, script bool)) {
	for name, script := range map[string]bool{"script": true, "no script": false} {
		t.Run(name, func(t *testing.T) {
			b := newShop(t, script).browse()
			_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !script})
			require.NoError(t, err)
			test(t, b, script)
		})
	}
}

func (b *browser) is(expression string, args ...any) bool {
	b.t.Helper()
	return run(b, chromedp.Evaluate[bool]("!!("+fmt.Sprintf(expression, args...)+")"))
}

func (b *browser) valueOf(name string) string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector('main [name=%q]').value`, name)))
}

// unfoldTo opens whatever is folded around a field.
func (b *browser) unfoldTo(name string) {
	b.t.Helper()
	b.is(`document.querySelectorAll('main details:has([name=%q])').forEach(fold => fold.open = true)`, name)
}

// causeBeside waits until a cause stands beside a field, which has the focus, and is in view.
func (b *browser) causeBeside(name, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.activeElement.name == %q && document.activeElement.ariaInvalid == "true"`, name))
	assert.Contains(b.t, b.text(fmt.Sprintf("[name=%q] + .cause", name)), text)
	b.await(`(box => box.top >= 0 && box.top < innerHeight)(document.querySelector(".cause").getBoundingClientRect())`)
}

// picture saves the window in $STOCKTAKE_SCREENS, if that is set: wide and light, then narrow and dark.
func (b *browser) picture(name string) {
	dir := os.Getenv("STOCKTAKE_SCREENS")
	if dir == "" {
		return
	}
	for _, look := range []struct {
		width  int64
		scheme string
	}{{390, "dark"}, {1280, "light"}} {
		run(b, chromedp.EmulateViewport(look.width, 800))
		b.is(`document.documentElement.style.colorScheme = %q`, look.scheme)
		b.is(`document.querySelector(".cause, .draft, #result")?.scrollIntoView({block: "center"})`)
		assert.True(b.t, b.is(`document.documentElement.scrollWidth <= innerWidth`), "%s is wider than the screen", name)
		file := filepath.Join(dir, fmt.Sprintf("form-%s-%s.png", name, look.scheme))
		require.NoError(b.t, os.WriteFile(file, run(b, chromedp.CaptureScreenshot()), 0o600))
	}
}

const saveButton = "button[value=save]"

func TestARefusedUserKeepsTheirBranch(t *testing.T) {
	withAndWithoutScript(t, func(t *testing.T, b *browser, _ bool) {
		b.open("users")
		b.fill("name", "admin")
		run(b, chromedp.SetValue(chromedp.CSS("[name=role]"), access.Steward))
		b.fill("over", "shop.bd")
		b.refused("button[value=add]", "already")
		b.causeBeside("name", "There is a user admin already")
		b.fill("name", "clerk")
		b.refused("button[value=add]", "shop.bd")
		b.causeBeside("over", "shop.bd")
		b.picture("user")
		b.fill("over", "shop.db")
		b.press("add")
		b.see("form.tag", "steward over shop.db")
		assert.Empty(t, b.valueOf("over"))
	})
}

func TestAConflictShowsBothAndASecondSaveChangesNothing(t *testing.T) {
	withAndWithoutScript(t, func(t *testing.T, b *browser, _ bool) {
		b.Put(harvest.Spec{Code: "pg", URL: "postgres://reader@127.0.0.1:1/shop"})
		exclude := func() []string {
			source, err := b.Harvester.Source(t.Context(), "pg")
			require.NoError(t, err)
			return source.Exclude
		}
		b.open("source-form?code=pg")
		b.fill("exclude", "**.mine")
		b.Put(harvest.Spec{Code: "pg", Exclude: []string{"**.theirs", "**.too"}})
		for range 2 {
			b.refused(saveButton, "somebody changed the source pg")
			b.await(`document.activeElement.matches(".cause")`)
			assert.Equal(t, "Never these Saved now **.theirs **.too Yours **.mine Keep theirs Replace theirs with mine",
				strings.Join(strings.Fields(b.text(".conflict")), " "))
			assert.Equal(t, []string{"**.theirs", "**.too"}, exclude())
		}
		b.picture("conflict")

		b.Put(harvest.Spec{Code: "pg", Exclude: []string{"**.newer"}})
		b.refused("[name=replace]", "**.newer")
		b.follow("[name=replace]")
		assert.Equal(t, []string{"**.mine"}, exclude())

		b.open("source-form?code=pg")
		b.fill("exclude", "**.again")
		b.Put(harvest.Spec{Code: "pg", Exclude: []string{"**.theirs"}})
		b.refused(saveButton, "somebody changed")
		b.follow(".conflict [data-discard]")
		assert.Equal(t, "**.theirs", b.valueOf("exclude"))
	})
}

func TestGoingBackKeepsTheVersionWithTheText(t *testing.T) {
	const key = "shop.db.s.orders"
	b := newShop(t, true).browse()
	b.open("asset?edit=yes&key=" + key)
	b.fill("description", "Mine")
	b.follow(".tabs a[href$=lineage]")
	theirs := strings.Repeat("Theirs is long. ", 60) + "The end."
	_, err := b.Catalog.Annotate(t.Context(), catalog.Key(toy.Place(key)), catalog.Annotation{Description: &theirs})
	require.NoError(t, err)

	// Back may bring the page out of the browser's memory, and a reload never does.
	for _, comeBack := range []string{`history.back()`, `location.reload()`} {
		b.is(`(document.querySelector("main").left = true, %s)`, comeBack)
		b.await(`document.readyState == "complete" && document.querySelector("main [name=description]")?.value == "Mine"`)
		if comeBack == `location.reload()` {
			b.see(".draft", "not saved yet")
		}
		b.is(`document.querySelector("form:has([name=description]) button[value=annotate]").click()`)
		b.see(".conflict", theirs)
		assert.Equal(t, theirs, b.Get(key).Description)
	}
	b.picture("description")
	b.follow("[name=replace]")
	assert.Equal(t, "Mine", b.Get(key).Description)
	assert.Zero(t, b.count(".draft"))
	b.follow(".tabs a[href$=history]")
	b.see("main", theirs)

	b.open("asset?edit=yes&key=" + key)
	b.fill("description", "Second thoughts")
	b.follow(".saving [data-discard]")
	assert.Zero(t, b.count("[name=description]"))
	b.open("asset?edit=yes&key=" + key)
	assert.Equal(t, "Mine", b.valueOf("description"))
}

func TestTypingSurvivesAnEndedSession(t *testing.T) {
	withAndWithoutScript(t, func(t *testing.T, b *browser, script bool) {
		const address = "http://127.0.0.1:1/hunter2"
		b.open("webhooks")
		b.fill("url", address)
		b.fill("under", "SHOP.db")
		b.Advance(8 * 24 * time.Hour)
		b.refused("button[value=add]", "no longer signed in")
		assert.NotContains(t, run(b, chromedp.OuterHTML(chromedp.CSS("html"))), "hunter2")
		b.picture(fmt.Sprint("session-", script))

		tab, closeTab := chromedp.NewContext(b.ctx)
		require.NoError(t, chromedp.Do(tab))
		other := &browser{b.site, tab}
		other.open(run(b, chromedp.Evaluate[string](`document.querySelector(".cause a").getAttribute("href")`)))
		other.fill("token", b.token)
		other.follow("button.primary")
		closeTab()

		if script {
			b.press("add")
		} else {
			run(b, chromedp.Reload())
		}
		b.see("#result", "signing secret")
		hooks, err := webhook.New(b.Harvester, webhook.Options{}).List(t.Context())
		require.NoError(t, err)
		require.Len(t, hooks, 1)
		assert.Equal(t, catalog.Key{"shop", "db"}, hooks[0].Under)
	})
}

func TestADraftComesBackAfterSigningInButNotItsSecret(t *testing.T) {
	b := newShop(t, false).browse()
	b.open("webhooks")
	b.fill("url", "http://127.0.0.1:1/hunter2")
	b.fill("under", "shop.none")
	b.click("[name=breaking]")
	b.refused("button[value=add]", "shop.none")
	b.causeBeside("under", "shop.none")
	assert.False(t, b.is(`JSON.stringify([{...sessionStorage}, history.state]).includes("hunter2")`))

	b.Advance(8 * 24 * time.Hour)
	b.open("webhooks")
	b.fill("token", b.token)
	b.follow("button.primary")
	b.see(".draft", "not saved yet")
	assert.Equal(t, "shop.none", b.valueOf("under"))
	assert.True(t, b.is(`document.querySelector("[name=breaking]").checked`))
	assert.True(t, b.is(`document.querySelector("[name=url]").placeholder.startsWith("Type it again")`))
	b.picture("draft")

	b.follow(".who button")
	assert.True(t, b.is(`sessionStorage.length == 0`), "signing out leaves nothing for the next person")
}

func TestSavingOneFormKeepsTheOthers(t *testing.T) {
	b := newShop(t, false).browse()
	b.open("settings")
	b.fill("gone", "7")
	b.click("[name=governed][value=view]")
	b.press("govern")
	b.see(".draft", "not saved yet")
	b.picture("settings")
	b.click("[name=governed][value=table]")
	b.press("save")
	b.press("govern")
	assert.Zero(t, b.count(".draft"))
	settings, err := b.Catalog.Settings(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 7, settings.GoneDays)
	governed, err := b.Catalog.Governed(t.Context())
	require.NoError(t, err)
	assert.ElementsMatch(t, []catalog.Kind{catalog.KindView, catalog.KindTable}, governed)

	b.open("roles")
	b.click(`[aria-label="reader: approve"]`)
	b.click(`[aria-label="steward: change-model"]`)
	b.follow(`[aria-label="Save reader"]`)
	assert.True(t, b.is(`(box => box.checked && !box.defaultChecked)(document.querySelector('[aria-label="steward: change-model"]'))`))
	require.NoError(t, b.control.PutRole(t.Context(), access.Role{Name: access.Steward, Permissions: []catalog.Permission{catalog.ViewAssets}}))
	b.refused(`[aria-label="Save steward"]`, "somebody changed")
	b.picture("roles")
}

func TestADoubleClickOrAReloadMakesOneToken(t *testing.T) {
	withAndWithoutScript(t, func(t *testing.T, b *browser, script bool) {
		b.open("tokens")
		run(b, chromedp.SetValue(chromedp.CSS("[name=user]"), "admin"))
		at := run(b, chromedp.Evaluate[[2]float64](`(box => [box.x + 9, box.y + 9])(document.querySelector("[value=create]").getBoundingClientRect())`))
		for _, clicks := range []int{1, 2} {
			run(b, chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(clicks)))
		}
		b.see("#secret", "stk_")
		secret := b.text("#secret")
		run(b, chromedp.Reload())
		if !script {
			assert.Equal(t, secret, b.text("#secret"))
		}
		tokens, err := b.control.Tokens(t.Context())
		require.NoError(t, err)
		assert.Len(t, tokens, 2, "the administrator's first, and one more")
		assert.True(t, b.signIn(secret).signedIn())
	})
}

func TestAFormThatGotNoAnswerGetsTheFirstOneAgain(t *testing.T) {
	b := newShop(t, false).browse()
	b.open("tokens")
	run(b, chromedp.SetValue(chromedp.CSS("[name=user]"), "admin"))
	b.is(`(real => window.fetch = request => real(request).then(() => Promise.reject(new TypeError("lost"))))(fetch)`)
	b.refused("[value=create]", "did not answer")
	run(b, chromedp.Reload())
	b.see(".draft", "not saved yet")
	b.press("create")
	assert.True(t, b.signIn(b.text("#secret")).signedIn())
	tokens, err := b.control.Tokens(t.Context())
	require.NoError(t, err)
	assert.Len(t, tokens, 2)
}

func TestAFormSentManyTimesIsDoneOnce(t *testing.T) {
	s := newShop(t, true)
	c := s.signIn(s.token)
	form := []string{"do", "create", "user", "admin", "days", "30", "once", hidden(t, "<h1>", "once", c.get("tokens").body)}
	answers := make([]answer, 8)
	var clicks sync.WaitGroup
	for i := range answers {
		clicks.Go(func() { answers[i] = c.post("tokens", form...) })
	}
	clicks.Wait()
	secret := find(t, `id="secret">([^<]+)`, answers[0].body)
	for _, a := range answers {
		assert.Contains(t, a.body, secret)
	}

	other := s.signIn(s.tokenFor("reader", access.Grant{Role: access.Reader})).post("tokens", form...)
	assert.Equal(t, http.StatusForbidden, other.status, "an answer is only for whoever asked")

	s.Advance(time.Hour)
	late := c.post("tokens", form...).body
	assert.Contains(t, late, "That was done already")
	assert.NotContains(t, late, secret)
	tokens, err := s.control.Tokens(t.Context())
	require.NoError(t, err)
	assert.Len(t, tokens, 3, "one for each of the two users, and the one that was asked for")
}

func TestAReloadedClearSaysWhatItCleared(t *testing.T) {
	withAndWithoutScript(t, func(t *testing.T, b *browser, script bool) {
		world := b.Add("erp", catalog.Mark, toy.New("db.s.kept(a)", "db.s.also(a)", "db.s.gone(a)"))
		b.Sync("erp")
		world.Drop("db.s.gone")
		b.Sync("erp")
		b.open("clear")
		b.fill("days", "0")
		b.press("clear")
		first := b.text("#result")
		require.Contains(t, first, "erp.db.s.gone")
		run(b, chromedp.Reload())
		if script {
			assert.Zero(t, b.count("#result"), "the page was only loaded")
		} else {
			assert.Equal(t, first, b.text("#result"))
		}
	})
}

func TestARefusedEditKeepsTheTagsThatAreToGo(t *testing.T) {
	withAndWithoutScript(t, func(t *testing.T, b *browser, _ bool) {
		const key, save = "shop.db.s.orders", "form:has([name=add-tags]) button[value=annotate]"
		b.Tag(key, "draft")
		b.open("asset?edit=yes&key=" + key)
		b.click("label.tag:has([value=draft])")
		b.is(`document.querySelector("[name=add-tags]").value = "x".repeat(5000)`)
		b.refused(save, "")
		b.fill("add-tags", "final")
		b.follow(save)
		assert.Equal(t, []string{"final"}, b.Get(key).Tags)
	})
}

func TestTheTimeZonesStartAtTheBrowsers(t *testing.T) {
	b := newShop(t, false).browse()
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	require.NoError(t, err)
	b.open("source?code=shop")
	assert.Equal(t, "Asia/Tokyo (yours)", b.text("[name=zone] option"))
	assert.Greater(t, b.count("[name=zone] option"), 300)
	b.fill("when", "now and then")
	b.refused("[value=schedule]", "now and then")
	b.causeBeside("when", "Bad schedule")
	b.picture("schedule")
	b.fill("when", "daily 09:00")
	b.press("schedule")
	assert.Equal(t, 1, b.count(`form time[datetime$="T00:00:00Z"]`))

	_, err = b.Harvester.SetSchedule(t.Context(), harvest.Schedule{Source: "shop", When: "hourly"})
	require.NoError(t, err)
	b.open("source?code=shop")
	assert.Empty(t, b.valueOf("zone"), "a schedule in the server's zone stays there")
}
