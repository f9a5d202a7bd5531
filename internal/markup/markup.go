package markup

import (
	"fmt"
	"strings"
	"unicode"
)

// Printable keeps a name from breaking a line or steering a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// DOT returns text for a quoted string of Graphviz.
func DOT(text string) string { return dotEscapes.Replace(Printable(text)) }

// Mermaid returns text for a quoted string of Mermaid, with an entity for whatever that could take
// for a statement, HTML or Markdown.
func Mermaid(text string) string {
	var b strings.Builder
	letters := []rune(Printable(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(letters) && (unicode.IsLetter(letters[i]) || unicode.IsDigit(letters[i]))
	}
	for i, r := range letters {
		plain := inWord(i) || r == ','
		switch r {
		case '_': // at the edge of a word it starts emphasis
			plain = inWord(i-1) && inWord(i+1)
		case '-': // at the start it makes a list
			plain = i > 0
		case '.': // as it does after a number
			plain = i == 0 || !unicode.IsDigit(letters[i-1]) || inWord(i+1)
		case ' ': // "direction LR" is a statement even in quotes
			plain = i > 0 && !strings.EqualFold(string(letters[max(0, i-len("direction")):i]), "direction")
		}
		if plain {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
