package texts

import (
	"strconv"
	"strings"
	"unicode"
)

// InWord reports whether r is a letter or a digit.
func InWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// CutQuoted takes what stands between two marks of one byte off the start of text. A closer that is doubled
// stands for itself. If text does not start with opener, or has no closer, it is all returned as the rest.
func CutQuoted(text, opener, closer string) (quoted, rest string, found bool) {
	if !strings.HasPrefix(text, opener) {
		return "", text, false
	}
	for i := 1; i < len(text); i++ {
		if text[i] != closer[0] {
			continue
		}
		if !strings.HasPrefix(text[i+1:], closer) {
			return strings.ReplaceAll(text[1:i], closer+closer, closer), text[i+1:], true
		}
		i++
	}
	return "", text, false
}

// WithLineFeeds returns a text whose lines end in a carriage return alone with line feeds in their place, and any
// other text as it is. No offset changes.
func WithLineFeeds(text string) string {
	if strings.Contains(text, "\n") {
		return text
	}
	return strings.ReplaceAll(text, "\r", "\n")
}

// Clip cuts text that is longer than size bytes at a whole letter, and ends it with an ellipsis.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

// List joins values with commas.
func List[S ~string](values []S) string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return strings.Join(all, ", ")
}

// Count writes a number and a noun that agrees with it, as in "1 table" and "2 indexes".
func Count(n int, noun string) string {
	if n != 1 {
		noun = Plural(noun)
	}
	return strconv.Itoa(n) + " " + noun
}

// Plural returns the plural of a regular English noun.
func Plural(noun string) string {
	switch {
	case strings.HasSuffix(noun, "ry"):
		return strings.TrimSuffix(noun, "y") + "ies"
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "x"):
		return noun + "es"
	}
	return noun + "s"
}
