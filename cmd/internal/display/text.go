package display

import (
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/stocktake/stocktake/internal/texts"
)

// steers reports whether r can move the cursor, start an escape sequence or reorder a line.
func steers(r rune) bool {
	return unicode.IsControl(r) || r >= '\u2028' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

func plainASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// Printable returns text as one line, with control characters written as escapes.
func Printable(text string) string {
	if plainASCII(text) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if steers(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Guard returns a writer that replaces the control characters in a stream, other than line
// ends and tabs. Closing it leaves w open.
func Guard(w io.Writer) io.WriteCloser {
	return transform.NewWriter(w, runes.Map(func(r rune) rune {
		if steers(r) && r != '\n' && r != '\t' {
			return utf8.RuneError
		}
		return r
	}))
}

func width(text string) int {
	if plainASCII(text) {
		return len(text)
	}
	return runewidth.StringWidth(text)
}

// Brief returns the start of a value that may be long or have many lines, for a cell.
func Brief(text string) string {
	const most = 60
	if strings.ContainsAny(text, "\n\r\t") {
		text = strings.Join(strings.Fields(text), " ")
	}
	if len(text) <= most {
		return text
	}
	return runewidth.Truncate(text, most, "…")
}

// Time writes t in the local zone, and the zero time as nothing.
func Time(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

// Took writes the time from start to end no more precisely than is useful.
func Took(start, end time.Time) string {
	switch d := end.Sub(start); {
	case end.IsZero():
		return ""
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	default:
		return d.Round(time.Second).String()
	}
}

// Number writes n with its thousands apart.
func Number(n int) string { return humanize.Comma(int64(n)) }

// Count writes n with a noun, which takes an s unless n is one.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// List joins values with commas.
func List[S ~string](values []S) string { return texts.List(values) }
