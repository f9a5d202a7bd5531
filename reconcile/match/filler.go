package match

import (
	"slices"
	"strings"
)

// IsFiller reports whether a value is empty, or is what people and programs write where they have
// none, such as 1900-01-01 or noemail@example.com. A [Linker] treats it as missing.
func (f Field) IsFiller(value string) bool { return f.evidenceIn(value) == "" }

// evidenceIn returns a normalised value, or "" for a filler. [Field.Normalize] keeps the
// fillers that could be real, since a person born on 1970-01-01 must still be found by it.
func (f Field) evidenceIn(value string) string {
	text := f.Normalize(value)
	if text == "" || f.Type.takesForFiller(text) {
		return ""
	}
	return text
}

func (t Type) takesForFiller(text string) bool {
	switch t {
	case Date:
		return isDefaultDate(text)
	case Email:
		return isFillerEmail(text)
	case Phone:
		return isFillerPhone(text)
	case ID:
		return len(text) > shortID && isKeyboardRun(text) || saysNoValue(text) || isShortForNone(text)
	case Code:
		nines := len(text) >= len("99999") && strings.Trim(text, "9") == ""
		return nines || len(text) > shortID && isKeyboardRun(text) || saysNoValue(text) || isShortForNone(text)
	case Name:
		return saysNoValue(text) || isFillerName(text)
	default:
		return saysNoValue(text) || isShortForNone(text)
	}
}

// isDefaultDate knows the first and last days of common databases, spreadsheets and clocks.
func isDefaultDate(date string) bool {
	if len(date) != len("2006-01-02") {
		return false
	}
	switch date {
	case "1900-01-01", "1900-01-00", "1900/01/00", "1900/00/01", "1899-12-30", "1899-12-31", "1901-01-01", "1904-01-01",
		"1970-01-01", "1969-12-31", "1753-01-01", "1601-01-01", "1800-01-01", "1858-11-17", "1901-12-13",
		"1000-01-01", "1111-11-11", "2038-01-19", "2079-06-06", "..00-01-01", "..70-01-01", "..99-12-30":
		return true
	}
	return date >= "2099" && date[:1] != unreadDate && (date[4:] == "-12-31" || date[4:] == "-01-01")
}

// saysNoValue recognises folded text such as "not stated", "address unknown" and "xxx".
func saysNoValue(text string) bool {
	const longest = len("no forwarding address given")
	if len(text) > longest {
		return false
	}
	denies := false
	for word := range strings.SplitSeq(text, " ") {
		switch word {
		case "unknown", "unk", "unkn", "unspecified", "unavailable", "undisclosed", "unlisted", "unassigned", "unnamed",
			"none", "missing", "undefined", "withheld", "redacted", "refused", "declined", "deleted", "anonymous",
			"tbd", "tba", "tbc", "pending", "placeholder", "dummy", "default", "asdf", "qwerty", "homeless", "nfa",
			"notknown", "notavailable", "notapplicable", "notprovided", "notgiven", "notstated", "notspecified", "notassigned",
			"noname", "inconnu", "unbekannt", "desconocido", "sconosciuto", "desconhecido", "onbekend":
			denies = true
		case "no", "not", "same", "see":
			denies = denies || len(text) > len(word) // alone, No is an answer, a name or Norway
		case "name", "first", "last", "given", "surname", "address", "street", "city", "town", "customer", "user",
			"person", "patient", "author", "title", "value", "data", "known", "available", "applicable", "provided",
			"stated", "specified", "supplied", "recorded", "listed", "set", "on", "file", "fixed", "abode",
			"assigned", "forwarding", "as", "above", "mr", "mrs", "ms":
		default:
			if len(word) < len("xxx") || word[0] != 'x' && word[0] != 'z' || !repeatsOneByte(word) {
				return text == "n a" || text == "n k" || text == "n a n a"
			}
			denies = true
		}
	}
	return denies
}

// isShortForNone recognises the fillers that, in a name, could be real.
func isShortForNone(text string) bool {
	return text == "na" || text == "nan" || text == "null" || text == "nil" || text == "blank" || text == "empty"
}

func isFillerName(text string) bool {
	switch text {
	case "fnu", "lnu", "nmn", "fnu lnu", "anon", "guest", "walk in", "cash customer", "null null", "na na",
		"test", "test test", "test user", "test customer", "first last", "firstname lastname":
		return true
	}
	return false
}

func isFillerEmail(address string) bool {
	local, domain, _ := strings.Cut(address, "@")
	host, _, _ := strings.Cut(domain, ".")
	letters := make([]byte, 0, 32)
	for _, b := range []byte(strings.TrimRight(local, digits)) {
		if b != '.' && b != '-' && b != '_' && b != '/' {
			letters = append(letters, b)
		}
	}
	local = string(letters)
	switch local {
	case "no", "na", "noemail", "nomail", "noreply", "donotreply", "nobody", "noone", "nothing", "noaddress",
		"test", "fake", "email", "example", "sample":
		return true
	}
	return host == "noemail" || host == "nomail" || host == "none" || saysNoValue(local) ||
		local == host && (repeatsOneByte(local) || local == "abc")
}

// isFillerPhone looks at the end of a number, since a form may insist on a real country or area.
func isFillerPhone(number string) bool {
	const local, national = 7, 9
	last := func(n int) string { return number[max(len(number)-n, 0):] }
	return len(number) >= local && (repeatsOneByte(last(local)) || last(local) == "5551212") ||
		len(number) >= local && isKeyboardRun(number) || len(number) > national && isKeyboardRun(last(national+1))
}

// isKeyboardRun recognises one key held down, and a run along the digits.
func isKeyboardRun(text string) bool {
	const up, down = "12345678901234567890", "9876543210"
	return repeatsOneByte(text) && isDigit(text[0]) || strings.HasPrefix(up, text) || strings.HasPrefix(down, text)
}

// mayBeFiller recognises ids such as 9999 and 12345, which a counter also reaches.
func mayBeFiller(id string) bool {
	return len(id) >= len("12345") && isKeyboardRun(id) || id == "9999"
}

// unrelatedHolders counts the first holders of a value that have no word of a name in common.
// Several show a filler that no list knows, in a file too short for its frequency to.
func (s *scorer) unrelatedHolders(value termID) (n int) {
	holders := s.holdersOf(value)
	seen := make([]termID, 0, 64)
	for _, holder := range holders[:min(len(holders), 2*manyRecords)] {
		known := len(seen)
		for _, f := range s.names {
			if name := s.row(holder)[f]; name != missing {
				seen = append(seen, s.wordsOf(name)...)
			}
		}
		isKnown := func(word termID) bool { return slices.Contains(seen[:known], word) }
		if len(seen) > known+1 && !slices.ContainsFunc(seen[known:], isKnown) {
			n++
		}
	}
	return n
}

// isUnlistedFiller reports whether so many unrelated records have a value that it is hardly their own.
func (s *scorer) isUnlistedFiller(f int, value termID) bool {
	const share, fewest = 0.02, 3
	holders := float64(s.frequency(value))
	return holders >= max(fewest, share*float64(s.present[f])) && s.unrelatedHolders(value) >= fewest
}
