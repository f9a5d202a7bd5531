package pages_test

import (
	"context"
	"fmt"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/internal/testkit/chromium"
)

// A browser is a tab of Chromium. Its test fails on an exception or a breach of the content policy.
type browser struct {
	*site
	ctx context.Context
}

// browse starts Chromium and signs the administrator in.
func (s *site) browse(more ...chromedp.ExecAllocatorOption) *browser {
	b := &browser{s, chromium.Start(s.t, more...)}
	b.open("./")
	b.fill("token", s.token)
	b.follow("button.primary")
	return b
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	return chromium.Run(b.ctx, b.t, action)
}

func (b *browser) open(page string) {
	b.t.Helper()
	run(b, chromedp.Navigate(b.base+page))
}

func (b *browser) click(selector string) {
	b.t.Helper()
	run(b, chromedp.Click(chromedp.CSS(selector)))
}

// follow clicks something that loads another page.
func (b *browser) follow(selector string) {
	b.t.Helper()
	b.leaveBy(func() { b.click(selector) })
}

func (b *browser) leaveBy(act func()) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](`document.querySelector("main").left = true`))
	act()
	b.await(`!document.querySelector("main").left && document.readyState == "complete"`)
}

// press sends the form of the first button for an action.
func (b *browser) press(action string) {
	b.t.Helper()
	b.follow(fmt.Sprintf("button[value=%q]", action))
}

// refused sends the form of a button, and waits for a cause that says some text.
func (b *browser) refused(selector, text string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](`!document.querySelectorAll(".cause").forEach(cause => cause.classList.add("seen"))`))
	b.click(selector)
	b.see(".cause:not(.seen)", text)
}

func (b *browser) fill(name, text string) {
	b.t.Helper()
	selector := fmt.Sprintf("main [name=%q]", name)
	run(b, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q).value = ""`, selector)))
	run(b, chromedp.SendKeys(chromedp.CSS(selector), text))
}

// await waits until an expression is true, across the loading of pages.
func (b *browser) await(expression string) {
	b.t.Helper()
	if !assert.Eventually(b.t, func() bool {
		met, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("!!("+expression+")"))
		return err == nil && met
	}, time.Minute, 20*time.Millisecond, expression) {
		b.t.Fatal(b.text("body"))
	}
}

// see waits until an element shows some text.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))`, selector, text))
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q).innerText`, selector)))
}

func (b *browser) count(selector string) int {
	b.t.Helper()
	return run(b, chromedp.Evaluate[int](fmt.Sprintf(`document.querySelectorAll(%q).length`, selector)))
}
