package near

import "strings"

// maxRunes is how much of a name is compared.
const maxRunes = 200

// Nearest returns the known name that is the fewest edits from a typed one, whatever the letter case, if
// it is near enough to be what was meant. Of equals it returns the first.
func Nearest(typed string, known []string) (nearest string, found bool) {
	want, least := runes(typed), maxRunes
	for _, name := range known {
		have := runes(name)
		allowed := min(least-1, max(min(2, len(have)/2), len(have)/3))
		if max(len(have)-len(want), len(want)-len(have)) > allowed {
			continue
		}
		if distance := edits(want, have); distance <= allowed {
			nearest, least, found = name, distance, true
		}
	}
	return nearest, found
}

// Distance counts the characters to add, drop, change or swap with a neighbour to turn a into b,
// whatever their letter case.
func Distance(a, b string) int { return edits(runes(a), runes(b)) }

func runes(name string) []rune {
	all := []rune(strings.ToLower(name[:min(len(name), 4*maxRunes)]))
	return all[:min(len(all), maxRunes)]
}

func edits(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range b {
			changed := above[j]
			if a[i] != b[j] {
				changed++
			}
			row[j+1] = min(changed, row[j]+1, above[j+1]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// Advice returns "did you mean …?" if a known name is near the typed one, and otherwise the other advice.
func Advice(typed string, known []string, otherwise string) string {
	if nearest, found := Nearest(typed, known); found {
		return "did you mean " + nearest + "?"
	}
	return otherwise
}
