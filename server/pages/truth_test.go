package pages_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/harvest/federation"
	"github.com/stocktake/stocktake/harvest/federation/record"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

// addTables syncs the source s, with tables d.p.t00 and on of two columns each.
func (s *site) addTables(policy catalog.Policy, n int) *toy.World {
	w := toy.New("d.p.kept(id)")
	for i := range n {
		w.Create(fmt.Sprintf("d.p.t%03d(a, b)", i))
	}
	s.Add("s", policy, w)
	s.Sync("s")
	return w
}

func (s *site) loseTables(policy catalog.Policy, n int) {
	w := s.addTables(policy, n)
	for i := range n {
		w.Drop(fmt.Sprintf("d.p.t%03d", i))
	}
	s.Sync("s")
}

func (s *site) governTables() {
	require.NoError(s.t, s.Catalog.Govern(s.t.Context(), []catalog.Kind{catalog.KindTable}))
}

// become signs the browser in afresh.
func (b *browser) become(token string) {
	b.t.Helper()
	b.follow("form.who button")
	b.fill("token", token)
	b.follow("button.primary")
}

func TestASyncDoesWhatItsPreviewShowedAndTheRunsSaySo(t *testing.T) {
	s := newSite(t, setup{})
	s.loseTables(catalog.Delete, 12)
	b := s.browse()
	b.open("source?code=s")
	b.see("#runs", "36 missing")
	b.click("[name=accept-loss]")
	b.press("preview")
	b.see("#preview", "with the loss accepted")
	assert.Equal(t, 1, b.count("[name=accept-loss]:checked"))
	b.press("sync")
	b.see("#runs tr:first-child:has(.is-succeeded)", "36 deleted")
	b.open("activity")
	b.see("tbody", "s.d.p.t000, s.d.p.t001")
}

func TestAClearCountsEachAssetOnce(t *testing.T) {
	s := newSite(t, setup{})
	s.loseTables(catalog.Mark, 2)
	s.governTables()
	b := s.browse()
	b.open("clear")
	b.fill("days", "0")
	b.click("button[value=count]")
	b.see("#result", "for approval")
	assert.Equal(t, "0 to clear 0 too recent 0 held 6 for approval 0 not yours to delete 0 kept for what they hold",
		strings.Join(strings.Fields(b.text("#result .counts")), " "))
}

func TestRemovingASourceDoesNotCallDeletedWhatWaits(t *testing.T) {
	s := newSite(t, setup{})
	s.addTables(catalog.Mark, 1)
	s.governTables()
	assert.Contains(t, s.signIn(s.token).do("source?code=s", "remove", "policy", "delete"),
		"The 8 assets that only it showed: 5 waiting for approval, 3 kept for what they hold.")
}

func TestAnAddressClaimsNoSuccess(t *testing.T) {
	s := newSite(t, setup{sample: true})
	b := s.browse()
	for _, page := range []string{"inbox?accepted=999", "asset?key=erp&move=999"} {
		b.open(page)
		assert.Zero(t, b.count(".banner.good, [value=undo]"), page)
	}
	b.open("inbox")
	b.press("accept")
	b.see(".banner.good", "The rename is accepted")
	b.press("undo")
	b.see("h2", "Is this a rename?")
	assert.Zero(t, b.count("[value=undo]"))
}

func TestATablesPageLeadsToARequestToDeleteItsColumn(t *testing.T) {
	s := newSite(t, setup{})
	s.addTables(catalog.Mark, 1)
	b := s.browse()
	b.become(s.tokenFor("manager", access.Grant{Role: access.MetadataManager}))
	b.open("asset?key=s.d.p.t000.a&tab=provenance")
	b.click("details:has([value=ask]) > summary")
	b.press("ask")
	b.open("asset?key=s.d.p.t000")
	assert.Equal(t, "A request to delete 1 column waits for approval: a", b.text(".request"))
	b.follow(".request a")
	b.see(".request", "A request to delete it waits for approval.")
}

func TestADeletionIsAskedForAndApprovedByAnother(t *testing.T) {
	s := newSite(t, setup{})
	s.addTables(catalog.Mark, 1)
	manager := s.tokenFor("manager", access.Grant{Role: access.MetadataManager})
	b := s.browse()
	b.become(manager)
	b.open("asset?key=s.d.p.t000&tab=provenance")
	assert.Zero(t, b.count("[value=delete]"))
	b.click("details:has([value=ask]) > summary")
	b.fill("reason", "nobody reads it")
	b.press("ask")
	b.see(".request", "Nobody reads it · asked by manager")
	assert.Zero(t, b.count("[value=approve]"))

	b.become(s.token)
	b.open("asset?key=s.d.p.t000.a")
	b.press("approve")
	b.see(".banner.good", "Deleted 3 assets.")
	b.open("gone?status=deleted")
	assert.Equal(t, 1, b.count("#losses tbody tr"))
	b.see("#losses", "Nobody reads it")
}

