package tally

import "github.com/stocktake/stocktake/catalog/model"

// A Tally holds a small number for each record, by ordinal. Zero is none, so it is a set too.
type Tally []uint8

// At returns the number of the record with an ordinal.
func (t Tally) At(ordinal int) uint8 {
	if ordinal < len(t) {
		return t[ordinal]
	}
	return 0
}

// Has reports whether the record that holds an asset has a number.
func (t Tally) Has(id model.ID) bool { return t.At(int(id.Ordinal())) != 0 }

// Raise gives a record a number, unless it has a higher one.
func (t *Tally) Raise(id model.ID, to uint8) {
	ordinal := int(id.Ordinal())
	if ordinal >= len(*t) {
		t.grow(ordinal + 1)
	}
	(*t)[ordinal] = max((*t)[ordinal], to)
}

// grow takes long steps, since postings come one at a time. The zeros beyond the last do no harm.
func (t *Tally) grow(atLeast int) {
	*t = append(*t, make(Tally, max(atLeast-len(*t), min(len(*t), 1<<14)))...)
}

// Add adds the records of another.
func (t *Tally) Add(other Tally) {
	if len(other) > len(*t) {
		t.grow(len(other))
	}
	for ordinal, number := range other {
		(*t)[ordinal] = max((*t)[ordinal], number)
	}
}

// Keep removes the records that another lacks.
func (t Tally) Keep(other Tally) {
	for ordinal := range t {
		if other.At(ordinal) == 0 {
			t[ordinal] = 0
		}
	}
}

// Remove removes the records of another.
func (t Tally) Remove(other Tally) {
	for ordinal := range t {
		if other.At(ordinal) != 0 {
			t[ordinal] = 0
		}
	}
}

// IDs returns the records in order.
func (t Tally) IDs() (ids []model.ID) {
	for ordinal, number := range t {
		if number != 0 {
			ids = append(ids, model.RecordID(int64(ordinal)))
		}
	}
	return ids
}

// Sides tells the records whose own asset is meant from those of which some field is.
type Sides struct{ Heads, Fields Tally }

// Add adds those of other, side by side.
func (s *Sides) Add(other Sides) {
	s.Heads.Add(other.Heads)
	s.Fields.Add(other.Fields)
}

// Keep removes those that other lacks, side by side.
func (s *Sides) Keep(other Sides) {
	s.Heads.Keep(other.Heads)
	s.Fields.Keep(other.Fields)
}

// Either returns the records that are on either side.
func (s Sides) Either() (either Tally) {
	either.Add(s.Heads)
	either.Add(s.Fields)
	return either
}
