package pages_test

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/connector/mysql"
	"github.com/stocktake/stocktake/connector/postgres"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/csvfile"
	"github.com/stocktake/stocktake/harvest/federation/mysqltable"
	"github.com/stocktake/stocktake/harvest/federation/pgtable"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/testkit/mysqltest"
	"github.com/stocktake/stocktake/internal/testkit/pgtest"
	"github.com/stocktake/stocktake/server"
	"github.com/stocktake/stocktake/server/webhook"
)

// A bank is a browser on a site with the domain customer and the zone bank.
type bank struct {
	*browser
	hub *federation.Hub
}

func newBank(t *testing.T) bank {
	s := newSite(t, setup{drivers: []federation.Driver{
		pgtable.New(postgres.Connector{}), mysqltable.New(mysql.Connector{}), csvfile.New(),
	}})
	_, err := s.hub.PutDomain(t.Context(), "customer", []record.Field{
		{Name: "name", Key: "name"}, {Name: "email", Key: "email"}, {Name: "phone", Key: "phone"},
		{Name: "number", Key: "id"}, {Name: "city"},
	})
	require.NoError(t, err)
	_, err = s.hub.PutZone(t.Context(), record.Zone{Name: "bank"})
	require.NoError(t, err)
	return bank{s.browse(), s.hub}
}

func (b bank) add(name, url string) {
	spec := federation.AdaptorSpec{Name: name, URL: url, Domain: "customer", Zone: "bank", Mode: record.Standard}
	_, err := b.hub.AddAdaptor(b.t.Context(), spec)
	require.NoError(b.t, err)
}

func (b bank) rule(direction record.Direction, effect record.Effect, fields ...string) {
	rule := record.Rule{Zone: "bank", Direction: direction, Effect: effect, Fields: fields}
	_, err := b.hub.AddRule(b.t.Context(), rule)
	require.NoError(b.t, err)
}

// put sends a row, and returns the page of its record.
func (b bank) put(adaptor, row string, values record.Values) string {
	events := []record.Event{{Op: record.Update, Row: row, Values: values}}
	outcome, err := b.hub.Send(b.t.Context(), adaptor, events, federation.SendOptions{})
	require.NoError(b.t, err)
	return "record?id=" + string(outcome.Entities[0])
}

// confirm presses a button that is folded away.
func (b bank) confirm(action string) {
	b.t.Helper()
	b.click(fmt.Sprintf("details:has(button[value=%q]) > summary", action))
	b.press(action)
}

// look checks that the page fits a phone and shows nothing meant for a program. It saves pictures
// as TestEveryPageFitsItsScreen does.
func (b bank) look(name string) {
	b.t.Helper()
	assert.NotRegexp(b.t, `\{\w+:|\{"\w+":"|\[\S+ \S+\]|%!|prior [-+]|score \d`, b.text("main"), name)
	for _, width := range []int64{390, 1280} {
		run(b.browser, chromedp.EmulateViewport(width, 760))
		fits := run(b.browser, chromedp.Evaluate[bool]("document.documentElement.scrollWidth <= innerWidth"))
		assert.True(b.t, fits, name)
		if dir := os.Getenv("STOCKTAKE_SCREENS"); dir != "" {
			file := filepath.Join(dir, fmt.Sprintf("bank-%s-%d.png", name, width))
			require.NoError(b.t, os.WriteFile(file, run(b.browser, chromedp.FullScreenshot(100)), 0o600))
		}
	}
}

