package match_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stocktake/stocktake/internal/testkit/madeup"
	"github.com/stocktake/stocktake/reconcile/match"
)

// A world invents people and publications, and the ways they get written down.
type world struct{ madeup.World }

func newWorld(seed uint64) world { return world{madeup.New(seed)} }

// people spreads the rows of each person in turn over the sources.
func (w world) people(n, household, copies int, sources ...string) *labelled {
	set := &labelled{fields: fieldsOf(madeup.PeopleFields)}
	for row := range w.People(n, household, copies) {
		set.add(sources[(row.Person+row.Copy)%len(sources)], strconv.Itoa(row.Person), row.Values...)
	}
	return set.hide()
}

// keep leaves a set with some of its columns. "a+b" joins two into one.
func (s *labelled) keep(spec string) *labelled {
	var names []string
	for _, f := range s.fields {
		names = append(names, f.Name)
	}
	s.fields = fieldsOf(spec)
	for i, r := range s.records {
		values := make([]string, len(s.fields))
		for f, field := range s.fields {
			for name := range strings.SplitSeq(field.Name, "+") {
				values[f] += r.Values[slices.Index(names, name)] + " "
			}
		}
		s.records[i].Values = values
	}
	return s
}

type paper struct {
	title, authors []string
	venue, year    int
}

// papers makes the work of research groups: related titles by overlapping authors, some
// published again in another venue and year, and columns that recur under one title.
func (w world) papers(n int) (all []paper) {
	for len(all) < n {
		var team, topic []string
		for range 5 {
			team, topic = append(team, w.Word(1, 3000)+" "+w.Word(2, 100000)), append(topic, w.Word(6, 8000))
		}
		for range 1 + w.IntN(5) {
			p := paper{venue: w.IntN(6), year: 1994 + w.IntN(10)}
			for _, i := range w.Perm(5)[:1+w.IntN(4)] {
				p.authors = append(p.authors, team[i])
			}
			for _, i := range w.Perm(5)[:1+w.IntN(3)] {
				p.title = append(p.title, topic[i], []string{"of", "for", "in", "and"}[w.IntN(4)], w.Word(6, 8000))
			}
			all = append(all, p)
			if w.Chance(.04) {
				p.venue, p.year = (p.venue+1)%6, p.year+1+w.IntN(2)
				all = append(all, p)
			} else if w.Chance(.01) {
				for i := range 4 {
					all = append(all, paper{[]string{"editorial", "notes"}, p.authors[:1], 0, p.year + i})
				}
			}
		}
	}
	return all
}

// cite writes a paper down. The second style orders authors and names venues its own way.
func (w world) cite(p paper, second bool, sloppy float64) []string {
	title, authors, venue := slices.Clone(p.title), slices.Clone(p.authors), "conf"+strings.Repeat(string(rune('a'+p.venue)), 4)
	if second {
		w.Shuffle(len(authors), func(i, j int) { authors[i], authors[j] = authors[j], authors[i] })
		venue = []string{
			"Bulletin of Data Management", "International Conference on Management of Data", "Very Large Stores",
			"Transactions on Storage Systems", "The International Journal on Very Large Stores", "Symposium on Principles of Querying",
		}[p.venue]
		if w.Chance(.06) {
			title = append(title, "extended", "abstract")
		}
	}
	if initials := w.Chance(2 * sloppy); initials || second && w.Chance(.2) {
		for i, author := range authors {
			if initials || i == 0 {
				authors[i] = author[:1] + "." + author[strings.IndexByte(author, ' '):]
			}
		}
	}
	if w.Chance(sloppy) && len(authors) > 1 {
		authors = authors[:len(authors)-1]
	}
	rest := w.Noisy([]string{strings.Join(authors, ", "), venue, strconv.Itoa(p.year)}, sloppy/4, sloppy)
	return append(w.Noisy([]string{strings.Join(title, " ")}, .02+sloppy, 0), rest...)
}

const paperFields = "title=text authors=name venue=text year=date"

// libraries makes two catalogues of the same papers, neither with a duplicate.
func (w world) libraries(n int, sloppy float64) *labelled {
	set := &labelled{fields: fieldsOf(paperFields)}
	for i, p := range w.papers(n) {
		if w.Chance(.95) {
			set.add("first", strconv.Itoa(i), w.cite(p, false, 0)...)
		}
		if w.Chance(.85) {
			set.add("second", strconv.Itoa(i), w.cite(p, true, sloppy)...)
		}
	}
	return set.hide()
}

// citations makes one file in which a few papers are cited very often.
func (w world) citations(n int) *labelled {
	set := &labelled{fields: fieldsOf(paperFields)}
	for i, p := range w.papers(n) {
		for range int(math.Pow(80, w.Float64()*w.Float64())) {
			set.add("cited", strconv.Itoa(i), w.cite(p, w.Chance(.5), .2)...)
		}
	}
	return set.hide()
}

