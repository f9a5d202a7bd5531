package index

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWord is how many bytes of a word count.
const maxWord = 64

// A Splitter cuts text into folded words. Indexing and searching both use it, so
// a change here needs a migration. The zero value works.
type Splitter struct{ buf []byte }

type charClass uint8

// The classes of character. Words end where the class changes.
const (
	separator charClass = iota
	digit
	lower // or without case
	upper
	unspaced // of a script that puts no space between words
)

// IsSeparator reports whether a character is part of no word.
func IsSeparator(r rune) bool { return classOf(r) == separator }

func classOf(r rune) charClass {
	switch {
	case 'a' <= r && r <= 'z':
		return lower
	case '0' <= r && r <= '9':
		return digit
	case 'A' <= r && r <= 'Z':
		return upper
	case r < utf8.RuneSelf:
		return separator
	case unicode.IsNumber(r):
		return digit
	case unicode.IsUpper(r):
		return upper
	case !unicode.IsLetter(r) && !unicode.IsMark(r):
		return separator
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return unspaced
	}
	return lower
}

// Split calls emit with each word of text. For the parts of a camelCase word, whole
// is that word, and otherwise it is nil. Both are valid only during the call.
func (s *Splitter) Split(text string, emit func(word, whole []byte)) {
	text = unaccented(text)
	for text != "" {
		first, size := utf8.DecodeRuneInString(text)
		class := classOf(first)
		end, mixed := size, false
		for end < len(text) {
			r, size := rune(text[end]), 1
			if r >= utf8.RuneSelf {
				r, size = utf8.DecodeRuneInString(text[end:])
			}
			next := classOf(r)
			if next != class && (!class.letter() || !next.letter()) {
				break
			}
			end, mixed = end+size, mixed || next == upper
		}
		switch run := text[:end]; {
		case class == separator:
		case class == unspaced:
			s.pairs(run, emit)
		case mixed:
			s.humps(run, emit)
		default:
			s.buf = appendFolded(s.buf[:0], run)
			emit(cut(s.buf), nil)
		}
		text = text[end:]
	}
}

func (c charClass) letter() bool { return c == lower || c == upper }

// cut shortens a word to maxWord, between characters.
func cut(word []byte) []byte {
	if len(word) <= maxWord {
		return word
	}
	end := maxWord
	for !utf8.RuneStart(word[end]) {
		end--
	}
	return word[:end]
}

// pairs gives each character with the one after it, so that any stretch of the run
// can be found without knowing where its words begin.
func (s *Splitter) pairs(run string, emit func(word, whole []byte)) {
	for i, r := range run {
		next := i + utf8.RuneLen(r)
		_, size := utf8.DecodeRuneInString(run[next:])
		s.buf = append(s.buf[:0], run[i:next+size]...)
		emit(s.buf, nil)
	}
}

// humps cuts orderID into order and id, and HTTPServer into http and server.
func (s *Splitter) humps(run string, emit func(word, whole []byte)) {
	s.buf = appendFolded(s.buf[:0], run)
	length, start, previous := len(s.buf), 0, upper
	emitPart := func(end int) {
		s.buf = appendFolded(s.buf[:length], run[start:end])
		emit(cut(s.buf[length:]), cut(s.buf[:length]))
		start = end
	}
	for i, r := range run {
		class := classOf(r)
		if class == upper && i > 0 {
			rest := run[i+utf8.RuneLen(r):]
			next, _ := utf8.DecodeRuneInString(rest)
			if previous == lower || classOf(next) == lower && rest != "s" { // IDs is one word
				emitPart(i)
			}
		}
		previous = class
	}
	if start == 0 {
		emit(cut(s.buf), nil)
	} else {
		emitPart(len(run))
	}
}

// unaccented drops accents, and makes plain the forms such as ligatures and
// full-width letters. Marks that make another letter, as in Indic scripts, stay.
func unaccented(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return norm.NFC.String(strings.Map(dropAccent, norm.NFKD.String(text)))
		}
	}
	return text
}

func dropAccent(r rune) rune {
	switch {
	case 0x0300 <= r && r <= 0x036f, // Latin, Greek and Cyrillic accents
		0x0591 <= r && r <= 0x05bd, // Hebrew points
		0x064b <= r && r <= 0x0652: // Arabic vowel signs
		return -1
	}
	return r
}

// appendFolded appends text in lower case, with the letters that have no
// decomposition spelt as people type them on a plain keyboard.
func appendFolded(buf []byte, text string) []byte {
	for _, r := range text {
		if r < utf8.RuneSelf {
			if 'A' <= r && r <= 'Z' {
				r += 'a' - 'A'
			}
			buf = append(buf, byte(r))
			continue
		}
		switch r = unicode.ToLower(unicode.ToUpper(r)); r {
		case 'ß':
			buf = append(buf, "ss"...)
		case 'æ':
			buf = append(buf, "ae"...)
		case 'œ':
			buf = append(buf, "oe"...)
		case 'ø':
			buf = append(buf, 'o')
		case 'ł':
			buf = append(buf, 'l')
		case 'đ', 'ð':
			buf = append(buf, 'd')
		default:
			buf = utf8.AppendRune(buf, r)
		}
	}
	return buf
}

// Phrase returns the words of a text with a space between them.
func Phrase(text string) string {
	var words []string
	new(Splitter).Split(text, func(word, _ []byte) { words = append(words, string(word)) })
	return strings.Join(words, " ")
}
