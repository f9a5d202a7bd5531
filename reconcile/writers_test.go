package reconcile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/catalog"
	"github.com/stocktake/stocktake/reconcile"
	"github.com/stocktake/stocktake/scope"
)

// attributes reads "name=value; name=value", where a later one overrules.
func attributes(text string) (all catalog.Attributes) {
	values := map[string]string{}
	for pair := range strings.SplitSeq(text, "; ") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			values[name] = value
		}
	}
	for name, value := range values {
		all = append(all, catalog.Attribute{Name: name, Value: value})
	}
	return all
}

// table has the attributes given, and columns that are each a name and then attributes.
func table(says string, columns ...string) catalog.Item {
	item := catalog.Item{
		Place: scope.Place{"d", "t"}, Kind: catalog.KindTable, NativeID: "1",
		Attributes: attributes(says), FieldsListed: scope.Complete,
	}
	for i, column := range append([]string{"id"}, columns...) {
		name, more, _ := strings.Cut(column, " ")
		item.Fields = append(item.Fields, catalog.Field{
			Name: name, NativeID: fmt.Sprint(i), Attributes: attributes("type=text; nullable=true; default=; generated=; " + more),
		})
	}
	return item
}

func holding(filter scope.Filter, items ...catalog.Item) *catalog.Snapshot {
	s := catalog.NewSnapshot(catalog.Origin{}, filter)
	s.Add(catalog.Item{Place: scope.Place{"d"}, Kind: catalog.KindDatabase})
	for _, item := range items {
		s.Add(item)
	}
	s.Listed(scope.Place{"d"}, scope.Complete)
	return s
}

func verdicts(t *testing.T, before, after *catalog.Snapshot) string {
	var found []string
	for _, line := range reconcile.Diff("s", before, after) {
		if line.BreaksWriters != "" {
			assert.True(t, line.Breaking)
			assert.Contains(t, line.Reason, "writers")
			found = append(found, string(line.BreaksWriters))
		} else if line.Breaking {
			found = append(found, string(line.Op))
		}
	}
	return strings.Join(found, " ")
}

