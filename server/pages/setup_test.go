package pages_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/harvest"
	fake "github.com/stocktake/stocktake/internal/testkit/fake/snowflake"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestFederationIsSetUpFromNothing(t *testing.T) {
	s := newSite(t, setup{})
	c := s.signIn(s.token)
	form := []string{"version", "none", "name", "customer"}
	keys := regexp.MustCompile(`<option>(\w+)`).FindAllStringSubmatch(find(t, `name="key-0"(.*?)</select>`, c.get("domain").body), -1)
	require.NotEmpty(t, keys)
	for i, key := range keys {
		form = append(form, fmt.Sprint("field-", i), "f_"+key[1], fmt.Sprint("key-", i), key[1])
	}
	assert.Equal(t, len(keys)+5, strings.Count(c.do("domain", "more", form...), `name="field-`))
	assert.Contains(t, c.do("domain", "save", form...), "Saved customer:v1.")
	assert.Contains(t, c.post("domain", append(form, "do", "save")...).body, "There is a domain customer already")

	c.do("zones", "save", "version", "none", "zone", "sales", "stewards", "clerk", "anyway", "yes")
	assert.Equal(t, http.StatusConflict, c.post("zones", "do", "save", "version", "none", "zone", "sales").status)
	refused := c.post("adaptor-form", "do", "save", "name", "crm", "url", "nothing://u:hunter2@h", "password", "hunter2",
		"domain", "customer", "zone", "sales", "holds", "f_id")
	assert.Equal(t, http.StatusUnprocessableEntity, refused.status)
	assert.NotContains(t, refused.body, "hunter2")
	for _, name := range []string{"crm", "shop"} {
		c.do("adaptor-form", "save", "name", name, "url", "events:", "domain", "customer", "zone", "sales",
			"holds", "f_id", "holds", "f_name")
		c.do("adaptors", "standard", "adaptor", name, "version", "1")
	}

	clerk, other := s.signIn(s.tokenFor("clerk", access.Grant{Role: access.Steward})), s.signIn(s.tokenFor("other", access.Grant{Role: access.Steward}))
	assert.Equal(t, http.StatusForbidden, other.post("zones", "do", "add-rule", "of", "sales", "direction", "inbound").status)
	clerk.do("zones", "add-rule", "of", "sales", "direction", "inbound")
	zones := clerk.do("zones", "add-rule", "of", "sales", "direction", "outbound", "fields", "f_name", "op", "update")
	assert.Equal(t, 2, strings.Count(clerk.get("domain?name=customer").body, ">in part<"))
	clerk.do("zones", "remove-rule", "id", hidden(t, "inbound", "id", zones))
	assert.NotContains(t, clerk.get("domain?name=customer").body, ">in part<")

	c.do("domain?name=customer", "retrain")
	c.do("adaptors", "remove", "adaptor", "crm")
	assert.Contains(t, c.do("adaptors", "remove", "adaptor", "shop"), "No adaptors yet")
	assert.Contains(t, c.do("zones", "remove", "zone", "sales"), "No zones yet")
	assert.Contains(t, c.do("domain?name=customer", "remove"), "No domains yet")
}

func TestAWebhookShowsItsSecretOnceAndItsPathNever(t *testing.T) {
	s := newSite(t, setup{})
	s.Add("shop", catalog.Mark, toy.New())
	c := s.signIn(s.token)
	added := c.do("webhooks", "add", "url", "http://127.0.0.1:1/hunter2", "breaking", "yes", "op", "delete", "under", "shop")
	secret, listed := find(t, `id="secret">([^<]+)`, added), c.get("webhooks").body
	assert.NotContains(t, added+listed, "hunter2")
	assert.NotContains(t, listed, secret[:12])
	assert.Contains(t, listed, `breaking changes <span class="tag">delete</span> under <span class="key">shop</span>`)
	assert.Contains(t, c.do("webhooks", "remove", "id", hidden(t, "<tbody>", "id", listed)), "None yet")
}

// addSnowflake syncs a fake account as the source sf, and tags one of its columns in the catalogue.
func (s *site) addSnowflake() {
	account := fake.Start()
	s.t.Cleanup(account.Close)
	account.Put(fake.Table{Database: "D", Schema: "S", Name: "T", Columns: fake.Columns("A")})
	account.CreateTag(fake.TagName{"GOV", "TAGS", "PII"})
	s.Put(harvest.Spec{Code: "sf", URL: account.URL()})
	s.Sync("sf")
	s.Tag("sf.D.S.T.A", "pii")
}

func TestTagsArePushedAfterAPreview(t *testing.T) {
	s := newSite(t, setup{})
	s.addSnowflake()
	c := s.signIn(s.token)
	page := find(t, `href="(tags[^"]*)"`, c.get("source?code=sf").body)
	opened := c.do(page, "add", "from", "tag", "match", "pii", "tag", "gov.tags.pii", "value", "yes")
	assert.NotContains(t, opened, `value="push"`)
	assert.Contains(t, c.do(page, "preview"), "make 1 change")
	assert.Contains(t, c.do(page, "push"), "<ins>yes</ins>")
	assert.Contains(t, c.do(page, "preview"), "make 0 changes")

	now := c.do(page, "add", "from", "owner", "tag", "gov.tags.owner")
	assert.Contains(t, c.post(page, "do", "remove", "position", "1", "version", hidden(t, "<tbody>", "version", opened)).body, "Nothing was saved")
	assert.NotContains(t, c.do(page, "remove", "position", "1", "version", hidden(t, "<tbody>", "version", now)), "GOV.TAGS.PII")
}
