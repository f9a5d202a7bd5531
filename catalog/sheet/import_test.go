package sheet_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/catalog/access"
	"github.com/stocktake/stocktake/catalog/memstore"
	"github.com/stocktake/stocktake/catalog/model"
	"github.com/stocktake/stocktake/catalog/sheet"
	"github.com/stocktake/stocktake/harvest"
	"github.com/stocktake/stocktake/internal/testkit/rig"
	"github.com/stocktake/stocktake/internal/testkit/stores"
	"github.com/stocktake/stocktake/internal/testkit/toy"
)

var storeKinds = []string{"sqlite", "postgres"}

func openStore(t testing.TB, kind string) catalog.Store {
	if kind == "sqlite" {
		return stores.SQLite(t)
	}
	return stores.Postgres(t)
}

func TestOnlyEditedCellsAreWritten(t *testing.T) {
	for i, kind := range storeKinds {
		t.Run(kind, func(t *testing.T) {
			o := newOffice(t, openStore(t, kind))
			o.write(total, "description", "Gross")
			o.write(total, "tier", "1")
			o.write(email, "description", "Old")
			o.write(email, "owners", "ann")
			o.write(people, "is_checked", "true")
			g := o.export(formats[i])
			o.write(email, "description", "Later")
			o.write(email, "owners", "")
			o.write(total, "terms", "Revenue")
			o.write(people, "is_checked", "false")

			g.set(total, "description", "Net").set(total, "tier", "").set(email, "tags", "pii; contact")
			g.set(orders, "regions", "us, eu").set(orders, "due", "31.01.2027").set(people, "is_checked", "WAHR")
			o.refuse(g.set(people, "tier", "high").save(), catalog.ErrInvalid, "column tier: .*use a number")
			assert.Equal(t, []string{
				orders + " properties.due:  > 2027-01-31", orders + " properties.regions:  > US, EU",
				total + " description: Gross > Net", total + " properties.tier: 1 > ", email + " tags:  > contact, pii",
			}, o.load(g.set(people, "tier", "").save()))
		})
	}
}

func TestACellChangedOnBothSidesIsAConflict(t *testing.T) {
	inBothFormats(t, func(t *testing.T, o office, format sheet.Format) {
		o.write(total, "description", "Gross")
		g := o.export(format).set(total, "description", "Net").set(email, "tier", "1").set(orders, "description", "Same")
		o.write(total, "description", "")
		o.write(email, "tier", "2")
		o.write(orders, "description", "Same")
		o.refuse(g.save(), catalog.ErrConflict,
			`^row 7, column description: conflict at s.d.p.orders.total: the sheet has "Net", .* changed to nothing`,
			`^row 11, column tier: .*"1".*"2"`)

		// The two ways out that the message names.
		assert.Equal(t, []string{total + " description:  > Net"},
			o.load(g.set(total, "proof", "").set(email, "tier", "2").save()))
	})
}

func TestAConflictShowsWhereLongValuesDiffer(t *testing.T) {
	o, start := newOffice(t, nil), strings.Repeat("word ", 200)
	g := o.export(sheet.CSV).set(total, "description", start+"ours")
	o.write(total, "description", start+"theirs")
	o.refuse(g.save(), catalog.ErrConflict, `"….{40}ours".*"….{40}theirs"`)
}

func TestLabelsAreMergedWhereThatIsCertain(t *testing.T) {
	const conflict = "conflict"
	for _, c := range []struct{ exported, inSheet, later, want string }{
		{"a", "a, b", "a, c", "a, b, c"},
		{"a, b", "b", "a, b, c", "b, c"},
		{"a, b", "a, b, c", "b", "b, c"},
		{"a, b", "B;a", "a", "a"},
		{"a", "b", "a, c", "b, c"},
		{"a", "", "c", "c"},
		{"a", "b", "b, c", "b, c"},
		{"", `"x, y"`, "c", `c, "x, y"`},
		{"a", "b", "c", conflict},
	} {
		o := newOffice(t, nil)
		o.write(total, "owners", c.exported)
		file := o.export(sheet.CSV).set(total, "owners", c.inSheet).save()
		if o.write(total, "owners", c.later); c.want == conflict {
			o.refuse(file, catalog.ErrConflict, `column owners: .*"b".*"c"`)
			continue
		}
		o.load(file)
		assert.Equal(t, c.want, o.value(total, "owners"), c)
	}
}

