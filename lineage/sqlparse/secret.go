package sqlparse

import "github.com/stocktake/stocktake/internal/secrets"

// HideSecrets returns SQL that is fit to store, and has the same lineage. It puts *** for the
// passwords of URLs and connection strings, however they are built, in strings, routine bodies and
// comments; for a string that follows a word such as PASSWORD; and for the strings given to a function
// that encrypts or decrypts.
func HideSecrets(d Dialect, sql string) string {
	return secrets.HideSQL(sql, secrets.Syntax{
		Backslashes: d.has(backslashEscapes), DoubleQuotes: d.has(doubleStrings), Brackets: d.has(bracketNames),
		HashComments: d.has(hashComments), SlashComments: d.has(slashComments),
		StringAliases: d == MySQL || d == SQLite || d == TSQL,
	})
}
