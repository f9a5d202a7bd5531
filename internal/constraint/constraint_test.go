package constraint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/stocktake/stocktake/internal/constraint"
)

func check(condition string) constraint.Constraint {
	return constraint.Constraint{Kind: constraint.Check, Condition: condition}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune(`aB_ :"',()é-`)), 1, 6, -1)
	part := rapid.OneOf(rapid.Map(name, constraint.Column), rapid.SampledFrom([]string{"f(a, ')')", "(ARRAY[a, b])"}))
	kinds := []constraint.Kind{constraint.PrimaryKey, constraint.Unique, constraint.UniqueIndex, constraint.Index}
	rapid.Check(t, func(t *rapid.T) {
		index := constraint.Constraint{
			Name: name.Draw(t, "name"), Kind: rapid.SampledFrom(kinds).Draw(t, "kind"),
			Method: rapid.SampledFrom([]string{"", "gin"}).Draw(t, "method"),
			Parts:  rapid.SliceOfN(part, 1, 3).Draw(t, "parts"), Include: rapid.SliceOfN(part, 1, 2).Draw(t, "include"),
			Condition: rapid.SampledFrom([]string{"", "(a) > 0"}).Draw(t, "condition"),
		}
		list := []constraint.Constraint{index, check("(a > 0) OR b = ': CHECK ('")}
		assert.ElementsMatch(t, list, constraint.Parse(constraint.Format(list)))
		values := rapid.SliceOfN(rapid.String(), 1, 3).Draw(t, "values")
		assert.Equal(t, values, constraint.ParseValues(constraint.FormatValues(values)))
	})
}

func TestAnyTextCanBeCompared(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("a1 in()[]:.,'\"`_\n")))
	rapid.Check(t, func(t *rapid.T) {
		a, b := check(text.Draw(t, "a")), check(text.Draw(t, "b"))
		a.Widens(b, nil)
		assert.Equal(t, a.Meaning(nil), a.Meaning(constraint.Renames{"other": "name"}))
		constraint.Parse("INDEX (" + a.Condition)
	})
}

func TestMeaning(t *testing.T) {
	for _, tc := range []struct {
		a, b string
		same bool
	}{
		{"price > 0", "((`Price` > (0)::numeric(5,2)))", true},
		{"s in ('a','b')", "s::text = ANY (ARRAY['a'::character varying, 'b'::character varying]::text[])", true},
		{"s not in ('a')", "s <> ALL (ARRAY['a'::public.mood])", true},
		{"s like 'a%' and n != 1", "(s ~~ _utf8mb4'a%') AND (t.n <> 1)", true},
		{"a or b", "((a or b))", true},
		{"a and b or c + 1 > 2", "((a and b) or ((c + 1) > 2))", true},
		{"not ((a and b))", "not a and b", false},
		{"(a or b) and c", "a or (b and c)", false},
		{"(a + b) * c > 0", "a + b * c > 0", false},
		{"s = 'a'", "s = 'A'", false},
		{"n > 1.5", "n > 2.5", false},
		{"n > 0", "n >= 0", false},
	} {
		assert.Equal(t, tc.same, check(tc.a).Meaning(nil) == check(tc.b).Meaning(nil), "%s and %s", tc.a, tc.b)
	}
}

func TestWidens(t *testing.T) {
	was := check("s = ANY (ARRAY['a'::text, 'b'::text])")
	assert.True(t, check("s IN ('b', 'c', 'a')").Widens(was, nil))
	assert.False(t, check("s IN ('a', 'c')").Widens(was, nil))
	assert.False(t, check("s IN ('a', 'b') AND n > 0").Widens(was, nil))
	assert.False(t, check("other IN ('a', 'b')").Widens(was, nil))
	assert.False(t, check("s NOT IN ('a', 'b')").Widens(check("s NOT IN ('a')"), nil))
}

func TestValuesOfType(t *testing.T) {
	assert.Equal(t, []string{"it's", `a\b`, "c,d", ""}, constraint.ValuesOfType(`ENUM('it''s', 'a\\b',"c,d",'')`))
	assert.Nil(t, constraint.ValuesOfType("varchar(3)"))
}