func TestLabelsFollowSynonymsAndRenames(t *testing.T) {
	o := newOffice(t, nil)
	_, err := o.Catalog.SetTerm(t.Context(), model.GlossaryTerm{Name: "Customer", Synonyms: []string{"client"}})
	require.NoError(t, err)
	o.write(email, "tags", "pii")
	o.write(total, "tags", "pii")
	o.write(total, "terms", "Turnover")
	o.write(people, "terms", "Person")
	g := o.export(sheet.CSV).set(email, "tags", "pii, x").set(total, "tags", "").set(people, "terms", "CLIENT")
	_, err = o.Catalog.RenameTag(t.Context(), "pii", "personal")
	require.NoError(t, err)
	_, err = o.Catalog.RenameTerm(t.Context(), "Turnover", "Revenue")
	require.NoError(t, err)
	assert.Equal(t, []string{
		total + " tags: personal > ", people + " terms: Person > Customer", email + " tags: personal > personal, x",
	}, o.load(g.save()))
	assert.Equal(t, []string{total + " terms: Revenue > "}, o.load(g.set(total, "terms", "").save()))
}

func TestImportingAgainDoesNotUndoWhatSomebodyPutBack(t *testing.T) {
	o := newOffice(t, nil)
	o.write(total, "description", "Gross")
	o.write(total, "owners", "ann")
	file := o.export(sheet.CSV).set(total, "description", "Net").set(total, "tags", "money").
		set(total, "owners", "").save()
	require.Len(t, o.load(file), 3)
	o.write(total, "description", "Gross")
	o.write(total, "tags", "")
	o.write(total, "owners", "ann")
	o.refuse(file, catalog.ErrConflict, "column description", "column tags", "column owners")
}

func TestRowsAndColumnsMayBeRearranged(t *testing.T) {
	inBothFormats(t, func(t *testing.T, o office, format sheet.Format) {
		o.write(total, "tags", "money")
		o.write(total, "tier", "1")
		o.write(email, "description", "Kept")
		g := o.export(format).set(total, "description", "Net").without("tags", "tier", "kind")
		g.rows = slices.DeleteFunc(g.rows, func(row []string) bool { return row[0] == email })
		slices.Reverse(g.rows[1:])
		for _, row := range g.rows {
			slices.Reverse(row)
		}
		assert.Equal(t, []string{total + " description:  > Net"}, o.load(g.save()))
	})
}

func TestAColumnThatWasNotExportedWipesNothing(t *testing.T) {
	o := newOffice(t, nil)
	g := o.export(sheet.CSV)
	_, err := o.Catalog.SetProperty(t.Context(), catalog.Property{Name: "unit", Type: model.TypeText})
	require.NoError(t, err)
	o.write(email, "unit", "none")
	for i := range g.rows {
		g.rows[i] = append(g.rows[i], "")
	}
	g.rows[0][len(g.rows[0])-1] = "unit"
	assert.Equal(t, []string{total + " properties.unit:  > EUR"}, o.load(g.set(total, "unit", "EUR").save()))
}

func TestRowsFollowTheirAssets(t *testing.T) {
	o := newOffice(t, nil)
	g := o.export(sheet.CSV).set(orders, "description", "Sales").set(total, "description", "Net")
	// The two tables change names with each other, so the row's key is now the other's.
	o.world.Rename("d.p.orders", "d.p.swap")
	o.world.Rename("d.p.people", "d.p.orders")
	o.world.Rename("d.p.swap", "d.p.people")
	o.Sync("s")
	assert.Equal(t, []string{people + " description:  > Sales", people + ".total description:  > Net"}, o.load(g.save()))

	g.set(total, "tier", "1").set(total, "key", people+".total")
	assert.Equal(t, []string{people + ".total properties.tier:  > 1"}, o.load(g.save()),
		"the key may be brought up to date")

	o.write(orders, "tier", "3")
	o.Advance(10_000 * 24 * time.Hour)
	_, err := o.Catalog.Configure(t.Context(), func(s *catalog.Settings) { s.RetentionDays = 1 })
	require.NoError(t, err)
	_, err = o.Catalog.Purge(t.Context())
	require.NoError(t, err)
	o.refuse(g.save(), catalog.ErrInvalid, "orders may be another asset .* purged")
}

