package pages_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestNoPageNamesAnAssetOutsideAStewardsBranch(t *testing.T) {
	const ofAKind = 12
	s := newSite(t, setup{sample: true})
	_, err := s.Catalog.RequestDeletion(catalog.WithActor(t.Context(), "admin"), rig.Key("shop.main.products"), "")
	require.NoError(t, err)
	c := s.signIn(s.tokenFor("steward", access.Grant{Role: access.Steward, Over: rig.Key("warehouse.dw.core")}))
	outside := regexp.MustCompile(`shop\.main|erp\.FIN|dw\.(mart|staging)|SUPPLIERS|coupons|Top.customers|copy_|daily_rev|sales\.sql`)
	require.Regexp(t, outside, s.signIn(s.token).get(lineageOf("warehouse.dw.core.sales")).body)
	queue := append(plainPages(), "suggestions?q=cus", "suggestions?q=sup", "search?q=customers", "search?q=tag:pii",
		"asset?key=warehouse", "asset?key=warehouse.dw", "asset?key=warehouse.dw.core.sale", "asset?key=warehouse.dw.core.sales")
	seen, kinds, hidden := map[string]bool{}, map[string]int{}, 0
	for ; len(queue) > 0; queue = queue[1:] {
		page := c.get(queue[0])
		assert.Less(t, page.status, http.StatusInternalServerError, queue[0])
		assert.Empty(t, outside.FindString(page.body), queue[0])
		hidden += strings.Count(page.body, "Hidden")
		for _, o := range offersIn(t, queue[0], page.body) {
			if kind := kindOf(o.to); o.form == nil && !seen[o.to] && kinds[kind] < ofAKind && !strings.Contains(o.to, "://") {
				seen[o.to], queue = true, append(queue, o.to)
				kinds[kind]++
			}
		}
	}
	assert.Positive(t, hidden, "the links led to lineage that leaves the branch")
}

func TestAPageShowsNoCodeThatNamesWhatIsHidden(t *testing.T) {
	s := newSite(t, setup{})
	w := s.Add("s", catalog.Mark, toy.New("d.covert.pay(id)", "d.p.v(id)"))
	for _, sql := range []string{"SELECT 1 FROM covert.pay", "SELECT id FROM covert.pay"} { // so that history has both
		w.Thing("d.p.v").Attributes = catalog.Attributes{{Name: catalog.AttrDefinition, Value: sql}}
		s.Sync("s")
	}
	const page = "asset?key=s.d.p.v"
	require.Contains(t, s.signIn(s.token).get(page).body, "covert")
	c := s.signIn(s.tokenFor("steward", access.Grant{Role: access.Steward, Over: rig.Key("s.d.p")}))
	body := c.get(page).body
	assert.Contains(t, body, "(hidden)")
	assert.NotContains(t, body, "covert")
	for _, o := range offersIn(t, page, body) {
		if o.form == nil && !strings.Contains(o.to, "://") {
			assert.NotContains(t, c.get(o.to).body, "covert", o.to)
		}
	}
}
