package postgres

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/stocktake/stocktake/connector/internal/garbled"
)

// codePages are the encodings in which the server stores bytes that stand for no character.
// SQL_ASCII, which has no page, stores any. The server would fail a whole query for one such
// byte, so it is asked not to convert them.
var codePages = map[string]*charmap.Charmap{
	"SQL_ASCII": nil, "WIN874": charmap.Windows874, "WIN1250": charmap.Windows1250, "WIN1251": charmap.Windows1251,
	"WIN1252": charmap.Windows1252, "WIN1253": charmap.Windows1253, "WIN1254": charmap.Windows1254,
	"WIN1255": charmap.Windows1255, "WIN1257": charmap.Windows1257, "WIN1258": charmap.Windows1258,
}

// stopConverting is an expression that, in such a database, turns converting off for the
// transaction and gives the encoding.
func stopConverting() string {
	return `CASE WHEN getdatabaseencoding() = ANY(` + nameArray(slices.Sorted(maps.Keys(codePages))) + `)
		THEN set_config('client_encoding', getdatabaseencoding(), true) END`
}

// decodeRow turns the text of a row into UTF-8. A nil page leaves it as it is.
func decodeRow(page *charmap.Charmap, r row) {
	if page == nil {
		return
	}
	for i := range r {
		raw := r.raw(i)
		if !strings.ContainsFunc(raw, func(c rune) bool { return c >= utf8.RuneSelf }) {
			continue
		}
		var text strings.Builder
		for at := range len(raw) {
			if c := page.DecodeByte(raw[at]); c != utf8.RuneError {
				text.WriteRune(c)
			} else {
				text.WriteString(garbled.Mend(raw[at : at+1]))
			}
		}
		r[i] = text.String()
	}
}