func TestAChangeGoesFromPostgreSQLToMariaDBByThePages(t *testing.T) {
	crm, maria := pgtest.Shared(t).NewDatabase(t), mysqltest.Fresh(t)
	crm.Exec(t, `CREATE TABLE people (id int PRIMARY KEY, name text, email text, tel text, number text, city text);
		INSERT INTO people VALUES (1, 'Robin Ashgrove', NULL, '07700 900123', 'C1', 'Leeds'),
			(2, 'Imogen Thorne', NULL, '07700 900777', 'C2', 'Leeds')`)
	maria.NewDatabase(t, "lending", `CREATE TABLE borrowers (id int AUTO_INCREMENT PRIMARY KEY,
			name text, phone text, number text, city varchar(8), town text);
		INSERT INTO borrowers VALUES (7, 'Robin Ashgrove', '07700 900123', 'C1', 'Leeds', NULL),
			(8, 'Imogen Thorne', '07700 900777', 'C2', 'Leeds', NULL)`)
	b := newBank(t)

	b.open("adaptor-form")
	b.fill("name", "crm")
	b.fill("url", crm.URL())
	b.fill("column-phone", "tel")
	b.refused("button[value=save]", "table")
	assert.Equal(t, 1, b.count("[name=table][aria-invalid]"))
	b.fill("table", "people")
	b.look("form")
	b.press("save")
	assert.Equal(t, "name email phone as tel number city",
		strings.Join(strings.Fields(b.text("#setup dd:has(.tag)")), " "),
		"renaming one column keeps the other fields")
	b.press("scan")
	b.see(".banner.good", "Read 2 rows")
	b.confirm("standard")

	b.open("adaptor-form")
	b.fill("name", "loans")
	b.fill("url", maria.URL("lending"))
	b.fill("table", "borrowers")
	b.click("[name=holds][value=email]")
	b.press("save")
	b.press("scan")
	b.rule(record.Outbound, record.Allow)
	b.rule(record.Inbound, record.Allow)
	b.rule(record.Inbound, record.Deny, "phone")
	const update = "table.flow tbody tr:nth-child(2) "
	b.open("domain?name=customer")
	b.see(update, "the adaptor loans is in discovery")
	b.open("adaptor?name=loans")
	b.confirm("standard")
	b.open("domain?name=customer")
	assert.Equal(t, []string{"name", "number", "city"}, strings.Fields(b.text(update+".passes")))
	assert.Regexp(t, `^\s*phone\s+rule 3 of zone bank denies it`, b.text(update+".withheld"))
	b.look("flows")

	crm.Exec(t, `UPDATE people SET city = 'York' WHERE id = 1;
		UPDATE people SET city = 'Kingston upon Hull' WHERE id = 2;
		INSERT INTO people (id, name) VALUES (3, 'Wilfred Okonkwo')`)
	b.open("adaptor?name=crm")
	b.press("pause")
	b.press("dry-run")
	assert.Equal(t, 2, b.count("#result .is-succeeded"))
	b.see("#result .withheld", "could not be told from a duplicate")
	b.see("#withheld", "None that")
	b.look("dry-run")
	b.open("adaptor?name=loans")
	b.see("#outbox", "Nothing waits")

	b.open("adaptor?name=crm")
	b.press("resume")
	b.press("scan")
	b.see("#withheld tbody", "1 create")
	b.see("#withheld tbody", "could not be told from a duplicate")
	b.look("withheld")
	b.open("adaptor?name=loans")
	assert.Equal(t, 2, b.count("#outbox tbody tr"))
	b.press("deliver")
	assert.Equal(t, 1, b.count("#outbox .is-failed"), "the longer name does not fit its column")
	assert.Zero(t, b.count(".banner.good"))
	b.look("outbox")
	b.confirm("discard")
	b.see("#outbox", "Nothing waits")
	assert.Zero(t, b.count(".banner.bad"))
	assert.Equal(t, "York,Leeds", cities(t, maria))

	for _, name := range []string{"crm", "loans"} {
		b.open("adaptor-form?name=" + name)
		b.press("save")
		b.see("h1", "standard") // a save that changes nothing starts no discovery
	}
	b.follow("a[href^=adaptor-form]")
	assert.NotContains(t, run(b.browser, chromedp.Evaluate[string]("document.body.innerHTML")), maria.Password)
	b.fill("column-city", "town")
	_, err := b.hub.SetAdaptor(t.Context(), federation.AdaptorSpec{Name: "loans", ChangeVersion: 3, Priority: new(9)})
	require.NoError(t, err)
	b.refused("button[value=save]", "somebody changed the adaptor loans")
	b.see(".conflict", "Priority")
	b.follow("button[name=replace]")
	b.see("#setup", "city as town")
	b.see("#setup dd:last-child", "email")
	b.press("scan")
	b.see(".banner.good", "Read 2 rows") // so the password was kept
}