func TestWhatBreaksWriters(t *testing.T) {
	const (
		none = "primary_key=; unique_keys=; checks=; indexes=; "
		mood = "a type=public.mood; enum_values="
	)
	view := func(item catalog.Item) catalog.Item {
		item.Kind = catalog.KindView
		return item
	}
	for name, tc := range map[string]struct {
		before, after catalog.Item
		want          string
	}{
		"required column":   {table(none), table(none, "a nullable=false"), "required_column"},
		"with default NULL": {table(none), table(none, "a nullable=false; default=NULL::text"), "required_column"},
		"with a default":    {table(none), table(none, "a nullable=false; default=''"), ""},
		"an identity":       {table(none), table(none, "a nullable=false; generated=always as identity"), ""},
		"a serial":          {table(none), table(none, "a nullable=false; type=BIGSERIAL"), ""},
		"optional column":   {table(none), table(none, "a"), ""},
		"column of a view":  {view(table(none, "a")), view(table(none, "a nullable=false", "b nullable=false")), ""},
		"set not null":      {table(none, "a"), table(none, "a nullable=false"), "not_null"},
		"drop not null":     {table(none, "a nullable=false"), table(none, "a"), ""},
		"drop default":      {table(none, "a default=1"), table(none, "a"), "dropped_default"},
		"drop expression":   {table(none, "a default=id; generated=stored"), table(none, "a"), "dropped_default"},
		"other default":     {table(none, "a default=1"), table(none, "a default=2"), ""},
		"serial to identity": {
			table(none, "a default=nextval('s')"), table(none, "a generated=by default as identity"), "",
		},
		"value renamed":     {table(none, mood+"'a', 'b'"), table(none, mood+"'a', 'c'"), "enum_value"},
		"value added":       {table(none, mood+"'a', 'b'"), table(none, mood+"'a', 'c', 'b'; type=mood"), ""},
		"values first read": {table(none, "a type=public.mood"), table(none, mood+"'a'"), ""},
		"MySQL value removed": {
			table(none, "a type=enum('a','b'); enum_values='a', 'b'"), table(none, "a type=enum('a'); enum_values='a'"), "enum_value",
		},
		"new unique":       {table(none, "a"), table(none+"unique_keys=(a); indexes=u: UNIQUE (a)", "a"), "unique"},
		"new primary key":  {table(none), table(none + "primary_key=id"), "unique"},
		"narrower key":     {table(none+"unique_keys=(id, a)", "a"), table(none+"unique_keys=(a)", "a"), "unique"},
		"wider key":        {table(none+"primary_key=id", "a"), table(none+"primary_key=id; unique_keys=(a, id)", "a"), ""},
		"key on new nulls": {table(none), table(none+"unique_keys=(a)", "a"), ""},
		"key on a default": {table(none), table(none+"unique_keys=(a)", "a default=1"), "unique"},
		"partial unique":   {table(none), table(none + "indexes=u: UNIQUE INDEX (lower(id)) WHERE id > ''"), "unique"},
		"plain index":      {table(none), table(none + "indexes=i: INDEX (id)"), ""},
		"new check":        {table(none), table(none + "checks=c: CHECK (id > 0)"), "check"},
		"other condition":  {table(none + "checks=c: CHECK (id > 0)"), table(none + "checks=c: CHECK (id > 1)"), "check"},
		"dropped check":    {table(none + "checks=c: CHECK (id > 0)"), table(none), ""},
		"longer list":      {table(none + "checks=CHECK (id IN (1))"), table(none + "checks=CHECK (id IN (1, 2))"), ""},
		"check on nulls":   {table(none), table(none+"checks=CHECK (a > 0)", "a"), ""},
		"check for nulls":  {table(none), table(none+"checks=CHECK (a IS NOT NULL)", "a"), "check"},
		"check on both":    {table(none), table(none+"checks=CHECK (a > 0 AND id > 0)", "a"), "check"},
		"first read": {
			table(""), table("unique_keys=(id); checks=CHECK (id > 0); indexes=UNIQUE INDEX (lower(id))"), "",
		},
		"indexes first read, and a key with them": {
			table("unique_keys="), table(none + "unique_keys=(id); indexes=u: UNIQUE INDEX (id)"), "",
		},
		"indexes first read, and an identity with them": {
			table("", "a"), table(none, "a nullable=false; generated=always as identity"), "",
		},
		"made an identity": {table(none, "a"), table(none, "a nullable=false; generated=always as identity"), "not_null"},
		"constraints follow a rename": {
			table("unique_keys=(a); checks=c: CHECK (a > 0); indexes=u: UNIQUE INDEX (lower(a))", "a"),
			table(`unique_keys=("B c"); checks=c: CHECK ("B c" > 0); indexes=u: UNIQUE INDEX (lower("B c"))`, "B\u00a0c"), "rename",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for i := range tc.after.Fields {
				tc.after.Fields[i].Name = strings.ReplaceAll(tc.after.Fields[i].Name, "\u00a0", " ")
			}
			assert.Equal(t, tc.want, verdicts(t, holding(scope.Filter{}, tc.before), holding(scope.Filter{}, tc.after)))
			assert.Empty(t, verdicts(t, holding(scope.Filter{}), holding(scope.Filter{}, tc.after)), "in a new table")
		})
	}
}

func TestAColumnThatWasHiddenIsNotNew(t *testing.T) {
	whole := table("", "secret nullable=false")
	filter, err := scope.NewFilter(nil, []string{"**.secret"})
	require.NoError(t, err)
	assert.Empty(t, verdicts(t, holding(filter, whole), holding(scope.Filter{}, whole)))

	granted := table("")
	granted.FieldsListed = scope.Visible
	assert.Empty(t, verdicts(t, holding(scope.Filter{}, granted), holding(scope.Filter{}, whole)))
}

func TestARenamedConstraintGivesNoLine(t *testing.T) {
	before := table("checks=a: CHECK (id::text > '0'::text); indexes=t_pkey: PRIMARY KEY (id)\ni: INDEX (id)")
	after := table("checks=b: CHECK (id > '0'); indexes=t_new_pkey: PRIMARY KEY (id)\nj: INDEX (id)")
	assert.Empty(t, reconcile.Diff("s", holding(scope.Filter{}, before), holding(scope.Filter{}, after)))
}
