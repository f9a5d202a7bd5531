package secrets

import (
	"slices"
	"strings"
)

// A strength says how surely a name is that of a secret.
type strength int

const (
	ordinary strength = iota
	// weak names are also everyday words, as in "unexpected token".
	weak
	strong
)

var (
	passwordEndings = []string{"password", "passwd", "pwd", "passphrase"}
	keyKinds        = []string{"api", "access", "account", "secret", "private"}
)

// strengthOf judges the name that text ends with.
func strengthOf(text string) strength {
	ends := func(word string) bool { return hasAt(text, len(text)-len(word), word) }
	switch {
	case slices.ContainsFunc(passwordEndings, ends):
		return strong
	case ends("secret"), ends("token"), ends("_pass"), ends("key") && namesKey(text, len(text)-len("key")):
		return weak
	}
	return ordinary
}

// namesKey reports whether the word "key" at an offset ends a name such as api_key.
func namesKey[T string | []byte](text T, at int) bool {
	if at > 0 && strings.IndexByte("_.- ", text[at-1]) >= 0 {
		at--
	}
	return slices.ContainsFunc(keyKinds, func(kind string) bool { return hasAt(text, at-len(kind), kind) })
}

// hasAt reports whether text has a word, given in lower case, at an offset.
func hasAt[T string | []byte](text T, at int, word string) bool {
	if at < 0 || at+len(word) > len(text) {
		return false
	}
	for i := range len(word) {
		if text[at+i]|0x20 != word[i]|0x20 {
			return false
		}
	}
	return true
}

// cues are the rarer letters of the words that mayHold looks for.
var cues = [256]bool{
	'p': true, 'P': true, 'k': true, 'K': true, 'c': true, 'C': true, 'g': true, 'G': true,
	'f': true, 'F': true, 'w': true, 'W': true, 'z': true, 'Z': true, '@': true, '%': true, '\\': true,
}

// mayHold is a quick look for anything that a secret is recognised by.
func mayHold[T string | []byte](text T) bool {
	for i := range len(text) {
		if !cues[text[i]] {
			continue
		}
		var found bool
		switch text[i] {
		case 'p', 'P':
			found = hasAt(text, i, "pass") || hasAt(text, i, "pwd")
		case 'k', 'K':
			found = hasAt(text, i-2, "token") || hasAt(text, i-2, "stk_") || hasAt(text, i-5, "dblink") ||
				hasAt(text, i, "key") && namesKey(text, i)
		case 'c', 'C':
			found = hasAt(text, i-2, "secret") || hasAt(text, i, "crypt") || hasAt(text, i, "credentials")
		case 'g', 'G':
			found = hasAt(text, i-2, "signature") || hasAt(text, i-2, "sig=") || hasAt(text, i-2, "sig%")
		case 'f', 'F':
			found = hasAt(text, i-6, "identified")
		case 'w', 'W':
			found = hasAt(text, i-6, "openrowset")
		case 'z', 'Z':
			found = hasAt(text, i-7, "authorization")
		case '%':
			found = hasAt(text, i, "%40") || hasAt(text, i, "%25")
		case '\\':
			found = hasAt(text, i, `\u00`)
		default:
			found = true
		}
		if found {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c >= 0x80 }
func isSpace(c byte) bool    { return c <= ' ' }
func isBlank(c byte) bool    { return c == ' ' || c == '\t' }

// skip returns the offset of the first byte from at that is not of a class.
func skip(text string, at int, class func(byte) bool) int {
	for at < len(text) && class(text[at]) {
		at++
	}
	return at
}

// byteAt returns 0 outside the text.
func byteAt(text string, at int) byte {
	if at < 0 || at >= len(text) {
		return 0
	}
	return text[at]
}

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// listed reports whether a word is in a list, which has a space before and after each.
func listed(list, word string) bool {
	if word == "" || isSpace(word[0]) {
		return false
	}
	for at := 1; at+len(word) < len(list); at++ {
		if list[at-1] == ' ' && list[at+len(word)] == ' ' && strings.EqualFold(list[at:at+len(word)], word) {
			return !strings.Contains(word, " ")
		}
	}
	return false
}