func TestARowFollowsAMoveThatLeavesItsKeyBehind(t *testing.T) {
	o := newOffice(t, nil)
	o.world.Create("d.p.sales(id, total, placed)")
	o.Sync("s")
	g := o.export(sheet.CSV).set(total, "description", "Net").set("s.d.p.sales.id", "description", "Number")
	_, err := o.Harvester.Move(t.Context(), rig.Key(orders), rig.Key("s.d.p.sales"), harvest.MoveOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"s.d.p.sales.id description:  > Number", "s.d.p.sales.total description:  > Net"},
		o.load(g.save()))
}

func TestASheetFromAnotherCatalogueGoesByItsKeys(t *testing.T) {
	other := office{Rig: rig.New(t, nil, harvest.Options{})}
	other.Add("s", catalog.Mark, toy.New("d.p.a(x, y)", "d.p.orders(total, id)"))
	other.Sync("s")
	file := other.export(sheet.CSV).set(total, "description", "Net").set(orders, "tags", "gold").save()
	assert.Equal(t, []string{orders + " tags:  > gold", total + " description:  > Net"}, newOffice(t, nil).load(file))
}

func TestOnlyAnEditedRowNeedsItsAsset(t *testing.T) {
	o := newOffice(t, nil)
	g := o.export(sheet.CSV).set(total, "description", "Net")
	_, err := o.Catalog.Delete(t.Context(), rig.Key(people))
	require.NoError(t, err)
	assert.Len(t, o.load(g.save()), 1)
	o.refuse(g.set(email, "tags", "pii").save(), catalog.ErrInvalid, "^row 11, column key: s.d.p.people.email was deleted")
}

func TestAChangedOrCopiedRowLandsNowhere(t *testing.T) {
	o := newOffice(t, nil)
	g := o.export(sheet.CSV).set(total, "description", "Net")
	o.refuse(g.set(total, "key", email).save(), catalog.ErrInvalid, "^row 7, column key: .*exported with another key")

	g = o.export(sheet.CSV)
	g.rows = append(g.rows, slices.Clone(g.row(total)))
	assert.Empty(t, o.load(g.save()))
	g.rows[len(g.rows)-1][1] = "Meant for another column"
	o.refuse(g.save(), catalog.ErrInvalid, `^row 12, column description: .* here and nothing in row 7`)

	g = o.export(sheet.CSV)
	o.refuse(g.set(total, "proof", *g.cell(total, "proof")+"aa").save(), catalog.ErrInvalid, "^row 7, column proof: ")
	o.refuse(o.export(sheet.CSV).without("proof").save(), catalog.ErrInvalid, "^row 1: .*lost its column proof")
	o.refuse(o.export(sheet.CSV).set(total, "inherited_description", "Net").save(), catalog.ErrInvalid, "only shown")
}

func TestASheetMadeByHand(t *testing.T) {
	o := newOffice(t, nil)
	o.write(total, "description", "Kept")
	o.write(total, "tags", "old")
	assert.Equal(t, []string{
		total + " tags: old > money", total + " properties.type:  > measure", email + " description:  > '-1' means unknown",
	}, o.load([]byte(`key,description,tag,properties.type,# notes
s.d.p.orders.total,,money,,ask Ann
S.D.P.People.Email,'-1' means unknown
s.d.p.orders.total,,MONEY,measure
`)))
}

