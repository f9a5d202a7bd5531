package sqlitestore

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/stocktake/stocktake/catalog/internal/sqlstore"
)

const tablePrefix = "stocktake_"

func dialect() sqlstore.Dialect {
	return sqlstore.Dialect{
		Driver: "sqlite3",
		Prefix: tablePrefix,
		Types:  []string{"{key}", "INTEGER PRIMARY KEY", "{bytes}", "BLOB", "{clustered}", "WITHOUT ROWID"},
		// The first read is what fixes the snapshot, and what may find the file busy.
		BeginView:     "BEGIN; PRAGMA schema_version",
		BeginUpdate:   "BEGIN IMMEDIATE",
		Busy:          busy,
		InNumbers:     inNumbers,
		InBytes:       inBytes,
		Contains:      "instr(%s, ?) > 0",
		RowsPerInsert: 32,
	}
}

// busy goes by SQLite's own words, which every driver passes on.
func busy(err error) bool { return strings.Contains(err.Error(), "database is locked") }

func inNumbers(list []int64) (test, arg string) {
	var text []byte
	for _, n := range list {
		text = strconv.AppendInt(append(text, ','), n, 10)
	}
	return "IN (SELECT value FROM json_each(?))", "[" + string(text[1:]) + "]"
}

func inBytes(list [][]byte) (test, arg string) {
	var text []byte
	for _, value := range list {
		text = append(hex.AppendEncode(append(text, `,"`...), value), '"')
	}
	return "IN (SELECT unhex(value) FROM json_each(?))", "[" + string(text[1:]) + "]"
}
