package match_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// pick draws one of some choices, which bars part.
func (w world) pick(choices string) string {
	all := strings.Split(choices, "|")
	return all[w.IntN(len(all))]
}

// A kind invents a few related entities, each as a function that writes it down anew.
type kind struct {
	fields  string
	related func(w world) []func() []string
}

// oneFile has up to so many records of each entity.
func (k kind) oneFile(w world, n, copies int) *labelled {
	return k.fill(w, n, func() []string { return slices.Repeat([]string{"a"}, 1+w.IntN(copies)) })
}

// twoFiles has no duplicate within either file, and a share of the entities in both.
func (k kind) twoFiles(w world, n int, overlap float64) *labelled {
	return k.fill(w, n, func() []string {
		if w.Chance(overlap) {
			return []string{"a", "b"}
		}
		return []string{w.pick("a|b")}
	})
}

func (k kind) fill(w world, n int, sources func() []string) *labelled {
	set := &labelled{fields: fieldsOf(k.fields)}
	for entity := 0; len(set.records) < n; {
		for _, write := range k.related(w) {
			entity++
			for _, source := range sources() {
				set.add(source, strconv.Itoa(entity), write()...)
			}
		}
	}
	return set.hide()
}

// companies come in groups that share a brand and an office, and some are at an agent's address.
func companies() kind {
	return kind{"company=name office=address city=text zip=code switchboard=phone", func(w world) (all []func() []string) {
		brand, home := w.Word(7, 200000), w.Home()
		if w.Chance(.4) {
			brand += " " + w.Word(2, 100000)
		}
		trades := strings.Fields("Logistics Holdings Foods Engineering Consulting Properties Media Motors Finance Trading Software Builders")
		for _, trade := range w.Perm(len(trades))[:max(1, w.IntN(6)-2)] {
			at := slices.Clone(home)
			if w.Chance(.05) {
				copy(at, newWorld(w.Uint64N(5)).Home()[:3])
			}
			if w.Chance(.6) {
				at[3] = w.Home()[3]
			}
			form := w.pick("Ltd,Limited,Ltd.,|Ltd,Limited,LTD,|Inc,Inc.,Incorporated,|LLC,L.L.C.,LLC,|Corp,Corporation,Corp.,|GmbH,GmbH,")
			all = append(all, func() []string {
				name := brand + " " + trades[trade] + " " + w.pick(strings.ReplaceAll(form, ",", "|"))
				return append(w.Noisy([]string{name}, .1, 0), w.Noisy(at, .05, .15)...)
			})
		}
		return all
	}}
}

// products come in ranges whose members differ only in a model number, a size or a colour.
func products() kind {
	return kind{"title=text maker=text price=code", func(w world) (all []func() []string) {
		maker, line, model := w.Word(8, 150), w.Word(9, 5000), 100+w.IntN(900)
		sort := w.pick("cordless drill|wireless mouse|led monitor|laser printer|electric kettle|memory card|digital camera|coffee maker")
		series, size, colour, varies := w.Word(10, 500)[:2], 8<<w.IntN(3), w.IntN(5), w.IntN(3)
		for i := range 1 + w.IntN(4) {
			step := [3]int{}
			step[varies] = i
			number, price := strconv.Itoa(model+10*step[0]), 20+w.IntN(400)
			traits := []string{fmt.Sprint(size<<step[1], "GB"), strings.Fields("black white silver red blue")[(colour+step[2])%5]}
			all = append(all, func() []string {
				words := []string{maker, line, series + w.pick("|||-") + number, sort, traits[0], traits[1], w.pick("||||new|with warranty")}
				if w.Chance(.3) {
					words[1], words[3] = words[3], words[1]
				}
				return append(w.Noisy([]string{strings.Join(words, " ")}, .05, 0), w.Noisy([]string{maker, fmt.Sprint(price+w.IntN(4)/3, ".99")}, 0, .25)...)
			})
		}
		return all
	}}
}

