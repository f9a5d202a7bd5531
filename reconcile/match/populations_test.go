package match_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stocktake/stocktake/reconcile/match"
)

// Real given names, since the trouble with them is that some are a slip away from others.
const (
	mensNames = "James John Robert Michael David William Daniel Thomas Paul Mark Peter Andrew Richard Joseph George " +
		"Luis Carlos Ahmed Wei Sam Tim Tom Eric Mario Martin Oliver Jack Harry Leo Noah Ivan Omar Raj Kenji Hugo " +
		"Felix Adam Simon Victor Julian Brian Ryan Jason Mason Alan Dean Sean Owen Evan Ethan Nathan Louis Anton " +
		"Stefan Pablo Diego Yusuf Kofi Arjun Nikolai Gareth Colin Neil Keith Roger Gordon Trevor Douglas Bruno Emil"
	womensNames = "Mary Sarah Emma Maria Anna Laura Linda Susan Karen Julia Emily Olivia Sophie Hannah Grace " +
		"Fatima Mei Pam Kim Erica Paula Danielle Martina Carla Lucy Alice Ella Bella Mia Nina Tina Gina Jane Joan " +
		"Jean Ruth Helen Ellen Irene Clara Chloe Zoe Priya Aisha Yuki Ingrid Elena Rosa Lena Lara Nora Cora Louise " +
		"Andrea Victoria Megan Rachel Naomi Wendy Carol Diane Fiona Heather Joyce Amara Leila Greta Sonia Tanya Vera"
	commonSurnames = "Smith Jones Garcia Brown Lee Patel Nguyen Wilson Taylor Khan Miller Davis Silva Chen Walker"
)

// A population says who lives together, and how well they are written down. Shares are from 0 to 1.
type population struct {
	// household is the most people in one home, and copies the most records of one person.
	household, copies int
	// twins and juniors are shares of children: born with the last one, or named after a parent.
	twins, juniors float64
	// oneEmail and onePhone are the shares of households whose members all give the same.
	oneEmail, onePhone float64
	// slips, gaps and fillers are shares of values, and initials of given names.
	slips, gaps, fillers, initials float64
	// village draws names and towns from a few, so that strangers are often namesakes.
	village bool
}

const residentFields = "given=name surname=name suffix=text sex=code born=date street=address town=text zip=code " +
	"phone=phone email=email"

type resident struct{ given, surname, suffix, sex, born, phone, email string }

// popular draws from some words, the first of them most often.
func (w world) popular(words string) string {
	const flatten = 12
	all := strings.Fields(words)
	return all[int(flatten*math.Pow(float64(len(all))/flatten+1, w.Float64()))-flatten]
}

func (w world) surname() string {
	if w.Chance(.2) {
		return w.popular(commonSurnames)
	}
	return w.Word(2, 100000)
}

func (w world) resident(surname, sex string, year int) resident {
	given := w.popular(map[string]string{"m": mensNames, "f": womensNames}[sex])
	if w.Chance(.25) {
		given = w.Word(1, 3000)
	}
	return resident{
		given: given, surname: surname, sex: sex, phone: w.Home()[3],
		born: fmt.Sprintf("%d-%02d-%02d", year, 1+w.IntN(12), 1+w.IntN(28)),
	}
}

// family makes a couple and their children, or the first few of them.
func (p population) family(w world) (members []resident) {
	surname, year, sexes := w.surname(), 1940+w.IntN(40), w.pick("mf|fm")
	if p.village {
		surname = w.popular(commonSurnames + " " + mensNames[120:300])
	}
	for size := 1 + w.IntN(p.household); len(members) < size; {
		i := len(members)
		r := w.resident(surname, w.pick("m|f"), year+22+3*i+w.IntN(3))
		if i < 2 {
			r = w.resident(surname, sexes[i:i+1], year+w.IntN(5))
		}
		if p.village {
			r.given = w.popular(map[string]string{"m": mensNames[:120], "f": womensNames[:120]}[r.sex])
		}
		if slices.ContainsFunc(members, func(other resident) bool { return other.given == r.given }) {
			continue
		}
		switch {
		case i == 1 && w.Chance(.2):
			r.surname = w.surname()
		case i > 2 && w.Chance(p.twins):
			r.born = members[i-1].born
		case i == 2 && w.Chance(p.juniors):
			r.given, r.sex, r.suffix = members[0].given, members[0].sex, "Jr."
			members[0].suffix = w.pick("Sr.|")
		}
		local := w.pick(fmt.Sprintf("%s.%s|%.1[1]s%[2]s|%[1]s%[3]d", r.given, r.surname, w.IntN(100)))
		r.email = local + "@" + w.Word(5, 8) + ".example"
		members = append(members, r)
	}
	oneEmail, onePhone := w.Chance(p.oneEmail), w.Chance(p.onePhone)
	for i := range members {
		if oneEmail {
			members[i].email = members[0].email
		}
		if onePhone {
			members[i].phone = members[0].phone
		}
	}
	return members
}

