package match_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/reconcile/match"
)

// A doubtCase is a few rows, their clusters as [shape] gives them, and the least reviews that they raise.
type doubtCase struct {
	name, fields, want string
	reviews            int
	rows               []string
}

func (tc doubtCase) run(t *testing.T) {
	set := &labelled{fields: fieldsOf(tc.fields), records: rows(tc.rows...)}
	for how, l := range map[string]*match.Linker{"in a batch": set.link(t), "one at a time": set.putEach(t, match.Options{})} {
		why, _ := l.Explain(row(len(tc.rows)-2), row(len(tc.rows)-1))
		assert.Equal(t, tc.want, shape(l, set.records), "%s: %s", how, why)
		assert.GreaterOrEqual(t, len(l.Reviews()), tc.reviews, "reviews, %s: %s", how, why)
	}
}

func TestRelativesInShortLists(t *testing.T) {
	const (
		fields = "name=name born=date home=address email=email"
		born   = "|2001-03-14|12 High St|"
		home   = "||12 High St|"
		email  = "archers@example.com"
	)
	for _, tc := range []doubtCase{
		{"twins who rhyme", fields, "ab", 1, []string{"Sam Archer" + born, "Pam Archer" + born}},
		{"twins of one name", fields, "ab", 1, []string{"Daniel Archer" + born, "Danielle Archer" + born}},
		{"twins with one email", fields, "ab", 1, []string{"Mary Archer" + born + email, "Lucy Archer" + born + email}},
		{"a couple of one name", fields, "ab", 1, []string{"Mario Archer" + home + email, "Maria Archer" + home + email}},
		{"Mr and Mrs", fields, "ab", 1, []string{"Mr J Archer" + home + email, "Mrs J Archer" + home + email}},
		{"Jr and Sr", fields, "ab", 1, []string{"John Archer Jr." + home, "John Archer Sr." + home}},
		{"Jr and no Sr", fields, "ab", 1, []string{"John Archer Jr." + home, "John Archer" + home}},
		{"Jr, with his birth", fields, "aa", 0, []string{"John Archer Jr." + born, "John Archer" + born}},
		{"a parent with the same email", fields, "ab", 1, []string{
			"John Archer|1970-06-20|12 High St|" + email, "John Archer" + born + email,
		}},
		{"a vowel", fields, "ab", 1, []string{"Tim Archer" + home, "Tom Archer" + home}},
		{"a slip", fields, "aa", 0, []string{"Michael Archer" + home, "Micheal Archer" + home}},
		{"a short form", fields, "aa", 0, []string{"Daniel Archer" + home, "Dan Archer" + home}},
		{"a variant, with a birth", fields, "aa", 0, []string{"Carl Archer" + born, "Karl Archer" + born}},
		{"a surname", fields, "ab", 1, []string{"John Archer" + home, "Archer" + home}},
		{"an initial", fields, "ab", 1, []string{"John Archer" + home, "J. Archer" + home}},
		{"an initial, with a birth", fields, "aa", 0, []string{"John Archer" + born, "J. Archer" + born}},
		{"a family's email", fields, "abc", 1, []string{
			"Mary Archer" + home + email, "John Archer" + home + email, "Archer" + home + email,
		}},
		{"a firm", fields, "aa", 0, []string{"Contoso Ltd" + home, "Contoso" + home}},
		{"only a name", "given=name surname=name phone=phone", "ab", 1, []string{"Julia|Wilson|", "Julia|Wilson|020 7946 0101"}},
	} {
		t.Run(tc.name, tc.run)
	}
}
