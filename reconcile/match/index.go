package match

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// A slot is a record's place in a linker, and a termID a term's. Both are reused.
type (
	slot   int32
	termID int32
)

// missing is the term of an empty value.
const missing termID = 0

// A term is a normalised value, or a part of one.
type term struct {
	text    string
	formal  string   // the given name that text is a familiar form of, or text
	parts   []termID // the words of a phrase; for other types, what a variant would keep
	holders []slot   // the records that have the term
	letters uint64
	space   uint8
}

// An index holds the records' values, and finds the records that hold a term.
type index struct {
	fields  []Field
	terms   []term
	free    []termID
	byText  map[xxh3.Uint128]termID // by hash, so that neither growing it nor collecting garbage reads the texts
	values  []termID                // for each slot, one for each field
	present []int                   // for each field, the records that have a value
	years   []int                   // and those in which it is a year
	words   []int                   // and the words in all its values
	records int
	changes int // records added and removed
}

func newIndex(fields []Field) *index {
	return &index{
		fields: fields, terms: make([]term, 1), byText: map[xxh3.Uint128]termID{},
		present: make([]int, len(fields)), years: make([]int, len(fields)), words: make([]int, len(fields)),
	}
}

func hashOf(space uint8, text string) xxh3.Uint128 {
	return xxh3.HashString128Seed(text, uint64(space))
}

// expect makes room for the terms of so many records in all, going by the share already added.
func (x *index) expect(records int) {
	added := len(x.values) / len(x.fields)
	x.terms = slices.Grow(x.terms, len(x.terms)*(records-added)/added)
}

// space is the namespace of a field's terms. Fields of words share one, so that a
// surname typed as a given name is still found.
func (x *index) space(field int) uint8 {
	if x.fields[field].Type.hasWords() {
		return 0
	}
	return uint8(field + 1)
}

func (x *index) row(s slot) []termID {
	n := len(x.fields)
	return x.values[int(s)*n:][:n]
}

// add indexes a record in an empty slot, or the next new one.
func (x *index) add(s slot, values []string) {
	if int(s)*len(x.fields) == len(x.values) {
		x.values = append(x.values, make([]termID, len(x.fields))...)
	}
	row := x.row(s)
	x.records, x.changes = x.records+1, x.changes+1
	for f, field := range x.fields {
		if text := field.evidenceIn(values[f]); text != "" {
			row[f] = x.intern(x.space(f), field.Type, text)
			x.count(f, text, 1)
		}
	}
	x.eachTerm(s, func(id termID) {
		t := &x.terms[id]
		if n := len(t.holders); n == 0 || t.holders[n-1] != s {
			t.holders = append(t.holders, s)
		}
	})
}

// remove empties a slot, and forgets the terms that no other record holds.
func (x *index) remove(s slot) {
	x.records, x.changes = x.records-1, x.changes+1
	for f, id := range x.row(s) {
		if id != missing {
			x.count(f, x.terms[id].text, -1)
		}
	}
	var held []termID
	x.eachTerm(s, func(id termID) { held = append(held, id) })
	slices.Sort(held)
	for _, id := range slices.Compact(held) {
		t := &x.terms[id]
		at := slices.Index(t.holders, s)
		t.holders = slices.Delete(t.holders, at, at+1)
		if len(t.holders) == 0 {
			delete(x.byText, hashOf(t.space, t.text))
			*t, x.free = term{}, append(x.free, id)
		}
	}
	clear(x.row(s))
}

func (x *index) count(field int, value string, change int) {
	x.present[field] += change
	x.words[field] += change * (1 + strings.Count(value, " "))
	if isYear(value) {
		x.years[field] += change
	}
}

func (x *index) meanWords(field int) float64 {
	return float64(x.words[field]) / float64(max(x.present[field], 1))
}

// holdsYears tells a column of years, whatever its type, from postcodes such as 2024.
func (x *index) holdsYears(field int) bool { return 4*x.years[field] >= 3*x.present[field] }

// eachTerm visits a record's values and their parts, some of them more than once.
func (x *index) eachTerm(s slot, visit func(termID)) {
	for _, id := range x.row(s) {
		if id != missing {
			visit(id)
			for _, part := range x.terms[id].parts {
				visit(part)
			}
		}
	}
}

func (x *index) intern(space uint8, of Type, text string) termID {
	hash := hashOf(space, text)
	if id, ok := x.byText[hash]; ok {
		return id
	}
	t := term{text: strings.Clone(text), letters: lettersOf(text), space: space}
	t.formal = formalName(t.text)
	for _, part := range partsOf(of, t.text) {
		t.parts = append(t.parts, x.intern(space, Code, part))
	}
	id := termID(len(x.terms))
	if n := len(x.free); n > 0 {
		id, x.free = x.free[n-1], x.free[:n-1]
		x.terms[id] = t
	} else {
		x.terms = append(x.terms, t)
	}
	x.byText[hash] = id
	return id
}

// partsOf returns what a value may have in common with another spelling of itself.
// Except for words, parts start with a space, so that none is also a value.
func partsOf(t Type, text string) []string {
	switch {
	case t.hasWords() && strings.Contains(text, " "):
		return strings.Split(text, " ")
	case t == Email:
		local, _, _ := strings.Cut(text, "@")
		return []string{" " + local}
	case t == Phone && len(text) >= shortestPhone:
		return []string{" " + text[len(text)-shortestPhone:]}
	}
	return nil
}

// wordsOf returns the words of a value that has words.
func (x *index) wordsOf(id termID) []termID {
	if parts := x.terms[id].parts; parts != nil {
		return parts
	}
	return []termID{id}
}
