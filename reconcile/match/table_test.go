package match

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestATableFindsWhatAMapWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var numbers table[slot]
		hashes := map[slot]uint64{}
		for range rapid.IntRange(1, 200).Draw(t, "steps") {
			n := slot(rapid.IntRange(0, 40).Draw(t, "number"))
			if hash, has := hashes[n]; has {
				numbers.remove(hash, n)
				delete(hashes, n)
				_, found := numbers.find(hash, func(s slot) bool { return s == n })
				require.False(t, found)
			} else {
				hashes[n] = rapid.Uint64Range(0, 33).Draw(t, "hash") // few, so that they collide and wrap
				numbers.add(hashes[n], n)
			}
			require.Len(t, hashes, numbers.length)
			for n, hash := range hashes {
				_, found := numbers.find(hash, func(s slot) bool { return s == n })
				require.True(t, found)
			}
		}
	})
}

func TestListsInAPoolKeepApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p pool[slot]
		var lists [3]list
		var want [3][]slot
		for range rapid.IntRange(1, 200).Draw(t, "steps") {
			i, item := rapid.IntRange(0, 2).Draw(t, "list"), slot(rapid.IntRange(0, 12).Draw(t, "item"))
			if at := slices.Index(want[i], item); at >= 0 {
				p.remove(&lists[i], item)
				want[i] = slices.Delete(want[i], at, at+1)
			} else {
				p.push(&lists[i], item)
				want[i] = append(want[i], item)
			}
			for i := range lists {
				require.True(t, slices.Equal(want[i], p.get(lists[i])))
			}
		}
	})
}
