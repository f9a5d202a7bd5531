package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

func TestAColumnKeepsItsDefinitionThroughARename(t *testing.T) {
	w := newWriter(t)
	model := w.Add("dbt", catalog.Mark, toy.New("p.models.customer(email)")).Thing("p.models.customer")
	model.Kind, model.Fields[0].Attributes = "model", catalog.Attributes{{Name: catalog.AttrTags, Value: "pii"}}
	model.Attributes = catalog.Attributes{{Name: catalog.AttrMeta, Value: `{"owner":["crm","ops"]}`}, {Name: catalog.AttrOwner, Value: "crm, ops"}}
	model.References = []catalog.Reference{{To: catalog.Name{Key: rig.Key("s.d.p.customer")}, Relation: catalog.Flows, Defines: true}}
	w.Sync("dbt")
	assert.Equal(t, []string{"crm", "ops"}, w.Get("s.d.p.customer").Shown().Owners)

	customer := w.world.Thing("d.p.customer")
	customer.Fields[1].Name = "mail"
	assert.Equal(t, 1, w.Sync("s").Renamed)
	assert.Equal(t, []string{"pii"}, w.Get("s.d.p.customer.mail").Shown().Tags)

	customer.AddColumn("email")
	w.Sync("s")
	assert.Empty(t, w.Get("s.d.p.customer.mail").Shown().Tags, "the definition is now another's")
}

func TestATagSpreadsToAGeneratedColumn(t *testing.T) {
	w := newWriter(t)
	table := w.world.Create("d.p.g(email, lower, folded, label)")
	for i, expression := range map[int]string{2: `lower(("Email")::text)`, 3: `'email' || lower`} {
		table.Fields[i].Attributes = catalog.Attributes{{Name: catalog.AttrGeneratedAs, Value: expression}}
	}
	w.Sync("s")
	for column, tag := range map[string]string{"email": "pii", "lower": "bound"} {
		w.ok(w.Catalog.SetTag(t.Context(), catalog.Tag{Name: tag, Spread: true}))
		w.write("g."+column, catalog.Annotation{Tags: adding(tag)})
	}
	assert.Equal(t, []string{"pii"}, w.Get("s.d.p.g.folded").Shown().Tags)
	assert.Equal(t, []string{"bound"}, w.Get("s.d.p.g.label").Shown().Tags)
}
