package file

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/stocktake/stocktake/catalog/snapshot"
	"github.com/stocktake/stocktake/internal/csvtext"
)

// A role is what one column of the CSV says.
type role int

const (
	roleCatalog role = iota
	roleSchema
	roleTable
	roleColumn
	roleTableType
	roleTableComment
	rolePosition
	roleFullType
	roleType
	roleUserType
	roleLength
	roleByteLength
	rolePrecision
	roleScale
	roleNullable
	roleDefault
	roleComment
	roleCount
)

// spellings returns the headings that mean r, folded, the surest first.
func (r role) spellings() []string {
	return strings.Fields([roleCount]string{
		roleCatalog:      "tablecatalog tablecat catalogname catalog databasename database dbname db",
		roleSchema:       "tableschema tableschem schemaname schema tabschema owner tableowner",
		roleTable:        "tablename tabname table relname objectname",
		roleColumn:       "columnname colname column attname fieldname field",
		roleTableType:    "tabletype objecttype",
		roleTableComment: "tablecomment tablecomments tabledescription",
		rolePosition:     "ordinalposition columnid position ordinal columnposition colno attnum",
		roleFullType:     "columntype fulldatatype",
		roleType:         "typename datatype type", // beside TYPE_NAME, JDBC's DATA_TYPE is a number
		roleUserType:     "udtname",
		roleLength:       "charactermaximumlength charlength maxlength maximumlength length",
		roleByteLength:   "datalength",
		rolePrecision:    "numericprecision dataprecision precision",
		roleScale:        "numericscale datascale scale",
		roleNullable:     "isnullable nullable nulls null",
		roleDefault:      "columndefault datadefault columndef defaultvalue default",
		roleComment:      "columncomment columndescription comment comments description remarks coldescription",
	}[r])
}

// A header is the row that names the columns of the CSV.
type header struct {
	line      int // from 1
	end       int // the offset of the line after it
	separator rune
	names     []string       // without empty ones at the end
	index     [roleCount]int // -1 if absent
}

func (h *header) has(r role) bool { return h.index[r] >= 0 }

// findHeader returns the first line that names a table and a column. What comes
// before it is a title.
func findHeader(start string) (*header, error) {
	if strings.TrimSpace(start) == "" {
		return nil, &snapshot.LineError{Line: 1, Err: errors.New("the file is empty")}
	}
	for line := range csvtext.Lines(start) {
		for _, separator := range csvtext.Separators {
			if h := parseHeader(line, separator); h.has(roleTable) && h.has(roleColumn) {
				return h, nil
			}
		}
	}
	if strings.ContainsRune(start, 0) {
		return nil, &snapshot.LineError{Line: 1, Err: errNotText}
	}
	return nil, &snapshot.LineError{Line: 1, Err: errors.New(
		"this is neither a snapshot nor a list of columns, which has a header with table_name and column_name " +
			"in its first 64 KB, separated by commas, semicolons, tabs or bars")}
}

func parseHeader(line csvtext.Line, separator rune) *header {
	names := csvtext.Split(strings.TrimRight(line.Text, " \r\n"), separator)
	h := &header{line: line.Number, end: line.End, separator: separator, names: csvtext.Trim(names)}
	folded := make([]string, len(h.names))
	for i, name := range h.names {
		folded[i] = foldHeading(name)
	}
	for r := range roleCount {
		h.index[r] = -1
		for _, spelling := range r.spellings() {
			h.index[r] = slices.Index(folded, spelling)
			if h.has(r) {
				break
			}
		}
	}
	return h
}

// foldHeading makes "Table Name", TABLE_NAME and c.table_name the same.
func foldHeading(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name[strings.LastIndexByte(name, '.')+1:])
}
