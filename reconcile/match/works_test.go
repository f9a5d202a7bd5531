package match_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stocktake/stocktake/reconcile/match"
)

func TestWaysToCite(t *testing.T) {
	for _, tc := range []struct {
		kind match.Type
		a, b string
		want match.Level
	}{
		{match.Name, "Okafor et al.", "N. Okafor, P. Lindqvist", match.Within},
		{match.Text, "Okafor and others", "N. Okafor, P. Lindqvist", match.Within},
		{match.Name, "N. Okafor and P. Lindqvist", "Lindqvist, P., Okafor, N.", match.Exact},
		{match.Name, "NR Okafor", "Ngozi R. Okafor", match.Near},
		{match.Name, "Jo", "Jane Olivia", match.Different},
		{match.Text, "VLDB", "Very Large Data Bases", match.Near},
		{match.Text, "Sorting on tape, part I", "Sorting on tape, part II", match.Most},
	} {
		assert.Equal(t, tc.want, match.Field{Type: tc.kind}.Compare(tc.a, tc.b), "%s against %s", tc.a, tc.b)
		assert.Equal(t, tc.want, match.Field{Type: tc.kind}.Compare(tc.b, tc.a), "%s against %s", tc.b, tc.a)
	}
}

// reissued makes papers of which some come out again in another venue, so many years later.
func (w world) reissued(n, again, later int) []paper {
	all := w.papers(n)
	for _, p := range all[:again] {
		p.venue, p.year = (p.venue+3)%6, p.year+later
		all = append(all, p)
	}
	return all
}

// cited writes each paper down so many times, each with a chance of the wrong year.
func (w world) cited(papers []paper, copies int, misdated float64) *labelled {
	set := &labelled{fields: fieldsOf(paperFields)}
	for i, p := range papers {
		for range copies {
			written := p
			if w.Chance(misdated) {
				written.year++
			}
			set.add("cited", strconv.Itoa(i), w.cite(written, w.Chance(.5), .1)...)
		}
	}
	return set.hide()
}

// catalogued lists each paper once in each of two sources, each with its own names for venues.
func (w world) catalogued(papers []paper, first, second string) *labelled {
	set := &labelled{fields: fieldsOf(paperFields)}
	for i, p := range papers {
		set.add(first, strconv.Itoa(i), w.cite(p, false, 0)...)
		set.add(second, strconv.Itoa(i), w.cite(p, true, 0)...)
	}
	return set.hide()
}

// venueFirst has venues of several words, too many to be a category, in a column before the title.
func (w world) venueFirst(n int) *labelled {
	set := &labelled{fields: fieldsOf("authors=name venue=text title=text year=date")}
	for i, p := range w.papers(n) {
		subject := w.Word(11, 400)
		for range 1 + w.IntN(3) {
			values := w.cite(p, false, .1)
			venue := w.pick("Annals of " + subject + " research|Proc " + subject[:3] + " conf|Intl meeting, " + subject)
			set.add("a", strconv.Itoa(i), values[1], venue, values[0], values[3])
		}
	}
	return set.hide()
}

// splitBirths has a column for each part of a birth, and a few duplicates with one slip.
func (w world) splitBirths(n int) *labelled {
	set := &labelled{fields: fieldsOf("given=name surname=name year=code month=code day=code")}
	for i := range n {
		person := strings.Fields(fmt.Sprint(w.Word(1, 3000), " ", w.Word(2, 100000), " ", 1925+w.IntN(75), 1+w.IntN(12), 1+w.IntN(28)))
		set.add("a", strconv.Itoa(i), person...)
		if i%5 == 0 {
			again, f := slices.Clone(person), w.IntN(2)
			if w.Chance(.06) {
				again[2] = again[2][:3] + strconv.Itoa(w.IntN(10))
			} else {
				again[f] = w.Slip(again[f])
			}
			set.add("a", strconv.Itoa(i), again...)
		}
	}
	return set.hide()
}

func TestAccuracyOnVersionsAndYears(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name          string
		set           func(w world) *labelled
		precision, f1 float64
	}{
		{"venue before title", func(w world) *labelled { return w.venueFirst(1000) }, .97, .96},
		{"two versions in a year", func(w world) *labelled { return w.catalogued(w.reissued(800, 30, 0), "a", "b") }, .99, .94},
		{"later versions in one file", func(w world) *labelled { return w.catalogued(w.reissued(800, 80, 1), "a", "a") }, .98, .97},
		{"much cited versions", func(w world) *labelled { return w.cited(w.reissued(60, 20, 2), 30, .15) }, .9, .9},
		{"misdated citations", func(w world) *labelled { return w.cited(w.papers(60), 20, .03) }, .95, .97},
		{"mistyped births", func(w world) *labelled { return w.splitBirths(2000) }, .99, .99},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			tc.set(newWorld(21)).check(t, tc.precision, tc.f1)
		})
	}
}
