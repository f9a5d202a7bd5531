package index

import (
	"math/bits"
)

// Nearly every table has a column with "country" in it and another with "name", and
// hardly any has one with both. Words alone would have a search for the two read every
// table, so the index also says which words share a field. To keep the number of terms
// small it speaks of groups of words, and may only err towards reading a record.

// WordGroups is a set of the 64 groups into which words fall by their first two bytes.
type WordGroups uint64

// GroupOf returns the group of a word, or none for a single letter.
func GroupOf(word []byte) WordGroups {
	if len(word) < 2 {
		return 0
	}
	const scatter = 2654435761 // Knuth's multiplier for hashing
	return 1 << ((uint32(word[0])<<8 | uint32(word[1])) * scatter >> 26)
}

// maxPaired is the most groups of one field that are paired off. Beyond it each is
// paired with itself instead, which says that it may go with any other such group.
const maxPaired = 8

// Pairs yields the text, after markPair, of the terms for a field with these groups.
func (g WordGroups) Pairs(yield func([2]byte) bool) {
	wordy := bits.OnesCount64(uint64(g)) > maxPaired
	for ; g != 0; g &= g - 1 {
		partners := g & (g - 1)
		if wordy {
			partners = g & -g
		}
		for ; partners != 0; partners &= partners - 1 {
			if !yield(PairOf(g, partners)) {
				return
			}
		}
	}
}

// PairOf names the first groups of two sets.
func PairOf(a, b WordGroups) [2]byte {
	x, y := bits.TrailingZeros64(uint64(a)), bits.TrailingZeros64(uint64(b))
	return [2]byte{byte('0' + min(x, y)), byte('0' + max(x, y))}
}
