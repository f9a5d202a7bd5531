// Package sheet lets people edit descriptions, tags, owners, terms and properties in a spreadsheet, as
// CSV or xlsx. It is apart from package catalog so that only its importers link a library for workbooks.
//
// # There and back
//
// [Export] writes a row for each asset, with what people wrote on it. The last cell of a row is its
// proof: the asset's id, and a digest of each value. From that [Import] knows which cells have been
// edited since, and writes only those, so it undoes nobody's later work. Rows may be sorted or removed,
// and columns moved or removed. A row follows its asset through renames.
//
// A cell that was changed both in the sheet and in the catalogue is a conflict. Tags, owners and terms
// are merged instead, unless both sides replaced the same one.
//
// # By hand
//
// A row needs no proof: a column key and any of the others will do. There a filled cell replaces the
// value, and an empty one changes nothing.
//
// # All or nothing
//
// An import is one transaction, with the permissions, checks and history of [catalog.Catalog.Annotate].
// If anything is wrong it writes nothing, and a [*RefusedError] lists every problem with its row.
package sheet

// Limits on a sheet.
const (
	MaxBytes = 256 << 20 // of a file; a workbook may unpack to twice that
	MaxRows  = 1_000_000
	// MaxProblems is how many a [RefusedError] lists.
	MaxProblems = 1000

	maxCells = 100 * MaxRows
)
