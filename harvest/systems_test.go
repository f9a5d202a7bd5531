package harvest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestSystemsOnOneServerKeepTheirOwnAssets(t *testing.T) {
	r := newRig(t)
	for _, code := range []string{"one", "two"} {
		r.Add(code, catalog.Delete, toy.New("d.p.t(id)")).Roam = true
	}
	r.Sync("one")
	r.Tag("one.d.p.t", "gold")
	before := r.Assets("one")

	assert.Equal(t, []string{"add two", "add two.d", "add two.d.p", "add two.d.p.t", "add two.d.p.t.id"}, r.Lines(r.Sync("two")))
	assert.Equal(t, before, r.Assets("one"))
	assert.Empty(t, r.Lines(r.Sync("one")))

	r.Worlds["two"].Rename("d", "e")
	assert.Equal(t, []string{"rename two.e"}, r.Lines(r.Sync("two")))
	assert.Equal(t, before, r.Assets("one"))
}

func TestSwappedDatabasesKeepCurationOnTheName(t *testing.T) {
	for _, retired := range []string{"backup", "shop_old"} { // read before shop, and after it
		t.Run(retired, func(t *testing.T) {
			r := newRig(t)
			w := r.Add("s", catalog.Delete, toy.New("shop.p.t(id)", "shop_new.p.t(id)"))
			r.Sync("s")
			live := r.Tag("s.shop.p.t", "gold")
			w.Rename("shop", retired)
			w.Rename("shop_new", "shop")
			r.Sync("s")
			assert.Equal(t, live.ID, r.Get("s.shop.p.t").ID)
			assert.Empty(t, r.Get("s."+retired+".p.t").Tags)
		})
	}
}