func TestEveryProblemIsReported(t *testing.T) {
	newOffice(t, nil).refuse([]byte(`key,descriptions,tier,due,regions,remarks
s.d.p.orders,,1

s.d.p.ordrs.totl,"two
lines",1
p.people.email,,1
s.d.p.orders.placed_on_day,,1
,,1
s.d.p.people,,"1,234",03/04/2027
s.d.p.orders,,2
s.d.p.orders.id,,,,EU
s.d.p.orders.total,,#NAME?
s..d,,1
s.d.p,one, two,,,,three
`), catalog.ErrInvalid,
		`^row 1, column descriptions: .*did you mean description\?`,
		"^row 1, column remarks: .*define it as a property",
		`^row 4, column key: .*did you mean s.d.p.orders.total\?`,
		`^row 5, column key: .*did you mean s.d.p.people.email\?`,
		"^row 6, column key: .*the nearest is s.d.p.orders.placed$", "^row 7, column key: the row has no key",
		"^row 8, column tier: .*1234 or 1.234", "^row 8, column due: .*2027-03-04 or 2027-04-03",
		`^row 9, column tier: s.d.p.orders has "2" here and "1" in row 2`, "^row 10: .*regions",
		"^row 11, column tier: .*formula", "^row 12, column key: bad key", "^row 13: .*no heading")
}

func TestProblemsPastTheLimitAreCounted(t *testing.T) {
	_, err := newOffice(t, nil).try([]byte("key,tags\n" + strings.Repeat("s.no,x\n", sheet.MaxProblems+5)))
	var refused *sheet.RefusedError
	require.ErrorAs(t, err, &refused)
	assert.Len(t, refused.Problems, sheet.MaxProblems)
	assert.Equal(t, 5, refused.More)
}

func TestPermissionsHoldForEachAssetThatChanges(t *testing.T) {
	o := newOffice(t, nil)
	o.write(email, "tags", "pii")
	for name, grants := range map[string][]access.Grant{
		"root": {{Role: access.Sysadmin}}, "reader": {{Role: access.Reader}},
		"sales": {{Role: access.Reader}, {Role: access.Steward, Over: rig.Key(orders)}},
	} {
		_, err := access.New(o.Catalog).AddUser(t.Context(), name, grants...)
		require.NoError(t, err)
	}
	load := func(actor catalog.Actor, rows string) error {
		ctx, file := catalog.WithActor(t.Context(), actor), strings.NewReader("key,tags\n"+rows)
		_, err := sheet.Import(ctx, o.Catalog, file, sheet.ImportOptions{})
		return err
	}
	require.ErrorIs(t, load("reader", ""), catalog.ErrDenied)
	err := load("sales", total+",money\n"+email+",public")
	require.ErrorIs(t, err, catalog.ErrDenied)
	require.ErrorContains(t, err, "row 3")
	assert.Empty(t, o.value(total, "tags"))

	require.NoError(t, load("sales", total+",money\n"+email+",pii"))
	feed := o.Feed()
	assert.Equal(t, catalog.Actor("sales"), feed[len(feed)-1].Actor)

	_, err = sheet.Export(catalog.WithActor(t.Context(), "stranger"), o.Catalog, new(bytes.Buffer), sheet.ExportOptions{})
	require.ErrorIs(t, err, catalog.ErrDenied)
}

// A readOnlyStore gives nobody the write lock.
type readOnlyStore struct{ catalog.Store }

func (readOnlyStore) Update(context.Context, func(catalog.Writer) error) error { return assert.AnError }

func TestADryRunTakesNoTurn(t *testing.T) {
	store := memstore.New()
	file := newOffice(t, store).export(sheet.CSV).set(total, "tags", "money").save()
	c := catalog.New(readOnlyStore{store}, catalog.Options{})
	report, err := sheet.Import(t.Context(), c, bytes.NewReader(file), sheet.ImportOptions{DryRun: true})
	require.NoError(t, err)
	assert.Len(t, report.Lines, 1)
	_, err = sheet.Import(t.Context(), c, bytes.NewReader(file), sheet.ImportOptions{})
	require.ErrorIs(t, err, assert.AnError)
}