func cities(t *testing.T, maria *mysqltest.Server) string {
	c := mysql.Connector{}
	config, err := c.Parse(maria.URL("lending"))
	require.NoError(t, err)
	config, err = c.Describe().Complete(config)
	require.NoError(t, err)
	db, err := c.OpenDB(t.Context(), config)
	require.NoError(t, err)
	defer db.Close()
	var all sql.NullString
	row := db.QueryRowContext(t.Context(), "SELECT GROUP_CONCAT(city ORDER BY id) FROM lending.borrowers")
	require.NoError(t, row.Scan(&all))
	return all.String
}

func TestAFileCutToItsHeaderIsNoSuccess(t *testing.T) {
	b, path := newBank(t), filepath.Join(t.TempDir(), "customers.csv")
	keep := func(rows int) {
		text := "id,name,email,phone,number,city\n"
		for i := range rows {
			text += fmt.Sprintf("%d,,,,C%d,Leeds\n", i, 100+i)
		}
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	keep(16)
	b.add("file", "csv:"+path)
	b.open("adaptors")
	b.press("scan")
	keep(2)
	b.press("scan")
	b.see(".banner.warn", "14 rows went at once")
	keep(0)
	b.click(".banner .confirm summary")
	b.refused("button[value=accept-loss]", "16 rows are gone now")

	b.open("adaptors")
	b.press("scan")
	b.see(".banner.warn", "16 rows went at once")
	b.see("main", "16 rows in records")
	assert.Zero(t, b.count(".banner.good"))
	b.look("absent")
	b.confirm("accept-loss")
	b.see(".banner.good", "Took 16 rows for deleted")
	assert.Zero(t, b.count(".banner.warn"))
}

func TestRecordsAreExplainedMergedAndUndone(t *testing.T) {
	b := newBank(t)
	b.add("crm", federation.EventsURL)
	b.add("shop", federation.EventsURL)
	b.put("crm", "1", record.Values{"number": "C1"})
	b.put("crm", "2", record.Values{
		"number": "C1", "name": "Robin Ashgrove", "email": "robin.ashgrove@example.org", "phone": "07700 900123",
	})
	robin := b.put("shop", "5", record.Values{
		"name": "Robin Ashgrowe", "email": "robin.ashgrowe@example.org", "phone": "07700 900132",
	})
	b.put("shop", "6", record.Values{"name": "Imogen Thorne"})
	b.rule(record.Outbound, record.Allow)
	b.rule(record.Inbound, record.Allow)

	b.open("adaptor?name=shop")
	b.fill("events", `{"op": "update", "row": "5", "values": {"city": "York"}}`)
	b.press("try-events")
	b.see("#result", "linked only by a score")

	b.open(robin)
	assert.Regexp(t, `to crm, row 2\s+Similar name, email and phone`, b.text(".reason:has(.is-score)"))
	b.look("record")
	b.follow("a[href*=with]")
	b.fill("text", "Imogen Thorne")
	b.press("find")
	b.look("choose")
	b.follow("a[href^=merge]")
	b.look("merge")
	b.press("merge")
	b.see(".banner.good", "no longer fits 1 row that only a score had linked")
	b.see("#decisions", "shop, row 6")
	b.look("merged")
	b.confirm("undo-decision")
	assert.Zero(t, b.count("#decisions"))
	b.open(b.put("shop", "5", nil))
	b.see("h1", "in 3 rows")

	b.confirm("split")
	b.open("records")
	b.follow("a[href^=decisions]")
	assert.Equal(t, 2, b.count("#decisions tbody tr"))
	b.look("decisions")
	b.confirm("undo-decision")
	// The rows stand in any order. Splitting off the one that linked the other two leaves three records.
	if b.count("#decisions tbody tr") == 1 {
		b.see("#decisions", "crm, row 2")
		b.confirm("undo-decision")
	}
	b.see("main", "Nobody has decided")
	b.open(b.put("shop", "5", nil))
	b.see("h1", "in 3 rows")
	b.press("confirm")
	b.see("#decisions", "the same")

	_, err := b.Catalog.Configure(t.Context(), func(s *catalog.Settings) { s.GoneDays = 7 })
	require.NoError(t, err)
	b.open("activity")
	b.see("main", "gone after 7 days")
	b.see("main", "rule 2: allow inbound creates and updates of any field from any zone")
	b.look("activity")
}

func TestAZonesStewardsAreCheckedAndOnlyTheyAreOfferedItsDecisions(t *testing.T) {
	b := newBank(t)
	clerk := b.signIn(b.tokenFor("clerk", access.Grant{Role: access.Steward}))
	other := b.signIn(b.tokenFor("other", access.Grant{Role: access.Steward}))
	b.tokenFor("analyst", access.Grant{Role: access.Reader})
	b.open("zones")
	b.fill("zone", "lending")
	b.fill("stewards", "clerk, clrek, analyst")
	b.refused("button[value=save]", "is called clrek or analyst")
	assert.Equal(t, 1, b.count("[name=stewards][aria-invalid]"))
	b.look("stewards")
	b.click("[name=anyway]")
	b.press("save")
	assert.Equal(t, 2, b.count("#zone-lending .is-off"))

	_, err := b.hub.PutZone(t.Context(), record.Zone{Name: "bank", Stewards: []catalog.Actor{"clerk"}})
	require.NoError(t, err)
	b.add("crm", federation.EventsURL)
	b.put("crm", "1", record.Values{"number": "C1"})
	page := b.put("crm", "2", record.Values{"number": "C1"})
	for offer, at := range map[string]string{"Split it off": page, "Merge with another": page, "Add a rule": "zones"} {
		assert.Contains(t, clerk.get(at).body, offer)
		assert.NotContains(t, other.get(at).body, offer)
	}
	assert.NotContains(t, clerk.get("adaptor?name=crm").body, `name="do"`)
	assert.Equal(t, http.StatusForbidden, clerk.get("adaptor-form").status)
}

// countingTransport shows that requests go by the client that the server was given.
type countingTransport struct{ requests atomic.Int32 }

func (c *countingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	return http.DefaultTransport.RoundTrip(r)
}

func TestAWebhookIsTestedAndShowsItsLastDelivery(t *testing.T) {
	var secret atomic.Pointer[string]
	var tests, status atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		delivery, err := webhook.Verify(*secret.Load(), r.Header, body, time.Now())
		if assert.NoError(t, err) && delivery.Test {
			tests.Add(1)
		}
		w.WriteHeader(int(status.Load()))
	}))
	defer receiver.Close()
	transport := new(countingTransport)
	options := webhook.Options{Interval: 20 * time.Millisecond, HTTPClient: &http.Client{Transport: transport}}
	b := bank{browser: newSite(t, setup{options: server.Options{Webhooks: options}}).browse()}
	hooks := webhook.New(b.Harvester, options)
	added, err := hooks.Add(t.Context(), receiver.URL, webhook.Filter{})
	require.NoError(t, err)
	secret.Store(&added.Secret)

	status.Store(http.StatusNotFound)
	b.open("webhooks")
	b.refused("button[value=test]", "answered with status 404")
	status.Store(http.StatusNoContent)
	b.press("test")
	b.see(".banner.good", "took the test")
	b.see("tbody", "none recorded")
	assert.EqualValues(t, 2, tests.Load())
	assert.EqualValues(t, 2, transport.requests.Load())

	_, err = b.Catalog.Put(t.Context(), catalog.AssetSpec{Key: catalog.Key{"billing"}, Kind: "service"})
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		all, _ := hooks.List(t.Context())
		return len(all) == 1 && all[0].Delivered != 0
	}, time.Minute, 20*time.Millisecond)
	b.open("webhooks")
	assert.Regexp(t, `\staken 1 change, `, b.text("tbody"))
	b.look("webhook")
}
