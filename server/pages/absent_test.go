package pages_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestAReportedAbsenceIsNeverShownAsPresent(t *testing.T) {
	s := newSite(t, setup{})
	w := s.Add("s", catalog.Report, toy.New("d.p.orders(id)", "d.p.carts(id)"))
	w.Thing("d.p.carts").References = []catalog.Reference{{From: catalog.Name{Path: toy.Place("d.p.orders")}, Relation: catalog.Flows}}
	s.Sync("s")
	w.Drop("d.p.carts")
	s.Sync("s")
	c := s.signIn(s.token)
	assert.NotContains(t, c.get("asset?key=s.d.p.carts").body, "is-present")
	for _, page := range []string{
		"asset?key=s.d.p.carts", "asset?key=s.d.p", "search?q=carts", "search?status=missing",
		"asset?key=s.d.p.orders&tab=impact", "asset?key=s.d.p.orders&tab=lineage",
	} {
		assert.Contains(t, c.get(page).body, "is-absent", page)
	}
}

func TestADeletedTableThatLinksStillNameSaysSo(t *testing.T) {
	s := newSite(t, setup{})
	w := s.Add("s", catalog.Mark, toy.New("d.p.orders(id)", "d.p.carts(id)"))
	w.Thing("d.p.carts").References = []catalog.Reference{{From: catalog.Name{Path: toy.Place("d.p.orders")}, Relation: catalog.Flows}}
	s.Sync("s")
	_, err := s.Catalog.Delete(t.Context(), rig.Key("s.d.p.orders"))
	require.NoError(t, err)
	assert.Contains(t, s.signIn(s.token).get("asset?key=s.d.p.orders").body, "was deleted, and links still name it")
}