// premises are neighbours, and flats in one house.
func premises() kind {
	return kind{"line=address place=text post=code", func(w world) (all []func() []string) {
		home, street, house, flats := w.Home(), w.Word(4, 20000), 1+w.IntN(120), w.Chance(.3)
		way := w.pick("Street,St|Road,Rd|Avenue,Ave")
		for i := range 1 + w.IntN(8) {
			number := strconv.Itoa(house + 2*i)
			if flats {
				number = fmt.Sprintf("Flat %d, %d", i+1, house)
			}
			all = append(all, func() []string {
				line := number + " " + w.Noisy([]string{street}, .1, 0)[0] + " " + w.pick(strings.ReplaceAll(way, ",", "|"))
				return append([]string{line}, w.Noisy(home[1:3], .05, .1)...)
			})
		}
		return all
	}}
}

// families share a surname and a home. Some have twins, and some a child with a parent's name.
func families(twins, gaps float64) kind {
	return kind{"forename=name family=name sex=code birthday=date home=address zip=code landline=phone", func(w world) (all []func() []string) {
		home, family, year := w.Home(), w.Word(2, 100000), 1940+w.IntN(45)
		var members [][]string
		for i := range 1 + w.IntN(5) {
			born := fmt.Sprintf("%d-%02d-%02d", year+w.IntN(8)+i/2*25, 1+w.IntN(12), 1+w.IntN(28))
			person := []string{w.Word(1, 3000), family, w.pick("f|m"), born, home[0], home[2], home[3]}
			if i == 3 && w.Chance(twins) {
				person[3] = members[2][3]
			} else if i == 2 && w.Chance(.1) {
				person[0], person[2] = members[0][0], members[0][2]
			}
			members, all = append(members, person), append(all, func() []string { return w.Noisy(person, .06, gaps) })
		}
		return all
	}}
}

// voters have only a name and a district, and relatives nearby.
func voters() kind {
	return kind{"first=name last=name district=text zip=code", func(w world) (all []func() []string) {
		last, place := w.Word(2, 20000), newWorld(w.Uint64N(300)).Home()
		for range 1 + w.IntN(3) {
			person := []string{w.Word(1, 2000), last, place[1], place[2]}
			all = append(all, func() []string { return w.Noisy(person, .08, .01) })
		}
		return all
	}}
}

// tracks share an album, an artist and a year.
func tracks() kind {
	return kind{"song=text artist=name album=text released=date position=code", func(w world) (all []func() []string) {
		phrase := func() (text string) {
			for range 1 + w.IntN(4) {
				text += w.Word(6, 8000) + " "
			}
			return text
		}
		artist, album, year := w.Word(1, 3000)+" "+w.Word(2, 3000), phrase(), strconv.Itoa(1970+w.IntN(50))
		for i := range 1 + w.IntN(10) {
			song := phrase()
			all = append(all, func() []string {
				return append(w.Noisy([]string{song + w.pick("|||||(remastered)")}, .1, 0), w.Noisy([]string{artist, album, year, strconv.Itoa(i + 1)}, .04, .15)...)
			})
		}
		return all
	}}
}

func TestAccuracyOnRelatedEntities(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name          string
		kind          kind
		precision, f1 float64
	}{
		{"companies", companies(), .98, .97},
		{"products", products(), .97, .8},
		{"premises", premises(), .97, .94},
		{"families", families(.03, .05), .98, .97},
		{"twins", families(.5, .05), .97, .93},
		{"sparse", families(.03, .4), .97, .44},
		{"voters", voters(), .97, .96},
		{"tracks", tracks(), .97, .9},
	} {
		t.Run(tc.name+"/one file", func(t *testing.T) { tc.kind.oneFile(newWorld(11), 4000, 3).check(t, tc.precision, tc.f1) })
		t.Run(tc.name+"/two files", func(t *testing.T) { tc.kind.twoFiles(newWorld(12), 4000, .4).check(t, tc.precision, tc.f1) })
		t.Run(tc.name+"/short files", func(t *testing.T) {
			precision, f1 := shortFiles(t, func(w world) *labelled { return tc.kind.oneFile(w, 3+w.IntN(20), 2) })
			checkScores(t, precision, f1, tc.precision, tc.f1)
		})
		t.Run(tc.name+"/no duplicates", func(t *testing.T) {
			size := tc.kind.oneFile(newWorld(13), 2000, 1).link(t).Size()
			assert.Less(t, size.Records-size.Entities, size.Records/200, "records wrongly joined")
		})
	}
}