// residents makes a file of about n records.
func (p population) residents(w world, n int) *labelled {
	set := &labelled{fields: fieldsOf(residentFields)}
	fillers := []string{
		w.pick("Unknown|UNK|N/A"), w.pick("Unknown|not specified|XXX"), "", "",
		w.pick("1900-01-01|1970-01-01|12/30/1899|1911-11-11|2000-01-01"), w.pick("No fixed abode|Address unknown"),
		w.pick("N/A|Not stated"), w.pick("00000|99999"), w.pick("123-456-7890|+1 000 000 0000|020 7946 0000"),
		w.pick("noemail@shop.example|test@test.com|frontdesk@shop.example"),
	}
	for person := 0; len(set.records) < n; {
		home := w.Home()
		if p.village {
			home[1] = w.Word(3, 12)
		}
		for _, r := range p.family(w) {
			person++
			for range 1 + w.IntN(p.copies) {
				values := []string{r.given, r.surname, r.suffix, r.sex, r.born, home[0], home[1], home[2], r.phone, r.email}
				if w.Chance(p.initials) {
					values[0] = r.given[:1] + "."
				}
				values = w.Noisy(values, p.slips, p.gaps)
				if values[2] = r.suffix; values[0] == "" {
					values[2] = ""
				}
				for f := range values {
					if w.Chance(p.fillers) && (f > 1 || w.Chance(.1)) {
						values[f] = fillers[f]
					}
				}
				set.add("a", strconv.Itoa(person), values...)
			}
		}
	}
	return set.hide()
}

// An outcome counts pairs of records, over any number of files.
type outcome struct {
	// linked pairs are in one cluster, same ones are of one entity, and right ones are both.
	linked, same, right float64
	// reviewed pairs are of one entity, in two clusters that a review puts before a person.
	reviewed         float64
	reviews, records float64
}

func (o *outcome) add(set *labelled, l *match.Linker) {
	found, inDoubt := set.clusters(l), map[[2]string]bool{}
	for _, r := range l.Reviews() {
		inDoubt[[2]string{found[r.A], found[r.B]}] = true
		o.reviews++
	}
	sizes, earlier := map[string]float64{}, map[string][]string{}
	for key, cluster := range found {
		o.records, o.linked = o.records+1, o.linked+sizes[cluster]
		sizes[cluster]++
		for _, other := range earlier[set.truth[key]] {
			o.same++
			if other == cluster {
				o.right++
			} else if inDoubt[[2]string{cluster, other}] || inDoubt[[2]string{other, cluster}] {
				o.reviewed++
			}
		}
		earlier[set.truth[key]] = append(earlier[set.truth[key]], cluster)
	}
}

// check wants the precision that the docs promise, and so many true pairs linked, and linked or reviewed.
func (o *outcome) check(t *testing.T, recall, reached float64) {
	t.Helper()
	t.Logf("precision %.3f, recall %.3f, F1 %.3f, in review %.3f, reviews a record %.2f",
		o.right/o.linked, o.right/o.same, 2*o.right/(o.linked+o.same), o.reviewed/o.same, o.reviews/o.records)
	assert.GreaterOrEqual(t, o.right, .97*o.linked, "right links")
	assert.GreaterOrEqual(t, o.right/o.same, recall, "recall")
	assert.GreaterOrEqual(t, (o.right+o.reviewed)/o.same, reached, "linked or in review")
	assert.Less(t, o.reviews/o.records, .75, "reviews a record")
}

type populationCase struct {
	name            string
	population      population
	columns         string
	recall, reached float64
}

