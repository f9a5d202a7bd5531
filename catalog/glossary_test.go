package catalog_test

import (
	"bytes"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

type writer struct {
	*rig.Rig
	t     *testing.T
	world *toy.World
}

func newWriter(t *testing.T) writer {
	w := writer{Rig: rig.New(t, nil, harvest.Options{}), t: t}
	w.world = w.Add("s", catalog.Mark, toy.New("d.p.orders(id, total)", "d.p.customer(id, email)", "d.p.categories(id)"))
	w.Sync("s")
	return w
}

func (w writer) write(key string, edit catalog.Annotation) catalog.Asset {
	asset, err := w.Catalog.Annotate(w.t.Context(), rig.Key("s.d.p."+key), edit)
	require.NoError(w.t, err)
	return asset
}

func adding(labels ...string) catalog.ListEdit { return catalog.ListEdit{Add: labels} }

func (w writer) ok(_ any, err error) {
	w.t.Helper()
	require.NoError(w.t, err)
}

func refusal(_ any, err error) error { return err }

func TestLetterCaseAndSynonymsMakeNoSecondLabel(t *testing.T) {
	w, ctx := newWriter(t), t.Context()
	w.write("orders", catalog.Annotation{Tags: adding("PII", "pii", "Sales, EMEA"), Terms: adding("Order"), Owners: adding("Ops", "ops")})
	w.ok(w.Catalog.SetTerm(ctx, catalog.GlossaryTerm{Name: "ORDER", Definition: "A sale", Synonyms: []string{"purchase", "order"}}))
	second := w.write("customer.email", catalog.Annotation{Tags: adding(" pii "), Terms: adding("Purchase")})
	assert.Equal(t, []string{"PII"}, second.Tags)
	assert.Equal(t, []string{"Order"}, second.Terms)
	assert.Equal(t, []string{"Ops"}, w.Get("s.d.p.orders").Owners)

	terms, err := w.Catalog.Terms(ctx)
	require.NoError(t, err)
	assert.Equal(t, []catalog.GlossaryTerm{{Name: "Order", Definition: "A sale", Synonyms: []string{"purchase"}, Count: 2}}, terms)
	tags, err := w.Catalog.Tags(ctx)
	require.NoError(t, err)
	assert.Equal(t, []catalog.Tag{{Name: "PII", Count: 2}, {Name: "Sales, EMEA", Count: 1}}, tags)

	misses, err := w.Catalog.NearMisses(ctx, catalog.Filter{
		{Field: "tag", Value: "pi"}, {Field: "tag", Value: "pii"}, {Field: "term", Value: "purchase"}, {Field: "owner", Value: "opps"},
	})
	require.NoError(t, err)
	assert.Equal(t, []catalog.NearMiss{{"tag", "pi", "PII"}, {"term", "purchase", "Order"}, {"owner", "opps", "Ops"}}, misses)
	assert.Empty(t, w.write("orders", catalog.Annotation{Terms: catalog.ListEdit{Remove: []string{"PURCHASE"}}}).Terms)
}

func TestANearMissIsFoundAmongManyLabelsOnFewRecords(t *testing.T) {
	w := newWriter(t)
	for n := range 40 {
		w.world.Create("d.p.t" + strconv.Itoa(n) + "(id)")
	}
	w.Sync("s")
	for n := range 40 {
		w.write("t"+strconv.Itoa(n)+".id", catalog.Annotation{Tags: adding("common")})
	}
	w.write("t27.id", catalog.Annotation{Tags: adding("restricted")})
	assert.ErrorContains(t, refusal(w.Catalog.Tag(t.Context(), "restriced")), "did you mean restricted?")
}

func TestRenamingAndMergingReachDeletedAssetsAndHistory(t *testing.T) {
	w, ctx := newWriter(t), t.Context()
	w.write("orders.total", catalog.Annotation{Tags: adding("secret", "private"), Terms: adding("Turnover")})
	w.write("customer", catalog.Annotation{Terms: adding("Turnover", "Revenue"), StoppedTags: adding("secret")})
	w.world.Drop("d.p.orders")
	w.Sync("s")
	w.ok(w.Catalog.Delete(ctx, rig.Key("s.d.p.orders")))
	w.ok(w.Catalog.SetTerm(ctx, catalog.GlossaryTerm{Name: "Turnover", Definition: "Money in", Owners: []string{"finance"}}))
	w.ok(w.Catalog.SetTerm(ctx, catalog.GlossaryTerm{Name: "Net", Parent: "turnover"}))

	assert.ErrorIs(t, refusal(w.Catalog.RenameTerm(ctx, "Turnover", "revenue")), catalog.ErrConflict)
	assert.ErrorContains(t, refusal(w.Catalog.MergeTerms(ctx, "Turnover", "Revenu")), "did you mean Revenue?")
	merged, err := w.Catalog.MergeTerms(ctx, "turnover", "revenue")
	require.NoError(t, err)
	assert.Equal(t, catalog.GlossaryTerm{Name: "Revenue", Definition: "Money in", Synonyms: []string{"Turnover"}, Owners: []string{"finance"}}, merged)
	w.ok(w.Catalog.RenameTerm(ctx, "Revenue", "REVENUE"))
	w.ok(w.Catalog.RenameTag(ctx, "secret", "restricted"))
	w.ok(w.Catalog.Restore(ctx, rig.Key("s.d.p.orders")))
	w.ok(w.Catalog.MergeTags(ctx, "private", "restricted"))

	total, customer := w.Get("s.d.p.orders.total"), w.Get("s.d.p.customer")
	assert.Equal(t, [][]string{{"restricted"}, {"REVENUE"}, {"REVENUE"}, {"restricted"}},
		[][]string{total.Tags, total.Terms, customer.Terms, customer.StoppedTags})
	net, err := w.Catalog.Term(ctx, "net")
	require.NoError(t, err)
	assert.Equal(t, "REVENUE", net.Parent)
	assert.Equal(t, []string{"restricted"}, w.write("categories", catalog.Annotation{Tags: adding("Secret")}).Tags, "the old name leads to the new")
	history, err := w.Catalog.History(ctx, total.Key)
	require.NoError(t, err)
	last := history[len(history)-1]
	assert.Equal(t, []string{"private, restricted", "restricted", "the tag was merged"}, []string{last.Old, last.New, last.Reason})
}

func TestTermsMakeNoCircle(t *testing.T) {
	w, ctx := newWriter(t), t.Context()
	for _, term := range []catalog.GlossaryTerm{{Name: "a"}, {Name: "b", Parent: "A"}, {Name: "c", Parent: "b"}} {
		w.ok(w.Catalog.SetTerm(ctx, term))
	}
	assert.ErrorIs(t, refusal(w.Catalog.SetTerm(ctx, catalog.GlossaryTerm{Name: "a", Parent: "c"})), catalog.ErrInvalid)
	assert.ErrorIs(t, refusal(w.Catalog.SetTerm(ctx, catalog.GlossaryTerm{Name: "d", Parent: "nothing"})), catalog.ErrNotFound)
	assert.ErrorIs(t, refusal(w.Catalog.SetTerm(ctx, catalog.GlossaryTerm{Name: "a"}, catalog.NoVersion)), catalog.ErrConflict)
	w.ok(w.Catalog.MergeTerms(ctx, "a", "c"))
	terms, err := w.Catalog.Terms(ctx)
	require.NoError(t, err)
	assert.Equal(t, []catalog.GlossaryTerm{{Name: "b", Parent: "c"}, {Name: "c", Synonyms: []string{"a"}}}, terms)
}

func TestWhatIsInUseIsRemovedOnlyByForce(t *testing.T) {
	w, ctx := newWriter(t), t.Context()
	w.ok(w.Catalog.SetProperty(ctx, catalog.Property{Name: "tier", Type: catalog.TypeNumber}))
	before := w.write("orders.id", catalog.Annotation{Tags: adding("x"), Terms: adding("x"), Properties: catalog.Properties{"TIER": catalog.NumberValue(2)}})
	for _, force := range []bool{false, true} {
		options := catalog.RemoveOptions{Force: force}
		for _, err := range []error{
			refusal(w.Catalog.RemoveTag(ctx, "X", options)), refusal(w.Catalog.RemoveTerm(ctx, "X", options)), refusal(w.Catalog.RemoveProperty(ctx, "Tier", options)),
		} {
			if force {
				require.NoError(t, err)
			} else {
				require.ErrorIs(t, err, catalog.ErrConflict)
				require.Equal(t, before, w.Get("s.d.p.orders.id"))
			}
		}
	}
	assert.Equal(t, catalog.Curation{Tags: []string{}, Owners: []string{}, Terms: []string{}}, w.Get("s.d.p.orders.id").Curation)
}

func TestPropertiesAreCheckedAndConverted(t *testing.T) {
	w, ctx := newWriter(t), t.Context()
	tier := catalog.Property{Name: "tier", Type: catalog.TypeText, Kinds: []catalog.Kind{catalog.KindTable}}
	w.ok(w.Catalog.SetProperty(ctx, tier))
	set := func(key, name, text string) error {
		return refusal(w.Catalog.Annotate(ctx, rig.Key("s.d.p."+key), catalog.Annotation{Properties: catalog.Properties{name: catalog.TextValue(text)}}))
	}
	assert.ErrorContains(t, set("orders", "teir", "1"), "did you mean tier?")
	assert.ErrorContains(t, set("orders.id", "tier", "1"), "not for a column")
	require.NoError(t, set("orders", "tier", "1"))
	require.NoError(t, set("customer", "tier", "top"))

	tier.Type = catalog.TypeNumber
	assert.ErrorContains(t, refusal(w.Catalog.SetProperty(ctx, tier)), "s.d.p.customer has a value that would no longer fit")
	assert.Equal(t, catalog.TextValue("1"), w.Get("s.d.p.orders").Properties["tier"], "nothing is half-written")
	require.NoError(t, set("customer", "tier", ""))
	w.ok(w.Catalog.SetProperty(ctx, tier))
	assert.Equal(t, catalog.Properties{"tier": catalog.NumberValue(1)}, w.Get("s.d.p.orders").Properties)
	for _, bad := range []catalog.Property{
		{Name: "owner", Type: catalog.TypeText}, {Name: "a b", Type: catalog.TypeText}, {Name: "a"}, {Name: "a", Type: catalog.TypeChoice},
		{Name: "a", Type: catalog.TypeText, Kinds: []catalog.Kind{"tabel"}},
	} {
		assert.ErrorIs(t, refusal(w.Catalog.SetProperty(ctx, bad)), catalog.ErrInvalid, bad)
	}
}

func TestAllThatIsWrittenSurvivesARenameAMoveAndAnExport(t *testing.T) {
	w, ctx := newWriter(t), t.Context()
	w.ok(w.Catalog.SetProperty(ctx, catalog.Property{Name: "tier", Type: catalog.TypeNumber, Many: true}))
	w.ok(w.Catalog.SetTag(ctx, catalog.Tag{Name: "key", Match: []string{"id"}}))
	w.ok(w.Catalog.SetTerm(ctx, catalog.GlossaryTerm{Name: "Customer", Synonyms: []string{"client"}}))
	tier := func(n float64) catalog.Properties {
		return catalog.Properties{"tier": catalog.ListValue(catalog.NumberValue(n))}
	}
	written := w.write("orders.id", catalog.Annotation{Properties: tier(1), StoppedTags: adding("key")}).Curation
	w.world.Rename("d.p.orders", "d.p.sales")
	w.Sync("s")
	assert.Equal(t, written, w.Get("s.d.p.sales.id").Curation)

	w.world.Drop("d.p.sales")
	w.Sync("s")
	w.write("categories.id", catalog.Annotation{Properties: tier(2)})
	moved, err := w.Harvester.Move(ctx, rig.Key("s.d.p.sales"), rig.Key("s.d.p.categories"), harvest.MoveOptions{})
	require.NoError(t, err)
	require.Len(t, moved.Replaced, 1)
	assert.ElementsMatch(t, []catalog.Properties{tier(1), tier(2)}, []catalog.Properties{moved.Replaced[0].Properties, w.Get("s.d.p.categories.id").Properties})
	require.NoError(t, w.Harvester.Undo(ctx, moved.Move))
	assert.Equal(t, written, w.Get("s.d.p.sales.id").Curation)
	assert.Equal(t, tier(2), w.Get("s.d.p.categories.id").Properties)

	var export bytes.Buffer
	w.ok(w.Catalog.Export(ctx, &export))
	other := rig.New(t, nil, harvest.Options{})
	w.ok(other.Catalog.Import(ctx, &export))
	assert.Equal(t, w.Assets("s"), other.Assets("s"))
	assert.NotEmpty(t, rig.All(t, other.Catalog.Search(ctx, "client id tag:key", catalog.SearchOptions{})))
}

func TestSearchKnowsFormsTyposAndSynonyms(t *testing.T) {
	w := newWriter(t)
	w.ok(w.Catalog.SetTerm(t.Context(), catalog.GlossaryTerm{Name: "Customer", Synonyms: []string{"client", "account holder", "to"}}))
	w.write("orders", catalog.Annotation{Description: new("Shipped goods. Contains no PII"), Tags: adding("not-pii")})
	w.write("customer.email", catalog.Annotation{Tags: adding("pii")})
	for text, want := range map[string][]string{
		"customers":            {"customer", "customers: customer in name (stem)"},
		"category":             {"categories", "category: categories in name (stem)"},
		"shipping":             {"orders", "shipping: shipped in description (stem)"},
		"cust":                 {"customer", "cust: customer in name (prefix)"},
		"custoemr":             {"customer", "custoemr: customer in name (typo)"},
		"custmers emial":       {"email", "custmers: customer in parent (typo)", "emial: email in name (typo)"},
		"clients":              {"customer", "clients: customer in name (synonym)"},
		"account holder email": {"email", "account holder: customer in parent (synonym)", "email in name"},
		"tag:pii":              {"email"},
		"ids name:total":       nil,
		"cstmer":               nil,
		"emails kind:table":    nil,
		"http://x tag:pii":     nil,
	} {
		var got []string
		for _, hit := range rig.All(t, w.Catalog.Search(t.Context(), text, catalog.SearchOptions{})) {
			got = append(got, hit.Name)
			for _, match := range hit.Matched {
				got = append(got, match.String())
			}
		}
		assert.Equal(t, want, got, text)
	}
}

func TestAnAuditCountsWhatIsInheritedAndFindsTheUnread(t *testing.T) {
	w := newWriter(t)
	for table, queries := range map[string]string{"orders": "0", "customer": "0", "categories": "3"} {
		w.world.Thing("d.p." + table).Attributes = catalog.Attributes{{Name: catalog.AttrQueryCount, Value: queries}}
	}
	w.world.Create("d.q.report(id)").References = []catalog.Reference{{From: catalog.Name{Path: []string{"d", "p", "orders"}}, Relation: catalog.Flows}}
	w.Sync("s")
	w.ok(w.Catalog.Annotate(t.Context(), rig.Key("s.d.p"), catalog.Annotation{Owners: adding("sales")}))
	w.write("orders", catalog.Annotation{Description: new("Sales")})

	audit, err := w.Catalog.Audit(t.Context(), nil, catalog.AuditOptions{Limit: 1})
	require.NoError(t, err)
	shares := func(described, owned, of int, percents ...float64) []catalog.Share {
		return []catalog.Share{
			{Field: "description", Have: described, Of: of, Percent: percents[0]}, {Field: "owner", Have: owned, Of: of, Percent: percents[1]},
		}
	}
	assert.Equal(t, catalog.Audit{
		Coverage: catalog.Coverage{Assets: 10, Shares: shares(1, 8, 10, 10, 80)},
		Places: []catalog.Coverage{
			{Key: rig.Key("s"), Assets: 10, Shares: shares(1, 8, 10, 10, 80)},
			{Key: rig.Key("s.d.p"), Assets: 8, Shares: shares(1, 8, 8, 12.5, 100)},
			{Key: rig.Key("s.d.q"), Assets: 2, Shares: shares(0, 0, 2, 0, 0)},
		},
		Lacking: []catalog.Lacking{{Key: rig.Key("s.d.p.categories"), Kind: catalog.KindTable, Fields: []string{"description"}}}, LackingCount: 9,
		Unread: []catalog.Key{rig.Key("s.d.p.customer")}, UnreadCount: 1, UsageKnown: 3,
	}, audit)
	assert.Len(t, audit.Under(80), 1)
	assert.Len(t, audit.Under(80.1), 2)
	assert.ErrorIs(t, refusal(w.Catalog.Audit(t.Context(), nil, catalog.AuditOptions{Require: []string{"colour"}})), catalog.ErrInvalid)
}