// shortFiles links many files of a few rows, each on its own, and scores them together.
func shortFiles(t *testing.T, file func(world) *labelled) (precision, f1 float64) {
	found, truth := map[match.Key]string{}, map[match.Key]string{}
	for seed := range uint64(150) {
		set := file(newWorld(seed))
		for key, cluster := range set.clusters(set.link(t)) {
			unique := match.Key{Source: fmt.Sprint(seed), ID: key.ID}
			found[unique], truth[unique] = fmt.Sprint(seed, " ", cluster), fmt.Sprint(seed, " ", set.truth[key])
		}
	}
	return pairwise(found, truth)
}

type syntheticCase struct {
	name          string
	set           func() *labelled
	precision, f1 float64
}

func syntheticCases() []syntheticCase {
	w := newWorld
	return []syntheticCase{
		{"people", func() *labelled { return w(1).people(5000, 1, 4, "a") }, .99, .98},
		{"households", func() *labelled { return w(2).people(5000, 4, 3, "a") }, .98, .96},
		{"households-two-files", func() *labelled { return w(3).people(5000, 4, 2, "a", "b") }, .98, .96},
		{"households-few-columns", func() *labelled {
			return w(4).people(5000, 4, 3, "a").keep("given+surname=name street+town=address phone=phone")
		}, .97, .67},
		{"names-and-births", func() *labelled { return w(5).people(5000, 1, 3, "a").keep("given=name surname=name born=date") }, .97, .8},
		{"few-duplicates", func() *labelled {
			set := w(6).people(5000, 4, 1, "a")
			for i, r := range set.records[:100] {
				r.Key.ID, r.Values = "again"+r.Key.ID, w(uint64(i)).Noisy(r.Values, .1, .1)
				set.records, set.truth[r.Key] = append(set.records, r), set.truth[set.records[i].Key]
			}
			return set
		}, .9, .9},
		{"libraries", func() *labelled { return w(7).libraries(2500, 0) }, .98, .97},
		{"libraries-as-text", func() *labelled { return w(8).libraries(2500, 0).keep("title=text authors=text venue=text year=code") }, .98, .97},
		{"libraries-as-names", func() *labelled { return w(9).libraries(2500, .2).keep("title=name authors=name venue=name year=code") }, .97, .9},
		{"citations", func() *labelled { return w(10).citations(200) }, .97, .94},
	}
}

func TestAccuracyOnOtherShapes(t *testing.T) {
	t.Parallel()
	for _, tc := range syntheticCases() {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			tc.set().check(t, tc.precision, tc.f1)
		})
	}
}

func TestAccuracyOnShortFiles(t *testing.T) {
	for _, tc := range []struct {
		name          string
		file          func(world) *labelled
		precision, f1 float64
	}{
		{"households", func(w world) *labelled { return w.people(3+w.IntN(20), 3, 3, "a") }, .98, .95},
		{"few-columns", func(w world) *labelled {
			return w.people(3+w.IntN(20), 3, 3, "a").keep("given+surname=text born=date town=text")
		}, .98, .8},
		{"libraries", func(w world) *labelled { return w.libraries(2+w.IntN(10), .1) }, .9, .9},
	} {
		t.Run(tc.name, func(t *testing.T) {
			precision, f1 := shortFiles(t, tc.file)
			checkScores(t, precision, f1, tc.precision, tc.f1)
		})
	}
}

// sharingValues makes people of whom so many were given one address, phone and id.
func sharingValues(n, sharers int) *labelled {
	set := newWorld(1).people(n, 2, 3, "a")
	set.fields = fieldsOf(madeup.PeopleFields + " account=id")
	for i := range set.records {
		r := &set.records[i]
		if r.Values = append(r.Values, ""); i < sharers {
			r.Values[3], r.Values[6], r.Values[8] = "1 Head Office Road", "0207 946 0123", "12345"
		}
	}
	return set
}

func TestAValueThatManyShareLinksNoOne(t *testing.T) {
	sharingValues(6000, 2*match.MaxSharedID).check(t, .99, .95)
}

func TestAnEntityOfManyRecords(t *testing.T) {
	w := newWorld(1)
	set := w.people(2000, 2, 3, "a")
	original := set.records[0]
	for i := range 1000 {
		key := match.Key{Source: "a", ID: fmt.Sprint("again", i)}
		set.records, set.truth[key] = append(set.records, match.Record{Key: key, Values: w.Noisy(original.Values, .05, .05)}), set.truth[original.Key]
	}
	set.check(t, .99, .95)
}