// run links one long file, short ones of 10 to 300 rows, and short ones with no training.
func (tc populationCase) run(t *testing.T, seed uint64) {
	t.Run(tc.name+"/long", func(t *testing.T) {
		var o outcome
		set := tc.population.residents(newWorld(seed), 3000).keep(tc.columns)
		o.add(set, set.link(t))
		o.check(t, tc.recall, tc.reached)
	})
	var trained, untrained outcome
	for i := range uint64(50) {
		w := newWorld(seed + 1 + i)
		set := tc.population.residents(w, int(10*math.Pow(30, w.Float64()))).keep(tc.columns)
		trained.add(set, set.link(t))
		l, err := match.New(set.fields, match.Options{})
		require.NoError(t, err)
		_, err = l.Put(set.records...)
		require.NoError(t, err)
		untrained.add(set, l)
	}
	t.Run(tc.name+"/short", func(t *testing.T) { trained.check(t, tc.recall, tc.reached) })
	t.Run(tc.name+"/untrained", func(t *testing.T) { untrained.check(t, tc.recall, tc.reached) })
}

func populationCases() []populationCase {
	const wholeName = "given+surname+suffix=name "
	homes := population{
		household: 5, copies: 2, twins: .15, juniors: .15, oneEmail: .3, onePhone: .7, slips: .06, gaps: .08, initials: .05,
	}
	sparse := population{
		household: 3, copies: 2, juniors: .1, oneEmail: .2, onePhone: .5, slips: .06, gaps: .3, initials: .05,
	}
	large := population{
		household: 7, copies: 3, twins: .3, juniors: .3, oneEmail: .6, onePhone: .9, slips: .1, gaps: .15, initials: .1,
	}
	filled, strangers := sparse, sparse
	filled.gaps, filled.fillers = .05, .25
	strangers.household = 1
	village := strangers
	village.village = true
	return []populationCase{
		{"households", homes, "given=name surname=name born=date street=address zip=code phone=phone email=email", .84, .98},
		{"households, whole names", homes, wholeName + "born=date street=address phone=phone", .83, .97},
		{"households, no births", homes, wholeName + "street=address email=email", .67, .94},
		{"large families", large, "surname=name given=name sex=code born=date street+town=address email=email", .39, .95},
		{"sparse, phones", sparse, "given+suffix=name surname=name phone=phone", .16, .53},
		{"sparse, births", sparse, wholeName + "born=date town=text", .42, .65},
		{"sparse, emails", sparse, wholeName + "email=email", .15, .51},
		{"sparse, strangers", strangers, "given=name surname=name town=text", .09, .39},
		{"namesakes, towns", village, "given=name surname=name town=text", 0, .04},
		{"namesakes, births", village, wholeName + "born=date town=text", .34, .45},
		{"fillers", filled, wholeName + "born=date phone=phone", .55, .72},
	}
}

func TestAccuracyOnHouseholdsAndSparseFiles(t *testing.T) {
	t.Parallel()
	for _, tc := range populationCases() {
		tc.run(t, 100)
	}
}

// The defaults were not chosen with these shapes and seeds in view.
func TestAccuracyOnHeldOutPopulations(t *testing.T) {
	t.Parallel()
	clinic := population{
		household: 4, copies: 3, twins: .1, juniors: .1, oneEmail: .5, onePhone: .8, slips: .08, gaps: .2, fillers: .05,
	}
	couples := population{household: 2, copies: 2, oneEmail: .8, onePhone: 1, slips: .03, gaps: .05, initials: .15}
	bare := population{household: 4, copies: 3, twins: .05, juniors: .05, onePhone: .6, slips: .1, gaps: .45}
	filled := population{household: 2, copies: 2, oneEmail: .1, onePhone: .3, slips: .05, gaps: .2, fillers: .3}
	for _, tc := range []populationCase{
		{"clinic", clinic, "given=name surname+suffix=name sex=code born=date zip=code phone=phone", .75, .93},
		{"couples", couples, "surname+given=name phone=phone email=email zip=code", .62, .98},
		{"bare, addresses", bare, "given+surname+suffix=text street=address", .02, .16},
		{"bare, births", bare, "given=name surname=name born=date", .15, .29},
		{"fillers", filled, "given+surname=name email=email zip=code", .22, .50},
	} {
		tc.run(t, 70000)
	}
}