func TestTheMissingHaveARowForEachCauseAndPageBothWays(t *testing.T) {
	s := newSite(t, setup{})
	s.loseTables(catalog.Mark, 120)
	b := s.browse()
	b.open("search?status=missing")
	assert.Equal(t, 50, b.count("#losses tbody tr:has(time)"))
	b.see("#losses tbody tr", "Not in the source")
	for _, step := range [][2]string{
		{"next", "t050"}, {"next", "t100"}, {"prev", "t050"}, {"prev", "t000"}, {"next", "t050"}, {"next", "t100"}, {"first", "t000"},
	} {
		b.follow("[rel=" + step[0] + "]")
		require.Equal(t, "s.d.p."+step[1], b.text("#losses tbody a"))
	}
	assert.Zero(t, b.count("[rel=prev], [rel=first]"))
}

// addDoubtfulPairs leaves some pairs of rows to review, in a domain of their own.
func (s *site) addDoubtfulPairs(domain string, n int) {
	c := s.signIn(s.token)
	c.do("domain", "save", "version", "none", "name", domain,
		"field-0", "number", "key-0", "id", "field-1", "name", "key-1", "name", "field-2", "phone", "key-2", "phone", "field-3", "email", "key-3", "email")
	hub, ctx := federation.New(s.Harvester, federation.Options{}), s.t.Context()
	_, err := hub.PutZone(ctx, record.Zone{Name: domain})
	require.NoError(s.t, err)
	for _, side := range []string{"C", "K9283"} {
		adaptor := domain + strings.ToLower(side)
		spec := federation.AdaptorSpec{Name: adaptor, URL: federation.EventsURL, Domain: domain, Zone: domain}
		_, err := hub.AddAdaptor(ctx, spec)
		require.NoError(s.t, err)
		for i := range n {
			name := fmt.Sprintf("%c%cbin %c%cgrove", 'A'+i, 'z'-i, 'Z'-i, 'a'+i)
			values := record.Values{
				"number": fmt.Sprint(side, i), "name": name,
				"phone": fmt.Sprintf("07700 9%02d1%02d", i, 3*i), "email": strings.ReplaceAll(name, " ", "@") + ".example",
			}
			event := record.Event{Op: record.Update, Row: strconv.Itoa(i), Values: values}
			_, err := hub.Send(ctx, adaptor, []record.Event{event}, federation.SendOptions{})
			require.NoError(s.t, err)
		}
	}
	require.Len(s.t, rig.All(s.t, hub.Reviews(ctx, domain, "", 0)), n)
}

func TestTheInboxPagesThroughEveryPair(t *testing.T) {
	s := newSite(t, setup{})
	s.addDoubtfulPairs("client", 9)
	s.addDoubtfulPairs("member", 12)
	b := s.browse()
	b.open("inbox")
	b.see("h2", "21 pairs")
	assert.Equal(t, 20, b.count("[value=merge]"))
	b.follow("[rel=next]")
	assert.Equal(t, 1, b.count("[value=merge]"))
	assert.Equal(t, 1, b.count("[rel=prev]"))
	b.press("apart")
	b.see(".banner.good", "stay apart")
	assert.Equal(t, 20, b.count("[value=merge]"), "a page that is done with leads back")
}

func TestAStaleInboxOverturnsNobody(t *testing.T) {
	s := newSite(t, setup{})
	s.addDoubtfulPairs("client", 1)
	b, colleague := s.browse(), s.signIn(s.tokenFor("colleague", access.Grant{Role: access.Steward}))
	b.open("inbox")
	inbox := colleague.get("inbox").body
	pair := []string{"a", hidden(t, "Are these rows", "a", inbox), "b", hidden(t, "Are these rows", "b", inbox)}
	colleague.do("inbox", "apart", pair...)
	b.click("[value=merge]")
	b.see("[role=alert]", "settled meanwhile, and the two rows are apart")
	assert.Equal(t, http.StatusConflict, colleague.post("inbox", append(pair, "do", "merge")...).status)
	assert.Contains(t, colleague.get("records").body, "2 records from 2 rows")
}

func TestAStewardFindsARenameInTheInbox(t *testing.T) {
	s := newSite(t, setup{sample: true})
	c := s.signIn(s.tokenFor("clerk", access.Grant{Role: access.Steward}))
	assert.Contains(t, c.do("inbox", "accept", "id", hidden(t, "Is this a rename", "id", c.get("inbox").body)), "The rename is accepted")
}
