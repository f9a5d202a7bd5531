package harvest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestMetaThatIsReadForTheFirstTimeIsNoNews(t *testing.T) {
	r := rig.New(t, nil, harvest.Options{})
	table := r.Add("s", catalog.Mark, toy.New("d.p.t(a, b)")).Thing("d.p.t")
	r.Sync("s")
	said := catalog.Attributes{
		{Name: catalog.AttrMeta, Value: `{"owner":"tax"}`}, {Name: catalog.AttrOwner, Value: "tax"},
	}
	table.Attributes = append(table.Attributes, said[0])
	table.Fields[0].Attributes = append(table.Fields[0].Attributes, said...)
	assert.Empty(t, r.Lines(r.Sync("s")))
	assert.Contains(t, r.Get("s.d.p.t").Attributes, said[0])
	assert.Subset(t, r.Get("s.d.p.t.a").Attributes, said)

	table.Fields[1].Attributes = append(table.Fields[1].Attributes, said...)
	assert.Len(t, r.Lines(r.Sync("s")), 2)
}
